// Editing on the image: control points, the grid's nodes, the centre and the insertion point.

import { fill, svg } from "dom";
import { ask, complain, edit } from "requests";
import { borderColour } from "scene";
import { canvas, drag, pointAt, unit } from "stage";
import { showSlice, sliceAt, state, update, watch } from "store";

// A press that moves less than the first is a click. One within the second of some handles takes the nearest.
const [CLICK_PX, REACH_PX] = [3, 11];

const [layer, ghost] = [svg("g"), svg("g", { class: "ghost" })];
// Each has its place `at`, its `neighbours`, and what to do on a `drop` and, if it is pinned, on `release`.
let handles = [];

const prepare = () => ask(`prepare/${state.slice}`, {}).catch(complain);
const distance = ([x, y], [toX, toY]) => Math.hypot(x - toX, y - toY);

export const editableAt = (index = state.slice) => state.content.editable[index];

function drawnOn(index) {
  state.content.keys[index] = null;
  return state.content.slices[index];
}

function controlPoints() {
  const [{ contours, pins, closed, endocardial_points: inner, index }, { frame }] = [sliceAt(), state];
  const points = contours[frame] ?? [];
  return points.map((at, point) => {
    const [first, count] = point < inner ? [0, inner] : [inner, points.length - inner];
    const beside = [-1, 1].map((step) => point - first + step).filter((place) => closed || (place >= 0 && place < count));
    const pin = { frame, point };
    // The solved frame shows at once. Its strain, and the other frames, follow with the next content.
    const show = ({ contour }) => {
      if (!contour) return;
      const drawn = drawnOn(index);
      drawn.contours[frame] = contour;
      drawn.pins.push(pin);
      update({ solved: pin });
    };
    return {
      at,
      attributes: { "data-point": point, fill: borderColour(sliceAt(), point) },
      neighbours: beside.map((place) => points[first + ((place + count) % count)]),
      drop: (to, shown) => edit("pin", { slice: index, pin, at: to }, shown).then(show),
      release: pins.some((each) => each.frame === frame && each.point === point) && (() => edit("release", { pin })),
    };
  });
}

// `point` is where the tissue lies on the reference frame.
function dragTissue(point) {
  const { slice: index, frame } = state;
  const show = ({ nodes, grid }) => {
    const { wall } = drawnOn(index);
    if (!nodes || !wall) return;
    [editableAt(index).nodes, wall.nodes] = [nodes, grid];
    update({ solved: nodes });
  };
  return (at, shown) => edit("anchor", { slice: index, point, frame, at }, shown).then(show);
}

function gridNodes() {
  const [{ positions, links, held }, { reference_frame: reference, wall }, { frame }] = [editableAt().nodes, sliceAt(), state];
  const crossings = positions[frame].map((at, node) => {
    const drop = dragTissue(positions[reference][node]);
    return {
      at,
      attributes: { "data-node": node, fill: "#f0e442" },
      neighbours: links.filter((link) => link.includes(node)).map(([from, to]) => positions[frame][from + to - node]),
      drop,
      release: held.some(([each, on]) => each === node && on === frame) && (() => drop(null)),
    };
  });
  // The fine grid can be taken by any of its corners, where no crossing is in reach.
  const origins = wall.nodes[reference].flat();
  const corners = wall.nodes[frame].flat().map((at, corner) => ({ at, neighbours: [], drop: dragTissue(origins[corner]), minor: true }));
  return [...crossings, ...corners];
}

function tagLines() {
  const { positions, links } = editableAt().nodes;
  return svg("path", { class: "tag-lines", d: links.map((link) => `M${link.map((node) => positions[state.frame][node]).join("L")}`).join("") });
}

const dot = ({ at, attributes, release }) =>
  svg(
    "g",
    { class: release ? "handle pinned" : "handle", transform: `translate(${at}) scale(${unit()})`, ...attributes },
    svg("title", {}, release ? "Placed by you. Right-click releases it." : "Drag it to where it belongs"),
    svg("circle", { r: REACH_PX, class: "reach" }),
    svg("circle", { r: release ? 5.5 : 3.5 }),
  );

// Shows where the handle would go, and drops it there unless the pointer has hardly moved.
function carry(press, { neighbours, drop }) {
  const { revision } = state.content;
  const move = (event) => {
    const [cx, cy] = pointAt(event);
    const lines = neighbours.map((each) => svg("polyline", { points: [each, [cx, cy]].join(" ") }));
    fill(ghost, lines, svg("circle", { cx, cy, r: 5 * unit() }));
  };
  drag(press, move, (event) => {
    if (Math.hypot(event.clientX - press.clientX, event.clientY - press.clientY) >= CLICK_PX) drop(pointAt(event), revision);
  });
}

function handleAt(event) {
  const at = pointAt(event);
  const near = handles.filter((each) => distance(each.at, at) <= REACH_PX * unit());
  near.sort((a, b) => Boolean(a.minor) - Boolean(b.minor) || distance(a.at, at) - distance(b.at, at));
  const diamond = canvas.querySelector(".insertion path");
  if (diamond?.isPointInFill(new DOMPoint(event.clientX, event.clientY).matrixTransform(diamond.getScreenCTM().inverse()))) {
    return { neighbours: [], drop: (to, shown) => edit("insertion", { at: to }, shown) };
  }
  return near[0];
}

function useTool(event) {
  const { slice: index, tool } = state;
  update({ tool: null });
  edit(tool, { at: pointAt(event) }).then(({ error }) => {
    if (!error && tool === "center" && index === state.slice) update({ refit: true });
  });
}

function press(event) {
  const handle = handleAt(event);
  if (state.tool && event.button === 0) useTool(event);
  else if (handle?.release && (event.button === 2 || event.altKey)) handle.release();
  else if (handle && event.button === 0 && !event.shiftKey) carry(event, handle);
  else return;
  event.stopImmediatePropagation();
}

export function addHandles() {
  canvas.append(layer, ghost);
  canvas.addEventListener("pointerdown", press, { capture: true });
  canvas.addEventListener("lostpointercapture", () => fill(ghost));
  watch(["content", "solved", "slice", "frame", "view", "playing", "contours", "grid", "tool"], () => {
    const tracking = state.grid && sliceAt().wall && editableAt().nodes;
    const all = state.tool ? [] : tracking ? gridNodes() : state.contours && !state.playing ? controlPoints() : [];
    handles = state.playing ? [] : all;
    fill(layer, tracking && tagLines(), all.filter(({ minor }) => !minor).map(dot));
    canvas.classList.toggle("aiming", Boolean(state.tool));
  });
  // A new centre brings the view to its ventricle.
  watch(["content"], () => {
    if (!state.refit) return;
    state.refit = false;
    showSlice(state.slice);
  });
  // Not for every slice that the arrow keys pass.
  let pause;
  watch(["slice", "content"], () => {
    clearTimeout(pause);
    pause = setTimeout(prepare, 150);
  });
}
