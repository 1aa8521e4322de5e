// What the report opens on: what to look at, the headline numbers, the bullseye and the global curves.

import { bullseye, hasSegments, titleOf } from "bullseye";
import { chart } from "chart";
import { segmentColour } from "colours";
import { segmentTable, strainChart } from "details";
import { card, cells, el, fill, note, table } from "dom";
import { MARKS, estimate } from "estimates";
import { invitation } from "invitation";
import { allMeasures, explanations, isKnown } from "measures";
import { frameName, outlines, still } from "scene";
import { chip, sliceLink, sliceName } from "status";
import { allSlices, estimateAt, showSlice, state, update, watchTab } from "store";

const DIRECTIONS = { ecc: "Circumferential", ell: "Longitudinal", err: "Radial" };
const NO_TIMES = "so there are no rates and no times to peak. Give the time between frames with --frame-time.";
const NO_VENTRICLE = "No view shows the left ventricle. If it was missed, give --center, or use Set centre in a review.";
const SIZE = [420, 330];

const indexOf = (key) => state.content.style.measures.findIndex((each) => each.key === key);
export const peakOf = (key) => ({ summary: "peak", measure: indexOf(key), layer: state.content.style.layers.indexOf("mid") });
export const directions = () => Object.keys(DIRECTIONS).filter((key) => indexOf(key) >= 0 && hasSegments(peakOf(key)));

// A row for each place, such as the heart or a slice. The study's reasons start with their places.
function doubts() {
  const [{ reasons }, slices] = [state.content.summary, allSlices()];
  const placeOf = (reason) => reason.slice(0, reason.indexOf(":"));
  const rows = [...new Set(reasons.map(placeOf))].map((place) => {
    const slice = slices.find((each) => sliceName(each) === place);
    const own = reasons.filter((reason) => placeOf(reason) === place).map((reason) => el("p", {}, reason.slice(place.length + 2)));
    return el("tr", {}, cells(slice ? sliceLink(slice) : place, own));
  });
  return rows.length > 0 && table(["Look at", "Why"], rows, "long doubts");
}

function remarks() {
  const outlined = allSlices().filter(({ contours }) => contours.length);
  const [untimed, reviewed] = [outlined.filter(({ times }) => !times), allSlices().filter(({ review }) => review)];
  const named = (slices) => slices.map((slice, at) => [at > 0 && ", ", sliceLink(slice)]);
  const whose = untimed.length === outlined.length ? "The frames have no times, " : ["The frames of ", named(untimed), " have no times, "];
  return [
    state.content.analyzed && untimed.length > 0 && el("p", { class: "reasons untimed" }, el("b", {}, "Timing is missing. "), whose, NO_TIMES),
    reviewed.length > 0 && el("p", { class: "reasons person" }, "A person reviewed ", named(reviewed), "."),
  ];
}

// `help` says how to start a review.
export function standing(help) {
  const { status } = state.content.summary;
  const verdict = { ok: "Nothing needs a look.", review: "Look at this study before you use its numbers.", "no-ventricle": NO_VENTRICLE }[status];
  return el("section", { class: `card verdict ${status}` }, el("div", { class: "heading" }, chip({ status }), el("h2", {}, verdict), help), doubts(), remarks());
}

// A lone view's own peak is known far better than the heart's, for which it stands in.
function loneView() {
  const [slice, ...others] = allSlices().filter(({ strain }) => strain);
  if (!slice || others.length) return [];
  const at = peakOf(slice.strain.measures[0]);
  const { name, symbol, digits } = state.content.style.measures[at.measure];
  return [{ view: slice.index, title: name, symbol: `${sliceName(slice)}, peak ${symbol}`, digits, ...estimateAt(slice.strain, 0, at) }];
}

export function headlines() {
  const measures = allMeasures().filter(({ headline }) => headline);
  const tile = (each) =>
    el("div", { class: "tile", "data-measure": each.key, "data-view": each.view, title: each.title }, el("small", {}, each.symbol, each.unit && ` (${each.unit})`), estimate(each, each));
  const known = [...loneView(), ...measures.filter(isKnown)];
  const alone = state.content.summary.heart?.status === "not-fitted" && "No heart was fitted in 3D, so these come from the views' own planes.";
  return el(
    "section",
    { class: "card" },
    known.length > 0 && [el("div", { class: "tiles" }, known.map(tile)), note([state.content.style.strain, MARKS, alone].filter(Boolean).join(" "))],
    explanations(measures, ({ symbol }) => symbol),
  );
}

// The middle one of the best slices, and the best long-axis view.
function typical() {
  const best = (slices) => [slices.filter(({ strain, status }) => strain && status === "ok"), slices.filter(({ strain }) => strain), slices].find(({ length }) => length) ?? [];
  const [rings, arches] = [true, false].map((kind) => best(allSlices().filter(({ contours, closed }) => contours.length && closed === kind)));
  return [rings[Math.floor(rings.length / 2)], arches[0]].filter(Boolean);
}

function legend(series) {
  return el("p", { class: "legend" }, series.map(({ name, colour }) => el("span", {}, el("i", { style: `background:${colour}` }), name)));
}

// Without a fitted heart, each view has its own.
function globalCurves() {
  const { curves, style } = state.content;
  const slices = allSlices().filter(({ strain }) => strain);
  if (!slices.length) return null;
  if (!curves && slices.length === 1) {
    const [slice] = slices;
    const names = slice.strain.segments.map((name, slot) => ({ name, colour: segmentColour(slot) }));
    return card(`${sliceName(slice)} through the beat`, strainChart(slice, { size: [420, 290] }, peakOf(slice.strain.measures[0])).figure, legend(names));
  }
  const ofView = (slice) => {
    const { measure, layer } = peakOf(slice.strain.measures[0]);
    return { name: `${sliceName(slice)}, ${style.measures[measure].symbol}`, values: slice.strain.curves[measure][0][layer], trusted: slice.strain.trusted[0], times: slice.times };
  };
  const ofHeart = ([key, name]) => ({ name, values: curves.values[key], trusted: curves.trusted, bold: true });
  const drawn = (curves ? Object.entries(DIRECTIONS).map(ofHeart) : slices.map(ofView)).map((each, at) => ({ ...each, colour: segmentColour(1 + (at % style.segments.length)) }));
  const series = drawn.filter(({ values }) => values.some((value) => value !== null));
  const { times, systole } = curves ?? slices.reduce((longest, each) => (each.frames > longest.frames ? each : longest));
  const timed = curves || slices.every((each) => each.times);
  const label = curves ? "The heart's mean, mid layer" : "Each view's mean, mid layer";
  return series.length > 0 && card("Global strain", chart(series, { times: timed ? times : null, systole, label, size: SIZE }).figure, legend(series));
}

// Numbered sectors have no place in a bullseye, so those of one view stand in for it.
function segments(choices) {
  const key = [state.overview, ...directions()].find((each) => directions().includes(each));
  if (!key) {
    const slice = typical().find(({ strain }) => strain);
    if (!slice) return card("Segments", bullseye());
    const at = peakOf(slice.strain.measures[0]);
    return card(`${sliceName(slice)}: ${state.content.style.measures[at.measure].name.toLowerCase()}, mid layer`, el("div", { "data-view": slice.index }, segmentTable(slice, at)), bullseye(at));
  }
  const button = (each) => el("button", { "aria-pressed": `${each === key}`, onclick: () => update({ overview: each }) }, state.content.style.measures[indexOf(each)].symbol);
  const buttons = choices && directions().length > 1 && el("div", { class: "group choices", role: "group", "aria-label": "direction" }, directions().map(button));
  return el("section", { class: "card" }, el("div", { class: "titled" }, el("h2", {}, titleOf(peakOf(key))), buttons), bullseye(peakOf(key)));
}

export const overview = (choices) => [segments(choices), globalCurves()];

export function pictures() {
  const shot = (slice, frame) =>
    el(
      "button",
      { class: "shot", onclick: () => showSlice(slice.index, frame) },
      still(slice, frame, outlines(slice, frame)),
      el("span", { class: "note" }, `${sliceName(slice)} · ${frameName(slice, frame).split(" · ").at(-1)}`),
    );
  const shots = typical().map((slice) => [...new Set([slice.reference_frame, slice.systole])].map((frame) => shot(slice, frame)));
  return shots.length > 0 && card("Contours", el("div", { class: "pictures" }, shots));
}

export const reviewHelp = (onPaper) => invitation("To correct it", onPaper);

export function summary(reviewing) {
  const page = el("div", { class: "summary" });
  watchTab("Summary", ["overview"], () => fill(page, standing(!reviewing && reviewHelp()), headlines(), el("div", { class: "thirds" }, overview(true), pictures())));
  return page;
}
