// Editing on the image: control points, the centre and the insertion point.

import { fill, svg } from "dom";
import { complain, edit, post } from "requests";
import { borderColour } from "scene";
import { canvas, drag, pointAt, unit } from "stage";
import { showSlice, sliceAt, state, update, watch } from "store";

// A press that moves less than this is a click.
const CLICK_PX = 3;

const [handles, ghost] = [svg("g"), svg("g", { class: "ghost" })];

const prepare = () => post(`slices/${state.slice}/prepare`).catch(complain);

// Show the solved frame at once. Its strain, and the other frames, follow with the next content.
function showSolved(index, pin, points) {
  const { contours, pins } = state.content.slices[index];
  contours[pin.frame] = points;
  pins.push(pin);
  update({ solved: pin });
}

// Calls `drop` with the place where the pointer lets go, unless it has hardly moved.
function carry(press, from, drop) {
  press.stopPropagation();
  const move = (event) => {
    const [cx, cy] = pointAt(event);
    const lines = from.map((each) => svg("polyline", { points: [each, [cx, cy]].join(" ") }));
    fill(ghost, lines, svg("circle", { cx, cy, r: 5 * unit() }));
  };
  drag(press, move, (event) => {
    if (Math.hypot(event.clientX - press.clientX, event.clientY - press.clientY) >= CLICK_PX) drop(pointAt(event));
  });
}

function handle(points, point, pinned) {
  const [index, pin, { closed, endocardial_points: inner }] = [state.slice, { frame: state.frame, point }, sliceAt()];
  const [first, count] = point < inner ? [0, inner] : [inner, points.length - inner];
  const beside = [-1, 1].map((step) => point - first + step).filter((place) => closed || (place >= 0 && place < count));
  const neighbours = beside.map((place) => points[first + ((place + count) % count)]);
  const press = (event) => {
    if (pinned && (event.button === 2 || event.altKey)) {
      event.stopPropagation();
      edit("release", pin);
    } else if (event.button === 0 && !event.shiftKey) {
      carry(event, neighbours, (at) => edit("pin", { pin, at }, (solved) => showSolved(index, pin, solved)));
    }
  };
  return svg(
    "g",
    { class: pinned ? "handle pinned" : "handle", "data-point": point, transform: `translate(${points[point]}) scale(${unit()})`, onpointerdown: press },
    svg("title", {}, pinned ? "Pinned. Right-click releases it." : "Drag to pin"),
    svg("circle", { r: 11, class: "reach" }),
    svg("circle", { r: pinned ? 5.5 : 3.5, fill: borderColour(sliceAt(), point) }),
  );
}

function place(event) {
  if (state.tool && event.button === 0) {
    event.stopPropagation();
    const [index, { tool }] = [state.slice, state];
    edit(tool, { at: pointAt(event) }).then(() => {
      if (tool !== "center" || index !== state.slice) return;
      showSlice(index);
      prepare();
    });
    update({ tool: null });
  } else if (event.target.closest(".insertion") && event.button === 0) {
    carry(event, [], (at) => edit("insertion", { at }));
  }
}

export function addHandles() {
  canvas.append(handles, ghost);
  canvas.addEventListener("pointerdown", place, { capture: true });
  canvas.addEventListener("lostpointercapture", () => fill(ghost));
  watch(["content", "solved", "slice", "frame", "view", "playing", "contours", "tool"], () => {
    const { contours, pins } = sliceAt();
    const points = state.contours && !state.playing && !state.tool && contours[state.frame];
    const isPinned = (point) => pins.some((pin) => pin.frame === state.frame && pin.point === point);
    fill(handles, points && points.map((_, point) => handle(points, point, isPinned(point))));
    canvas.classList.toggle("aiming", Boolean(state.tool));
  });
  // Not for every slice that the arrow keys pass.
  let pause;
  watch(["slice"], () => {
    clearTimeout(pause);
    pause = setTimeout(prepare, 150);
  });
}
