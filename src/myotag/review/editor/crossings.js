// Where the other views' contours pass through this view's plane, at the same moment.

import { fill, svg } from "dom";
import { editableAt } from "handles";
import { borderColour } from "scene";
import { canvas, unit } from "stage";
import { sliceName } from "status";
import { allSlices, sliceAt, state, watch } from "store";

// Planes that meet at a cosine above this are taken for parallel.
const PARALLEL = 0.97;

const dot = (a, b) => a.reduce((sum, each, axis) => sum + each * b[axis], 0);

function frameOf(other, slice) {
  if (!other.times || !slice.times) return Math.min(Math.round((state.frame * other.frames) / slice.frames), other.frames - 1);
  const gaps = other.times.map((time) => Math.abs(time - slice.times[state.frame]));
  return gaps.indexOf(Math.min(...gaps));
}

function marks(other, slice) {
  const [[origin, ...axes], [from, across, down]] = [editableAt().plane, editableAt(other.index).plane];
  // Along this view's x and y, and above its plane.
  const here = ([x, y]) => axes.map((axis) => dot(axis, from) - dot(axis, origin) + x * dot(axis, across) + y * dot(axis, down));
  const [points, inner] = [other.contours[frameOf(other, slice)].map(here), other.endocardial_points];
  return points.map(([x, y, height], point) => {
    const last = point === inner - 1 || point === points.length - 1;
    const [toX, toY, toHeight] = points[last ? (point < inner ? 0 : inner) : point + 1];
    if ((last && !other.closed) || height < 0 === toHeight < 0) return null;
    const share = height / (height - toHeight);
    const transform = `translate(${x + share * (toX - x)} ${y + share * (toY - y)}) scale(${unit()})`;
    const cross = (attributes) => svg("path", { d: "M-4-4 4 4M-4 4 4-4", ...attributes });
    return svg(
      "g",
      { class: "crossing", transform, "data-from": other.index },
      svg("title", {}, `The contour of ${sliceName(other).toLowerCase()} crosses here`),
      cross({ class: "halo" }),
      cross({ stroke: borderColour(other, point) }),
    );
  });
}

function crosses({ index, contours }) {
  const [own, other] = [editableAt().plane, editableAt(index).plane];
  return own && other && contours.length && Math.abs(dot(own[3], other[3])) < PARALLEL;
}

export const otherViews = () => allSlices().filter(crosses);

export function addCrossings() {
  const layer = svg("g");
  canvas.append(layer);
  watch(["content", "slice", "frame", "view", "contours", "crossings", "grid"], () => {
    const slice = sliceAt();
    fill(layer, state.contours && state.crossings && !state.grid && otherViews().map((other) => marks(other, slice)));
  });
}
