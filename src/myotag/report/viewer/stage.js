// The large image, with zoom, pan, window and level.

import { colourBar } from "colours";
import { onKeys } from "controls";
import { el, fill, svg } from "dom";
import { frameName, grid, insertionMark, outlines, picture, segmentMarks, strainMap, tileBox, viewBox } from "scene";
import { scale, showSlice, sliceAt, state, update, watch } from "store";

const NOMINAL_SIDE_PX = 560;
const SIDES_MM = [0.5, 3000];

const ramps = ["R", "G", "B"].map((channel) => svg(`feFunc${channel}`, { type: "linear" }));
const contrast = svg(
  "filter",
  { id: "window", "color-interpolation-filters": "sRGB", filterUnits: "userSpaceOnUse" },
  svg("feComponentTransfer", {}, ramps),
);
const image = svg("g", { filter: "url(#window)" });
const overlay = svg("g");
export const canvas = svg("svg", { id: "stage", role: "img", "aria-label": "The slice" }, overlay);
// A layer of its own, so that the browser need not filter the image again when only the overlay changes.
const backdrop = svg("svg", { class: "backdrop" }, contrast, image);

export const unit = () => state.view[2] / NOMINAL_SIDE_PX;

export function pointAt(event) {
  const { x, y } = new DOMPoint(event.clientX, event.clientY).matrixTransform(canvas.getScreenCTM().inverse());
  return [x, y];
}

// Follow the pointer from a press to its release.
export function drag(press, move, release = () => {}) {
  const dragging = new AbortController();
  const options = { signal: dragging.signal };
  canvas.setPointerCapture(press.pointerId);
  canvas.addEventListener("pointermove", move, options);
  canvas.addEventListener("pointerup", release, options);
  canvas.addEventListener("lostpointercapture", () => dragging.abort(), options);
}

function zoom(factor, about) {
  const [left, top, side] = state.view;
  const [x, y] = about ?? [left + side / 2, top + side / 2];
  const kept = Math.min(Math.max(side * factor, SIDES_MM[0]), SIDES_MM[1]) / side;
  update({ view: [x - (x - left) * kept, y - (y - top) * kept, side * kept] });
}

function pan(press) {
  const [x, y] = pointAt(press);
  drag(press, (event) => {
    const [[left, top, side], [nowX, nowY]] = [state.view, pointAt(event)];
    update({ view: [left + x - nowX, top + y - nowY, side] });
  });
}

function windowAndLevel(press) {
  const [black, white] = state.window;
  drag(press, (event) => {
    const half = ((white - black) / 2) * Math.exp((event.clientX - press.clientX) / 200);
    const level = (white + black) / 2 + ((white - black) * (event.clientY - press.clientY)) / 400;
    update({ window: [level - half, level + half] });
  });
}

function listen() {
  canvas.addEventListener("contextmenu", (event) => event.preventDefault());
  canvas.addEventListener("pointerdown", (event) => (event.button === 2 || event.shiftKey ? windowAndLevel : pan)(event));
  const wheel = (event) => {
    event.preventDefault();
    zoom(Math.exp(Math.min(Math.max(event.deltaY, -60), 60) / 400), pointAt(event));
  };
  canvas.addEventListener("wheel", wheel, { passive: false });
  onKeys({ "+": () => zoom(0.8), "=": () => zoom(0.8), "-": () => zoom(1.25), 0: () => showSlice(state.slice) });
}

function legend({ wall }) {
  if (!wall || !(state.strain || state.grid)) return null;
  const mapped = scale().key in wall.values;
  const colours = state.strain && (mapped ? colourBar() : `${scale().symbol} has no map`);
  return [colours, el("span", {}, state.strain ? "Hatched: tags lost" : "Dotted: tags lost")];
}

export function stage() {
  const [caption, key] = [el("div", { class: "caption" }), el("div", { class: "key" })];
  listen();
  watch(["slice"], () => {
    const [x, y, width, height] = sliceAt().image.box;
    for (const [name, value] of Object.entries({ x, y, width, height })) contrast.setAttribute(name, value);
    fill(image, picture(sliceAt().image, state.frame));
  });
  watch(["slice", "frame"], () => image.firstChild.setAttribute("viewBox", tileBox(sliceAt().image, state.frame)));
  watch(["view"], () => [backdrop, canvas].forEach((each) => each.setAttribute("viewBox", viewBox(state.view))));
  watch(["window"], () => {
    const [black, white] = state.window;
    for (const ramp of ramps) {
      ramp.setAttribute("slope", 1 / (white - black));
      ramp.setAttribute("intercept", -black / (white - black));
    }
  });
  watch(["content", "solved", "slice", "frame", "view", "contours", "grid", "strain", "measure"], () => {
    const [slice, { frame }] = [sliceAt(), state];
    fill(
      overlay,
      state.strain && strainMap(slice, frame),
      state.grid && grid(slice, frame),
      state.contours && [segmentMarks(slice, frame, unit()), insertionMark(slice, frame, unit())],
      state.contours && outlines(slice, frame),
    );
    fill(caption, frameName(slice, frame));
    fill(key, legend(slice));
  });
  const tools = el(
    "div",
    { class: "zoom group" },
    el("button", { onclick: () => zoom(1.25), title: "Zoom out (−)" }, "−"),
    el("button", { onclick: () => zoom(0.8), title: "Zoom in (+)" }, "+"),
    el("button", { onclick: () => showSlice(state.slice), title: "Reset zoom, window and level (0)" }, "Fit"),
  );
  return el("div", { class: "stage" }, backdrop, canvas, caption, tools, key);
}
