// One slice's standing, strain curves and segment values.

import { chart } from "chart";
import { segmentColour } from "colours";
import { measureChoices } from "controls";
import { cells, el, fill, note, table } from "dom";
import { segmentNumber } from "scene";
import { heading, reasons, valueOf } from "status";
import { scale, sliceAt, state, update, watch } from "store";

export const UNTRUSTED = "Dotted: tags lost, so left out of every summary. In brackets: the slice needs review.";

export function strainChart({ strain, times, systole }, options) {
  const series = strain.segments.map((name, slot) => ({
    name,
    values: strain.curves[state.measure][slot][state.layer],
    trusted: strain.trusted[slot],
    colour: segmentColour(slot),
    bold: slot === 0,
  }));
  const label = `${scale().name}, ${state.content.style.layers[state.layer]} layer`;
  return chart(series.reverse(), { times, label, systole, ...options });
}

export function segmentTable(slice) {
  const { strain } = slice;
  const rows = strain.segments.map((name, slot) => {
    const badge = el("i", { class: "badge", style: `background:${segmentColour(slot)}` }, slot ? segmentNumber(strain, slot) : "");
    const values = [strain.end_systolic, strain.peak].map((each) => each[state.measure][slot][state.layer]);
    const shown = values.map((value) => (value === null ? note("tags lost") : valueOf(slice, value, scale().digits)));
    return el("tr", { class: slot ? null : "global" }, cells([badge, name], ...shown));
  });
  return table(["Segment", "End-systolic", "Peak"], rows, "numbers");
}

function valveDescent(slice) {
  const peak = slice.peak_valve_descent_mm;
  return typeof peak === "number" && el("p", {}, "The valve plane descends by ", valueOf(slice, peak, peak < 2 ? 2 : 1), " mm.");
}

// `actions` is an element to show under the slice's standing.
export function details(actions) {
  const [standing, curves] = [el("div", { id: "standing" }), el("div", { class: "measured" })];
  const choices = el("div", { class: "choices" }, measureChoices((key) => sliceAt().strain?.measures.includes(key)));
  let drawn;
  watch(["content", "slice", "measure", "layer"], () => {
    const slice = sliceAt();
    fill(standing, heading(slice), reasons(slice));
    drawn = slice.strain && strainChart(slice, { size: [460, 220], onPick: (frame) => update({ playing: false, frame }) });
    choices.hidden = !drawn;
    if (drawn) fill(curves, drawn.figure, segmentTable(slice), valveDescent(slice), note(UNTRUSTED), slice.segments_note && note(slice.segments_note));
    else fill(curves, !state.content.analyzed && note("This result holds contours only. myotag analyze adds motion and strain."));
  });
  watch(["content", "slice", "measure", "layer", "frame"], () => drawn?.showFrame(state.frame));
  return el("aside", { class: "details" }, standing, actions, choices, curves);
}
