// The whole heart: its segments, the model in 3D, every measure, and each view's main values.

import { bullseye, hasSegments, segmentsTable, titleOf } from "bullseye";
import { chart } from "chart";
import { choice, measureChoices } from "controls";
import { card, cells, el, fill, note, number, table } from "dom";
import { MARKS, digitsOf, estimate } from "estimates";
import { PRIOR, allMeasures, measureTable } from "measures";
import { solid } from "solid";
import { chip, sliceLink } from "status";
import { allSlices, estimateAt, state, watchTab } from "store";

const SUMMARIES = { end_systolic: "End-systolic", peak: "Peak" };
const SIZE = [400, 165];

function twistCurve() {
  const { twist: curve, summary } = state.content;
  if (!curve) return null;
  const { basal_slice, apical_slice, distance_mm: apart, trusted } = summary.twist;
  const series = { values: curve.values, trusted: curve.trusted.map((each) => each && trusted), colour: "#111", bold: true };
  const ends = summary.heart.curves?.twist_deg.some((each) => each !== null) ? "The apical third against the basal" : `Slice ${apical_slice} against slice ${basal_slice}`;
  const distance = apart !== null && [", ", el("span", { class: "apart" }, number(apart, digitsOf({ digits: 0, unit: "mm" }, apart))), " mm apart"];
  return [chart([series], { ...curve, label: "Twist (degrees)", size: SIZE }).figure, el("p", { class: "note" }, ends, distance, ".")];
}

function cavityCurve() {
  const { cavity: curve, summary } = state.content;
  if (!curve) return null;
  const { end_systolic_frame: systole, trusted } = summary.volumes;
  const series = { values: curve.values, colour: "#111", bold: true, trusted: curve.values.map(() => trusted) };
  return chart([series], { times: curve.times, systole, label: "Cavity volume (ml)", size: SIZE }).figure;
}

export function groupCards() {
  const [measures, curves] = [allMeasures(), { Twist: twistCurve, Volumes: cavityCurve }];
  const groups = [...new Set(measures.map(({ group }) => group))];
  return groups.map((group) => card(group, measureTable(measures.filter((each) => each.group === group)), curves[group]?.()));
}

export const marks = () => note([state.content.style.strain, MARKS, PRIOR].join(" "));

// Each view has the chosen measure, or else the one that it is known by.
export function viewsCard({ measure: chosen, layer } = state) {
  const { measures, layers } = state.content.style;
  const rows = allSlices().map((slice) => {
    const own = slice.strain?.measures ?? [];
    const measure = own.includes(measures[chosen].key) ? chosen : measures.findIndex(({ key }) => key === own[0]);
    const values = Object.keys(SUMMARIES).map((summary) => slice.strain && estimate(estimateAt(slice.strain, 0, { summary, measure, layer }), measures[measure]));
    return el("tr", { "data-view": slice.index }, cells(sliceLink(slice), chip(slice), slice.level ?? slice.view ?? "", measures[measure]?.symbol, ...values));
  });
  return card(`Each view's mean in its own plane, ${layers[layer]} layer`, table(["View", "Status", "Level", "", ...Object.values(SUMMARIES)], rows, "numbers stack long"));
}

export function heart() {
  const [segments, groups, views, model] = [el("div", { class: "thirds" }), el("div", { class: "groups" }), el("div"), card("The beating heart", solid())];
  const key = el("div");
  watchTab("Whole heart", ["measure", "layer", "summary"], () => {
    const listed = hasSegments(state) && card("By segment", segmentsTable([[`${SUMMARIES[state.summary]} ${state.content.style.measures[state.measure].symbol}`, state]]));
    fill(segments, card(titleOf(state), bullseye()), listed, state.content.heart && model);
    fill(views, viewsCard());
  });
  watchTab("Whole heart", [], () => {
    fill(groups, groupCards());
    fill(key, marks());
  });
  const choices = el("div", { class: "choices" }, measureChoices(), choice("summary", Object.entries(SUMMARIES)));
  return el("div", { class: "heart" }, choices, segments, key, groups, views);
}
