// The 17 AHA segments: as a bullseye seen from the apex, and as a table. `at` is a summary, measure and layer.

import { colourBar, colourOf, inkOn } from "colours";
import { cells, el, note, number, svg, table } from "dom";
import { estimate, interval, weakest, weakestMark } from "estimates";
import { estimateAt, state } from "store";

const RADII = [0, 26, 71, 113, 155];
const WALLS = ["anterior", "septal", "inferior", "lateral"];
// The apex is left out of global strain too.
const RANKED = 16;

const place = (radius, degrees) => [radius * Math.cos((degrees * Math.PI) / 180), -radius * Math.sin((degrees * Math.PI) / 180)];

function outline({ ring, start_deg: start, span_deg: span }) {
  const [inner, outer, end] = [RADII[ring], RADII[ring + 1], start + Math.min(span, 359.99)];
  const rim = `M${place(outer, start)}A${outer} ${outer} 0 ${ring ? 0 : 1} 0 ${place(outer, end)}`;
  return ring ? `${rim}L${place(inner, end)}A${inner} ${inner} 0 0 1 ${place(inner, start)}z` : `${rim}z`;
}

function wedge(shape, { value, error, trusted }, style) {
  const { number: segment, name, ring, start_deg: start, span_deg: span } = shape;
  const [x, y] = place(ring && (RADII[ring] + RADII[ring + 1]) / 2, start + span / 2);
  const [d, digits] = [outline(shape), Math.min(style.digits, 2)];
  const text = number(value, digits);
  return svg(
    "g",
    { class: trusted ? "wedge" : "wedge doubtful", "data-segment": name, fill: value === null || !trusted ? "#111" : inkOn(value, style) },
    svg("title", {}, `${segment} ${name}`),
    svg("path", { d, fill: value === null ? "#c9ced6" : colourOf(value, style) }),
    !trusted && svg("path", { d, fill: "url(#hatch)" }),
    svg("text", { x, y: y - 8, class: "small" }, segment),
    svg("text", { x, y: y + 4, class: "value" }, trusted ? text : `(${text})`),
    value !== null && error !== null && svg("text", { x, y: y + 14, class: "small margin" }, interval(error, value, { digits }).replace(" ", "")),
  );
}

const allAt = (at) => state.content.bullseye.wedges.map((_, slot) => estimateAt(state.content.bullseye, slot, at));

export const hasSegments = (at) => !state.content.bullseye.note && allAt(at).some(({ value }) => value !== null);

// What the values are called. The heart's principal strains are in 3D, and a view's are in its plane.
export function titleOf({ summary, measure }) {
  const { bullseye: eye, style } = state.content;
  const name = eye.fitted?.[style.measures[measure].key] ?? style.measures[measure].name;
  return `${summary === "peak" ? "Peak" : "End-systolic"} ${name.toLowerCase()}`;
}

export function bullseye(at = state) {
  const [{ wedges, fitted, note: why }, style] = [state.content.bullseye, state.content.style.measures[at.measure]];
  if (why) return note(`No bullseye. ${why}`);
  if (!hasSegments(at)) return note(`No segment has ${style.symbol}. Choose another measure, or add views that show this one.`);
  const estimates = allAt(at);
  const least = weakest(estimates.slice(0, RANKED), style.key);
  const walls = WALLS.map((name, index) =>
    svg("text", { class: "wall", transform: `translate(${place(167, 90 + 90 * index)}) rotate(${[0, -90, 0, 90][index]})`, y: 4 }, name),
  );
  const figure = svg(
    "svg",
    { class: "bullseye", viewBox: "-178 -178 356 356", role: "img", "aria-label": `Bullseye: ${titleOf(at)}` },
    wedges.map((each, slot) => wedge(each, estimates[slot], style)),
    least >= 0 && svg("path", { class: "weakest", d: outline(wedges[least]) }),
    walls,
  );
  const key = [
    `${style.key in fitted ? "From the fitted heart" : "Means over the views"}, ${state.content.style.layers[at.layer]} layer.`,
    least >= 0 && `Framed: the weakest of 1 to 16, ${wedges[least].name}.`,
    estimates.some(({ trusted }) => !trusted) && "Hatched: not trusted.",
    estimates.some(({ value }) => value === null) && "Grey: no view follows it.",
  ];
  return [figure, el("div", { class: "centred" }, colourBar(style)), note(key.filter(Boolean).join(" "))];
}

// `columns` are pairs of a heading and an `at`.
export function segmentsTable(columns) {
  const lists = columns.map(([, at]) => {
    const [estimates, style] = [allAt(at), state.content.style.measures[at.measure]];
    const least = weakest(estimates.slice(0, RANKED), style.key);
    return estimates.map((each, slot) => [slot === least && weakestMark(), estimate(each, style)]);
  });
  const rows = state.content.bullseye.wedges.map(({ number: segment, name }, slot) =>
    el("tr", { "data-segment": name }, cells([el("span", { class: "count" }, segment), name], ...lists.map((list) => list[slot]))),
  );
  return table(["Segment", ...columns.map(([heading]) => heading)], rows, "figures segments");
}
