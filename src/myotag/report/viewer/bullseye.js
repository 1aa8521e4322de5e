// The AHA bullseye, seen from the apex.

import { colourBar, colourOf, inkOn } from "colours";
import { el, note, number, svg } from "dom";
import { scale, state } from "store";

const RADII = [0, 24, 70, 112, 154];
const WALLS = ["anterior", "septal", "inferior", "lateral"];

const at = (radius, degrees) => [radius * Math.cos((degrees * Math.PI) / 180), -radius * Math.sin((degrees * Math.PI) / 180)];

function wedge({ number: segment, name, ring, start_deg: start, span_deg: span }, value, doubtful) {
  const [inner, outer, end] = [RADII[ring], RADII[ring + 1], start + Math.min(span, 359.99)];
  const rim = `M${at(outer, start)}A${outer} ${outer} 0 ${ring ? 0 : 1} 0 ${at(outer, end)}`;
  const d = ring ? `${rim}L${at(inner, end)}A${inner} ${inner} 0 0 1 ${at(inner, start)}z` : `${rim}z`;
  const [x, y] = at(ring && (inner + outer) / 2, start + span / 2);
  const text = number(value, Math.min(scale().digits, 2));
  return svg(
    "g",
    { class: doubtful ? "wedge doubtful" : "wedge", fill: value === null || doubtful ? "#111" : inkOn(value) },
    svg("title", {}, `${segment} ${name}`),
    svg("path", { d, fill: value === null ? "#c9ced6" : colourOf(value) }),
    doubtful && svg("path", { d, fill: "url(#hatch)" }),
    svg("text", { x, y: y - 6, class: "small" }, segment),
    svg("text", { x, y: y + 8 }, doubtful ? `(${text})` : text),
  );
}

export function bullseye() {
  const { wedges, values, doubtful, fitted, note: why } = state.content.bullseye;
  if (why) return note(`No bullseye. ${why}`);
  const pick = (all, slot) => all[state.summary][state.measure][slot][state.layer];
  const walls = WALLS.map((name, index) =>
    svg("text", { class: "wall", transform: `translate(${at(166, 90 + 90 * index)}) rotate(${[0, -90, 0, 90][index]})`, y: 4 }, name),
  );
  const figure = svg(
    "svg",
    { class: "bullseye", viewBox: "-178 -178 356 356", role: "img", "aria-label": "AHA bullseye" },
    wedges.map((each, slot) => wedge(each, pick(values, slot), pick(doubtful, slot))),
    walls,
  );
  const source = fitted.includes(scale().key) ? "From the fitted heart, in 3D." : "Means over each level's OK slices.";
  const key = `${source} Hatched, in brackets: it needs review. Grey: no value.`;
  return [figure, el("div", { class: "centred" }, colourBar()), note(key)];
}
