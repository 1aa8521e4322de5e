// The report on paper. There is no player, so every view is laid out, those that need a look first.

import { segmentsTable } from "bullseye";
import { colourBar } from "colours";
import { UNTRUSTED, segmentTable, strainChart, valveDescent } from "details";
import { card, el, note } from "dom";
import { groupCards, marks, viewsCard } from "heart";
import { methodCards } from "methods";
import { frameName, outlines, segmentMarks, still, strainMap } from "scene";
import { heading, reasons } from "status";
import { measureOf, order, sliceAt, state } from "store";
import { directions, headlines, overview, peakOf, pictures, reviewHelp, standing } from "summary";

const inPairs = (cards) => cards.flatMap((first, at) => (at % 2 ? [] : [el("div", { class: "halves" }, first, cards[at + 1])]));

const shot = (slice, frame, caption, ...layers) => el("figure", {}, still(slice, frame, layers), el("figcaption", { class: "note" }, caption));

// Rotation has curves but no map, so the view's own measure is mapped.
function map(slice, measure) {
  const { measures } = state.content.style;
  const style = [measures[measure], ...measures].find(({ key }) => key in slice.wall.values);
  return style && shot(slice, slice.systole, colourBar(style), strainMap(slice, slice.systole, style));
}

function measuredSheet(slice) {
  const at = { measure: measureOf(slice.index), layer: state.layer };
  const outlined = (frame) => shot(slice, frame, frameName(slice, frame), outlines(slice, frame), segmentMarks(slice, frame, slice.box[2] / 230));
  const shots = el("div", { class: "shots" }, [...new Set([slice.reference_frame, slice.systole])].map(outlined), map(slice, at.measure));
  const curves = strainChart(slice, { size: [400, 150] }, at).figure;
  const numbers = el("div", {}, segmentTable(slice, at), valveDescent(slice), note([UNTRUSTED, slice.segments_note].filter(Boolean).join(" ")));
  return el("section", { class: "card sheet", "data-view": slice.index }, heading(slice), reasons(slice), el("div", { class: "halves" }, el("div", {}, shots, curves), numbers));
}

function plainSheet(slice) {
  const picture = shot(slice, slice.systole, `Frame ${slice.systole}`, outlines(slice, slice.systole));
  return el("section", { class: "card sheet plain" }, picture, el("div", {}, heading(slice), reasons(slice)));
}

function sheets() {
  const slices = order.map((index) => sliceAt(index));
  return [slices.filter(({ strain }) => strain).map(measuredSheet), inPairs(slices.filter(({ strain }) => !strain).map(plainSheet))];
}

export function printed() {
  const columns = directions().map((key) => [`Peak ${state.content.style.measures[peakOf(key).measure].symbol}`, peakOf(key)]);
  return [
    standing(reviewHelp(true)),
    headlines(),
    inPairs(overview(false).filter(Boolean)),
    pictures(),
    columns.length > 0 && card("By segment, mid layer", segmentsTable(columns)),
    // The first group is all among the headlines.
    inPairs(groupCards().slice(1)),
    marks(),
    viewsCard(),
    sheets(),
    methodCards((name) => state.content.summary.heart?.measures[name]?.value !== null),
  ];
}
