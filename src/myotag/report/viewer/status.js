// A slice's name and standing, worded once.

import { el } from "dom";
import { needsLook, showSlice } from "store";

const OUTWEIGHED = "The study does not need review for this: the view lies beyond the ventricle, or the others outweigh it.";

export const sliceName = ({ slice, long_axis }) => (slice === undefined ? `Long axis ${long_axis}` : `Slice ${slice}`);

export const sliceFacts = ({ series_number, level, view }) =>
  [series_number !== null && `series ${series_number}`, level, view].filter(Boolean).join(" · ");

const isOutweighed = (slice) => slice.status === "review" && slice.index !== undefined && !needsLook(slice);

// Of a view, or of the study's summary.
export function chip(slice) {
  const { status, review } = slice;
  if (isOutweighed(slice)) return el("span", { class: "chip doubted", title: OUTWEIGHED }, "Doubtful");
  if (review?.excluded) return el("span", { class: "chip" }, "Excluded");
  const ok = review?.accepted ? "✓ Accepted" : "OK";
  return el("span", { class: `chip ${status}` }, { ok, review: "⚠ Review", "no-ventricle": "No ventricle" }[status]);
}

export const sliceLink = (slice) => el("button", { class: "link", onclick: () => showSlice(slice.index) }, sliceName(slice));

// As in summary.json: `name` is such as peak_ecc.
export const summarised = (slice, name) => ({ value: slice[name] ?? null, error: slice[`${name}_error`], trusted: slice[`${name}_trusted`] });

export function reasons(slice) {
  const { status, reasons, notes, review } = slice;
  const list = (kind, items) => items.length > 0 && el("ul", { class: `reasons ${kind}` }, items.map((each) => el("li", {}, each)));
  const despite = (review?.accepted_despite ?? []).map((each) => `Accepted despite: ${each}`);
  const told = review && !review.excluded ? [`A person ${new Intl.ListFormat("en").format(review.deeds)}.`] : [];
  return [list(status, reasons), list("person", [...told, ...despite]), list("quiet", [...(isOutweighed(slice) ? [OUTWEIGHED] : []), ...notes])];
}

export const heading = (slice) =>
  el("div", { class: "heading" }, el("h2", {}, sliceName(slice)), el("span", { class: "note" }, sliceFacts(slice)), chip(slice));
