// Curves over the cycle. Stretches that are not trusted are dotted and faint.

import { number, svg } from "dom";

const MARGIN = { left: 44, right: 10, top: 22, bottom: 34 };
const FEW_CURVES = 3;

// `most` is about how many ticks.
export function axis(values, from, to, most = 6) {
  const [low, high] = [Math.min(...values), Math.max(...values)];
  const span = high - low || 1;
  const power = 10 ** Math.floor(Math.log10(span / most));
  const step = power * [1, 2, 5, 10].find((each) => each * power >= span / most);
  const ticks = [];
  for (let tick = Math.ceil(low / step); tick * step <= high; tick++) ticks.push(tick * step);
  const digits = Math.max(0, -Math.floor(Math.log10(step) + 1e-9));
  return { ticks, digits, at: (value) => from + ((value - low) / span) * (to - from) };
}

// Each of `series` has `values`, `colour`, and perhaps `trusted`, `name`, `bold` and its own `times`. `onPick` gets a frame.
export function chart(series, { times, label, systole, size = [460, 250], onPick }) {
  const [width, height] = size;
  const steps = times ?? Array.from({ length: Math.max(...series.map(({ values }) => values.length)) }, (_, frame) => frame);
  const stepsOf = (curve) => (times && curve.times) ?? steps;
  const known = series.flatMap(({ values }) => values.filter((value) => value !== null));
  const sound = series.flatMap(({ values, trusted }) => values.filter((value, at) => value !== null && (trusted?.[at] ?? true)));
  // In a crowd of curves, the wild values of lost tags must not flatten the trusted ones, so they stop at the edge.
  const [least, most] = [Math.min(0, ...sound), Math.max(0, ...sound)];
  const reach = series.length > FEW_CURVES && sound.length > known.length / 2 ? (most - least) / 2 : Infinity;
  const held = (value) => Math.min(Math.max(value, least - reach), most + reach);
  const shown = [0, ...known.map(held)];
  const pad = 0.06 * (Math.max(...shown) - Math.min(...shown));
  const [top, bottom] = [MARGIN.top, height - MARGIN.bottom];
  const x = axis(series.flatMap(stepsOf), MARGIN.left, width - MARGIN.right);
  const y = axis([Math.min(...shown) - pad, Math.max(...shown) + pad], bottom, top, Math.max(6, height / 40));
  // The label of end-systole keeps to the side that the curves leave free.
  const rises = series.reduce((sum, { values }) => sum + (values[systole] ?? 0), 0) > (Math.min(...shown) + Math.max(...shown)) * (series.length / 2);

  const path = ({ values, trusted }, own, wanted) =>
    values.slice(1).map((value, at) => {
      const isTrusted = !trusted || (trusted[at] && trusted[at + 1]);
      if (value === null || values[at] === null || isTrusted !== wanted) return "";
      return `M${x.at(own[at])} ${y.at(held(values[at]))}L${x.at(own[at + 1])} ${y.at(held(value))}`;
    });
  const curves = series.map((each) =>
    svg(
      "g",
      { class: each.bold ? "curve bold" : "curve", stroke: each.colour },
      svg("title", {}, each.name ?? label),
      svg("path", { d: path(each, stepsOf(each), true).join("") }),
      svg("path", { d: path(each, stepsOf(each), false).join(""), class: "untrusted" }),
    ),
  );
  const upright = (kind, at) => svg("line", { class: kind, x1: at, x2: at, y1: top, y2: bottom });
  const cursor = onPick && upright("cursor", 0);
  const figure = svg(
    "svg",
    { class: "chart", viewBox: `0 0 ${width} ${height}`, role: "img", "aria-label": label },
    y.ticks.map((tick) => [
      svg("line", { class: tick ? "rule" : "zero", x1: MARGIN.left, x2: width - MARGIN.right, y1: y.at(tick), y2: y.at(tick) }),
      svg("text", { x: MARGIN.left - 6, y: y.at(tick) + 4, "text-anchor": "end" }, number(tick, y.digits)),
    ]),
    x.ticks
      .filter((tick) => times || Number.isInteger(tick))
      .map((tick) => svg("text", { x: x.at(tick), y: bottom + 15, "text-anchor": "middle" }, number(tick))),
    svg("text", { x: (MARGIN.left + width) / 2, y: height - 3, "text-anchor": "middle" }, times ? "Time (ms)" : "Frame (the times are not known)"),
    svg("text", { x: 0, y: 12, class: "title" }, label),
    upright("systole", x.at(steps[systole])),
    svg("text", { x: x.at(steps[systole]) + 4, y: rises ? bottom - 3 : top + 10 }, "ES"),
    curves,
    cursor,
  );
  if (onPick) {
    const pick = (event) => {
      if (!event.buttons) return;
      const at = new DOMPoint(event.clientX, 0).matrixTransform(figure.getScreenCTM().inverse()).x;
      const distances = steps.map((each) => Math.abs(x.at(each) - at));
      onPick(distances.indexOf(Math.min(...distances)));
    };
    figure.addEventListener("pointerdown", pick);
    figure.addEventListener("pointermove", pick);
  }
  const showFrame = (frame) => cursor.setAttribute("transform", `translate(${x.at(steps[frame])})`);
  return { figure, showFrame };
}
