// One frame in SVG, in image mm: the image, and what is drawn over it.

import { colourOf, segmentColour } from "colours";
import { number, svg } from "dom";
import { scale, state } from "store";

const { borders } = state.content.style;

export const viewBox = ([left, top, side]) => `${left} ${top} ${side} ${side}`;

export const borderColour = (slice, point) => borders[point < slice.endocardial_points ? 0 : 1];

export const tileBox = ({ across }, frame) => `${frame % across} ${Math.floor(frame / across)} 1 1`;

export function picture(image, frame) {
  const [x, y, width, height] = image.box;
  const stretch = { preserveAspectRatio: "none" };
  const sheet = svg("image", { href: image.url, width: image.across, height: image.down, ...stretch });
  return svg("svg", { x, y, width, height, viewBox: tileBox(image, frame), ...stretch }, sheet);
}

export function outlines({ contours, closed, endocardial_points: inner }, frame) {
  const points = contours[frame];
  if (!points) return null;
  return [points.slice(0, inner), points.slice(inner)].map((line, index) =>
    svg(closed ? "polygon" : "polyline", { class: "contour", points: line.join(" "), stroke: borders[index] }),
  );
}

function eachCell(wall, frame, draw) {
  const nodes = wall.nodes[frame];
  return wall.trusted[frame].map((column, spoke) => {
    const [here, next] = [nodes[spoke], nodes[(spoke + 1) % nodes.length]];
    return column.map((trusted, depth) => {
      const corners = [here[depth], here[depth + 1], next[depth + 1], next[depth]];
      return draw(corners.join(" "), trusted, spoke, depth);
    });
  });
}

// Its values are in hundredths.
export function strainMap({ wall }, frame, style = scale()) {
  const values = wall?.values[style.key]?.[frame];
  if (!values) return null;
  const cell = (points, trusted, spoke, depth) =>
    svg("polygon", { points, fill: trusted ? colourOf(values[spoke][depth] / 100, style) : "url(#lost)" });
  return svg("g", { class: "strain-map" }, eachCell(wall, frame, cell));
}

export function grid({ wall }, frame) {
  if (!wall) return null;
  const cell = (points, trusted) => svg("polygon", { points, class: trusted ? null : "lost" });
  return svg("g", { class: "grid" }, eachCell(wall, frame, cell));
}

// Each segment's number beside it, and a tick where it starts. `unit` is about a screen pixel, in mm.
export function segmentMarks({ wall, strain }, frame, unit) {
  return wall?.marks[frame].map(([[x0, y0], [x, y]], index) => {
    const length = Math.hypot(x - x0, y - y0) || 1;
    const beyond = (pixels) => [x + ((x - x0) / length) * pixels * unit, y + ((y - y0) / length) * pixels * unit];
    if (index % 2 === 0) return svg("polyline", { class: "tick", points: [beyond(9), beyond(22)].join(" ") });
    const slot = (index + 1) / 2;
    return svg(
      "g",
      { class: "badge", transform: `translate(${beyond(28)}) scale(${unit})` },
      svg("circle", { r: 10, fill: segmentColour(slot) }),
      svg("text", {}, segmentNumber(strain, slot)),
    );
  });
}

export const segmentNumber = (strain, slot) => strain.numbers?.[slot - 1] ?? `s${slot}`;

// It stands just outside the wall, so that it covers no control point.
export function insertionMark({ insertion, reference_frame, contours }, frame, unit) {
  if (!insertion || frame !== reference_frame) return null;
  const [x, y] = insertion.map((at, axis) => contours[frame].reduce((sum, point) => sum + at - point[axis], 0));
  const mark = svg("path", { d: "M0-9 9 0 0 9-9 0z" }, svg("title", {}, "Anterior RV insertion point"));
  const transform = `translate(${insertion}) scale(${unit}) translate(${[x, y].map((each) => (16 * each) / Math.hypot(x, y))})`;
  return svg("g", { class: "insertion", transform }, mark);
}

export function frameName(slice, frame) {
  const roles = [
    slice.times && `${number(slice.times[frame])} ms`,
    slice.frames > 1 && frame === slice.reference_frame && "reference",
    frame === slice.end_systolic_frame && "end-systole",
  ];
  return [`Frame ${frame}`, ...roles.filter(Boolean)].join(" · ");
}

export function still(slice, frame, ...layers) {
  const image = svg("g", { style: `filter:brightness(${1 / slice.image.white})` }, picture(slice.image, frame));
  return svg("svg", { class: "still", viewBox: viewBox(slice.box) }, image, layers);
}
