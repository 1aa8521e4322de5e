// One slice's standing, strain curves and segment values.

import { chart } from "chart";
import { segmentColour } from "colours";
import { measureChoices } from "controls";
import { cells, el, fill, note, table } from "dom";
import { MARKS, estimate, weakest, weakestMark } from "estimates";
import { segmentNumber } from "scene";
import { heading, reasons } from "status";
import { estimateAt, measureOf, sliceAt, state, update, watch } from "store";

export const UNTRUSTED = `${MARKS} Dotted: tags lost, so left out of every summary.`;

// `at` has the indices of a measure and a layer.
export function strainChart({ strain, times, systole }, options, { measure, layer } = state) {
  const series = strain.segments.map((name, slot) => ({
    name,
    values: strain.curves[measure][slot][layer],
    trusted: strain.trusted[slot],
    colour: segmentColour(slot),
    bold: slot === 0,
  }));
  const { measures, layers } = state.content.style;
  return chart(series.reverse(), { times, label: `${measures[measure].name}, ${layers[layer]} layer`, systole, ...options });
}

export function segmentTable({ strain, review }, { measure, layer } = state) {
  const style = state.content.style.measures[measure];
  const pairs = strain.segments.map((_, slot) => ["end_systolic", "peak"].map((summary) => estimateAt(strain, slot, { summary, measure, layer })));
  const least = 1 + weakest(pairs.slice(1).map(([, peak]) => peak), style.key);
  const rows = strain.segments.map((name, slot) => {
    const badge = el("i", { class: "badge", style: `background:${segmentColour(slot)}` }, slot ? segmentNumber(strain, slot) : "");
    const shown = pairs[slot].map((each) => (each.value === null ? note(review?.bad_segments.includes(name) ? "marked bad" : "tags lost") : estimate(each, style)));
    return el("tr", { class: slot ? null : "global", "data-segment": name }, cells([badge, name, slot > 0 && slot === least && weakestMark()], ...shown));
  });
  return table(["Segment", "End-systolic", "Peak"], rows, "numbers");
}

export function valveDescent({ peak_valve_descent_mm: value, peak_ell_trusted: trusted }) {
  return typeof value === "number" && el("p", { class: "descent" }, "The valve plane descends by ", estimate({ value, trusted }, { digits: 1, unit: "mm" }), " mm.");
}

// `actions` is an element to show under the slice's standing.
export function details(actions) {
  const [standing, curves] = [el("div", { id: "standing" }), el("div", { class: "measured" })];
  const choices = el("div", { class: "choices" }, measureChoices((key) => sliceAt().strain?.measures.includes(key)));
  let drawn;
  watch(["content", "slice", "measure", "layer"], () => {
    const slice = sliceAt();
    fill(standing, heading(slice), reasons(slice));
    // Another tab may have chosen a measure that this view lacks.
    const at = { measure: measureOf(slice.index), layer: state.layer };
    drawn = slice.strain && strainChart(slice, { size: [460, 220], onPick: (frame) => update({ playing: false, frame }) }, at);
    choices.hidden = !drawn;
    if (drawn) fill(curves, drawn.figure, segmentTable(slice, at), valveDescent(slice), note(UNTRUSTED), slice.segments_note && note(slice.segments_note));
    else fill(curves, !state.content.analyzed && note("This result holds contours only. myotag analyze adds motion and strain."));
  });
  watch(["content", "slice", "measure", "layer", "frame"], () => drawn?.showFrame(state.frame));
  return el("aside", { class: "details" }, standing, actions, choices, curves);
}
