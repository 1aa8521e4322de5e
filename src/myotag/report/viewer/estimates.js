// A value with its 95% interval and its trust, written one way everywhere. It is rounded here and nowhere else.

import { el, number } from "dom";

export const MARKS = "± is a 95% interval. In brackets: not trusted.";
const SIZES = ["ml", "g", "mm"];

// Sizes keep two figures, for a mouse too.
export const digitsOf = ({ digits, unit }, value) =>
  value && SIZES.includes(unit) ? Math.max(digits, 1 - Math.floor(Math.log10(Math.abs(value)))) : digits;

export const plain = (value, style) => number(value === null ? null : value * (style.factor ?? 1), digitsOf(style, value));

// An interval that would round to nothing gets the decimals that show it.
export function interval(error, value, style) {
  const width = error * (style.factor ?? 1);
  return `± ${number(width, Math.max(digitsOf(style, value), width > 0 ? -Math.floor(Math.log10(2 * width)) : 0))}`;
}

// `style` has `digits`, and perhaps a `unit` and a `factor`.
export function estimate({ value = null, error = null, trusted = true, reason }, style) {
  if (value === null) return el("span", { class: "estimate" }, el("span", { class: "value" }, number(null)));
  const text = plain(value, style);
  return el(
    "span",
    { class: trusted ? "estimate" : "estimate doubtful", title: trusted ? null : `Not trusted. ${reason ?? ""}`.trim() },
    el("span", { class: "value" }, trusted ? text : `(${text})`),
    error !== null && [" ", el("span", { class: "interval" }, interval(error, value, style))],
  );
}

// For each measure that has a weakest segment, the sign that it has in health.
const SIGNS = { ecc: -1, ell: -1, err: 1, ett: 1, thickening: 1 };

// The index of the weakest of the trusted estimates, or -1.
export function weakest(estimates, measure) {
  const strengths = estimates.map(({ value, trusted }) => (value !== null && trusted && measure in SIGNS ? value * SIGNS[measure] : Infinity));
  return strengths.filter(Number.isFinite).length > 1 ? strengths.indexOf(Math.min(...strengths)) : -1;
}

export const weakestMark = () => el("span", { class: "chip least", title: "Of the segments that are trusted" }, "weakest");
