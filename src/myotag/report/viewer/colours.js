// The diverging colour scale.

import { el, number } from "dom";
import { scale, state } from "store";

const stops = state.content.style.diverging;
const channels = stops.map((hex) => [1, 3, 5].map((at) => parseInt(hex.slice(at, at + 2), 16)));

export function colourOf(value, { limit } = scale()) {
  const place = Math.min(Math.max((value / limit + 1) / 2, 0), 0.9999) * (stops.length - 1);
  const [low, high] = channels.slice(Math.floor(place));
  return `rgb(${low.map((each, index) => Math.round(each + (high[index] - each) * (place % 1)))})`;
}

export const inkOn = (value, { limit }) => (Math.abs(value) > 0.47 * limit ? "#fff" : "#111");

// The first segment is the whole ring.
export const segmentColour = (slot) => (slot ? state.content.style.segments[slot - 1] : "#111");

export function colourBar({ symbol, limit } = scale()) {
  const ramp = el("i", { style: `background:linear-gradient(to right,${stops})` });
  const end = (value) => number(value, [0, 1, 2].find((digits) => Number(limit.toFixed(digits)) === limit) ?? 2);
  return el("span", { class: "colour-bar" }, `${symbol} ${end(-limit)}`, ramp, `+${end(limit)}`);
}
