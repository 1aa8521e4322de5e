// The beating heart in 3D, among the planes that it was fitted to.

import { colourBar, colourOf } from "colours";
import { el, fill, note, number } from "dom";
import { scale, state, watch } from "store";

const SIDE = 720;
const ZOOM = SIDE / 165;
const BEAT_MS = 1600;
const pose = { turn: 0.6, tilt: 0.35, frame: 0, planes: true, playing: false };

// To the right, up, and towards the eye.
function project([x, y, z]) {
  const [across, near] = [x * Math.cos(pose.turn) - y * Math.sin(pose.turn), x * Math.sin(pose.turn) + y * Math.cos(pose.turn)];
  return [across, z * Math.cos(pose.tilt) + near * Math.sin(pose.tilt), z * Math.sin(pose.tilt) - near * Math.cos(pose.tilt)];
}

function trace(context, corners) {
  context.beginPath();
  for (const [x, y] of corners) context.lineTo(SIDE / 2 + ZOOM * x, SIDE / 2 - ZOOM * y);
  context.closePath();
}

// How squarely a cell faces the eye, from 0 to 1.
function facing([a, b, c, d]) {
  const [u, v] = [a.map((value, axis) => c[axis] - value), b.map((value, axis) => d[axis] - value)];
  const normal = [u[1] * v[2] - u[2] * v[1], u[2] * v[0] - u[0] * v[2], u[0] * v[1] - u[1] * v[0]];
  return Math.abs(normal[2]) / (Math.hypot(...normal) || 1);
}

// Its values are in hundredths.
function wallCells({ points, values, trusted }) {
  const nodes = points[pose.frame].map((column) => column.map(project));
  return trusted[pose.frame].flatMap((column, around) =>
    column.map((isTrusted, along) => {
      const [here, next] = [nodes[around], nodes[(around + 1) % nodes.length]];
      const value = values[scale().key]?.[pose.frame][around][along] ?? null;
      const colour = isTrusted && value !== null ? colourOf(value / 100) : "#c9ced6";
      return { corners: [here[along], here[along + 1], next[along + 1], next[along]], colour };
    }),
  );
}

// Edges are cut into pieces, so that the wall can hide some of them.
function planeEdges({ planes }) {
  return planes.flatMap((plane) =>
    plane.map(project).flatMap((from, side, corners) => {
      const at = (share) => from.map((value, axis) => value + (corners[(side + 1) % 4][axis] - value) * share);
      return Array.from({ length: 8 }, (_, piece) => ({ corners: [at(piece / 8), at((piece + 1) / 8)] }));
    }),
  );
}

function draw(canvas) {
  const [context, scene] = [canvas.getContext("2d"), state.content.heart];
  const depth = ({ corners }) => corners.reduce((sum, corner) => sum + corner[2], 0) / corners.length;
  const shapes = [...wallCells(scene), ...(pose.planes ? planeEdges(scene) : [])].sort((a, b) => depth(a) - depth(b));
  context.clearRect(0, 0, SIDE, SIDE);
  for (const { corners, colour } of shapes) {
    trace(context, corners);
    for (const style of colour ? [colour, `rgb(0 0 0 / ${0.4 * (1 - facing(corners))})`] : []) {
      context.fillStyle = style;
      context.fill();
    }
    context.strokeStyle = colour ? "#0003" : "#8794a8";
    context.stroke();
  }
}

export function solid() {
  const canvas = el("canvas", { class: "solid", width: SIDE, height: SIDE, role: "img", "aria-label": "The heart in 3D" });
  const slider = el("input", { type: "range", min: 0, "aria-label": "Frame of the heart" });
  const [play, planes] = [el("button", { class: "play" }), el("button", {}, "Planes")];
  const [caption, key] = [el("span", { class: "note" }), el("div", { class: "centred" })];
  let timer;
  const show = (changes) => {
    Object.assign(pose, changes);
    clearTimeout(timer);
    if (!state.content.heart || state.tab !== "Whole heart") return;
    const [count, time] = [state.content.heart.points.length, state.content.summary.heart.curves.times_ms[pose.frame]];
    [slider.max, slider.value, play.textContent] = [count - 1, pose.frame, pose.playing ? "Pause" : "Play"];
    planes.setAttribute("aria-pressed", pose.planes);
    fill(caption, time === null ? `Frame ${pose.frame}` : `${number(time)} ms`);
    fill(key, scale().key in state.content.heart.values ? colourBar() : note(`${scale().symbol} has no map in 3D. Choose another measure.`));
    draw(canvas);
    if (pose.playing) timer = setTimeout(() => show({ frame: (pose.frame + 1) % count }), BEAT_MS / count);
  };
  slider.oninput = () => show({ playing: false, frame: slider.valueAsNumber });
  play.onclick = () => show({ playing: !pose.playing });
  planes.onclick = () => show({ planes: !pose.planes });
  canvas.onpointerdown = (event) => canvas.setPointerCapture(event.pointerId);
  canvas.onpointermove = ({ buttons, movementX, movementY }) =>
    buttons && show({ turn: pose.turn + movementX / 100, tilt: Math.max(-1.57, Math.min(1.57, pose.tilt + movementY / 100)) });
  watch(["content"], () => show({ frame: state.content.summary.heart?.end_systolic_frame ?? 0 }));
  watch(["measure", "tab"], () => show({ playing: pose.playing && state.tab === "Whole heart" }));
  const help = note("The mid-wall, with its base on top. Drag to turn it. Grey: tags lost, or not measured.");
  return [canvas, key, el("div", { class: "player" }, play, slider, caption, planes), help];
}
