// A slice's name and standing, worded once.

import { el, number } from "dom";

export const sliceName = ({ slice, long_axis }) => (slice === undefined ? `Long axis ${long_axis}` : `Slice ${slice}`);

export const sliceFacts = ({ series_number, level, view }) =>
  [series_number !== null && `series ${series_number}`, level, view].filter(Boolean).join(" · ");

export function chip({ status, review }) {
  if (review?.excluded) return el("span", { class: "chip" }, "Excluded");
  const ok = review?.accepted ? "✓ Accepted" : "OK";
  return el("span", { class: `chip ${status}` }, { ok, review: "⚠ Review", "no-ventricle": "No ventricle" }[status]);
}

// A number from a slice that needs review is marked wherever it stands.
export function valueOf(slice, value, digits) {
  if (slice.status !== "review" || value === null || value === undefined) return number(value, digits);
  return el("span", { class: "doubtful", title: "This slice needs review" }, `(${number(value, digits)})`);
}

export function reasons({ status, reasons, notes, review }) {
  const list = (kind, items) => items.length > 0 && el("ul", { class: `reasons ${kind}` }, items.map((each) => el("li", {}, each)));
  const despite = (review?.accepted_despite ?? []).map((each) => `Accepted despite: ${each}`);
  const told = review && !review.excluded ? [`A person ${new Intl.ListFormat("en").format(review.deeds)}.`] : [];
  return [list(status, reasons), list("person", [...told, ...despite, ...notes])];
}

export const heading = (slice) =>
  el("div", { class: "heading" }, el("h2", {}, sliceName(slice)), el("span", { class: "note" }, sliceFacts(slice)), chip(slice));
