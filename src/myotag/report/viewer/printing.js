// On paper there is no player, so every slice is laid out, flagged ones first.

import { colourBar } from "colours";
import { UNTRUSTED, segmentTable, strainChart } from "details";
import { el, fill, note } from "dom";
import { frameName, outlines, segmentMarks, still, strainMap } from "scene";
import { heading, reasons } from "status";
import { order, sliceAt, withMeasureOf } from "store";

function sheet(slice) {
  const shot = (frame, ...layers) => el("figure", {}, still(slice, frame, layers), el("figcaption", {}, frameName(slice, frame)));
  const outlined = (frame) => shot(frame, outlines(slice, frame), segmentMarks(slice, frame, slice.box[2] / 300));
  const shots = [...new Set([slice.reference_frame, slice.systole])].map(outlined);
  const measured = slice.strain && [
    el("div", { class: "shots" }, shots, el("div", {}, shot(slice.systole, strainMap(slice, slice.systole)), colourBar())),
    el("div", { class: "curves" }, strainChart(slice, { size: [460, 200] }).figure, segmentTable(slice)),
    note([UNTRUSTED, slice.segments_note].filter(Boolean).join(" ")),
  ];
  return el("section", { class: "card" }, heading(slice), reasons(slice), measured || el("div", { class: "shots small" }, shots));
}

export function printing() {
  const sheets = el("div", { class: "sheets" });
  addEventListener("beforeprint", () => fill(sheets, order.map((index) => withMeasureOf(index, () => sheet(sliceAt(index))))));
  addEventListener("afterprint", () => fill(sheets));
  return sheets;
}
