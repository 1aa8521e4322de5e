// Curves over the cycle. Stretches that are not trusted are dotted and faint.

import { number, svg } from "dom";

const MARGIN = { left: 44, right: 10, top: 22, bottom: 34 };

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

// Each of `series` has `values`, `colour`, and perhaps `trusted`, `name` and `bold`. `onPick` gets a frame.
export function chart(series, { times, label, systole, size = [460, 250], onPick }) {
  const [width, height] = size;
  const steps = times ?? series[0].values.map((_, frame) => frame);
  const known = series.flatMap(({ values }) => values.filter((value) => value !== null));
  const sound = series.flatMap(({ values, trusted }) => values.filter((value, at) => value !== null && (trusted?.[at] ?? true)));
  // Lost tags can give wild values, which must not flatten the trusted ones.
  const shown = [0, ...(sound.length > known.length / 2 ? sound : known)];
  const pad = 0.06 * (Math.max(...shown) - Math.min(...shown));
  const [top, bottom] = [MARGIN.top, height - MARGIN.bottom];
  const x = axis(steps, MARGIN.left, width - MARGIN.right);
  const y = axis([Math.min(...shown) - pad, Math.max(...shown) + pad], bottom, top);

  const path = ({ values, trusted }, wanted) =>
    values.slice(1).map((value, at) => {
      const isTrusted = !trusted || (trusted[at] && trusted[at + 1]);
      if (value === null || values[at] === null || isTrusted !== wanted) return "";
      return `M${x.at(steps[at])} ${y.at(values[at])}L${x.at(steps[at + 1])} ${y.at(value)}`;
    });
  const curves = series.map((each) =>
    svg(
      "g",
      { class: each.bold ? "curve bold" : "curve", stroke: each.colour },
      svg("title", {}, each.name ?? label),
      svg("path", { d: path(each, true).join("") }),
      svg("path", { d: path(each, false).join(""), class: "untrusted" }),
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
    svg("text", { x: (MARGIN.left + width) / 2, y: height - 3, "text-anchor": "middle" }, times ? "Time (ms)" : "Frame"),
    svg("text", { x: 0, y: 12, class: "title" }, label),
    upright("systole", x.at(steps[systole])),
    svg("text", { x: x.at(steps[systole]) + 4, y: top + 10 }, "ES"),
    svg("svg", { y: top, width, height: bottom - top, viewBox: `0 ${top} ${width} ${bottom - top}` }, curves),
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
