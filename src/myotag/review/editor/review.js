// The review page: the viewer, with buttons and keys that edit.

import { onKeys, pressable } from "controls";
import { el, fill } from "dom";
import { addHandles } from "handles";
import { edit, send } from "requests";
import { canvas } from "stage";
import { showSlice, sliceAt, state, update, watch } from "store";
import { mount } from "viewer";

const PROMPTS = {
  center: "Click the centre of the left ventricle's cavity. Esc cancels.",
  insertion: "Click where the right ventricle meets the anterior wall. Esc cancels.",
};

const button = (label, title, onclick) => el("button", { title, onclick }, label);
const travel = (way) => () => send(way, {}, (index) => index !== null && index !== state.slice && showSlice(index));
const judge = (verdict) => () => edit("verdict", { verdict: sliceAt().review?.[verdict] ? null : verdict });

function tool(name, label, title, changes = () => ({})) {
  const arm = () => update(state.tool === name ? { tool: null } : { tool: name, playing: false, ...changes() });
  return pressable(label, "tool", () => state.tool === name, arm, title);
}

const undo = button("Undo", "Ctrl+Z", travel("undo"));
const redo = button("Redo", "Ctrl+Shift+Z", travel("redo"));
const save = button("Save", "Measure again and rewrite the outputs (Ctrl+S)", () => send("save"));
const accept = button("Accept", "These contours and this strain can be used (A)", judge("accepted"));
const exclude = button("Exclude", "Leave this slice out of every result (X)", judge("excluded"));
const reset = button("Reset", "Back to the automatic result", () => edit("reset"));
const center = tool("center", "Set centre", "Outline the ventricle afresh around a click (V)");
const insertion = tool("insertion", "RV insertion", "Place the anterior insertion point (I)", () => ({
  frame: sliceAt().reference_frame,
}));
const progress = el("span", { id: "progress", class: "note", role: "status" });
const pinned = el("p", { class: "note pins" });
const banner = el("div", { class: "banner", role: "alert" });
save.classList.add("primary");

mount({
  title: state.content.name,
  tools: el("div", { class: "tools" }, progress, el("div", { class: "group" }, undo, redo), save),
  actions: el(
    "div",
    { class: "actions" },
    el("div", { class: "group" }, accept, exclude),
    el("div", { class: "group" }, center, insertion),
    reset,
    pinned,
  ),
});
canvas.after(banner);
addHandles();

watch(["content", "waiting"], () => {
  const { can_undo, can_redo, unsaved } = state.content;
  [undo.disabled, redo.disabled, save.disabled] = [can_undo, can_redo, unsaved].map((can) => !can && !state.waiting);
  const resting = unsaved ? "Edits kept. Save updates the outputs." : "Outputs are up to date";
  fill(progress, state.waiting ? "Working…" : resting);
  document.body.classList.toggle("waiting", state.waiting > 0);
});
watch(["content", "slice"], () => {
  const { review, contours, pins } = sliceAt();
  accept.setAttribute("aria-pressed", Boolean(review?.accepted));
  exclude.setAttribute("aria-pressed", Boolean(review?.excluded));
  reset.disabled = !review;
  insertion.disabled = !state.content.analyzed || !contours.length || !sliceAt().closed;
  const frames = [...new Set(pins.map((pin) => pin.frame))].sort((a, b) => a - b);
  const links = frames.map((frame) => el("button", { class: "link", onclick: () => update({ playing: false, frame }) }, frame));
  if (review?.excluded) fill(pinned, "Press Exclude again to bring the slice back.");
  else if (!contours.length) fill(pinned, "If the ventricle was missed, use Set centre.");
  else fill(pinned, pins.length ? ["Pins in frames", links] : "Drag a point to pin it. The rest, and the other frames, follow.");
});
watch(["slice"], () => update({ tool: null, problem: null }));
watch(["frame"], () => state.tool === "insertion" && state.frame !== sliceAt().reference_frame && update({ tool: null }));
watch(["tool", "problem"], () => {
  fill(banner, PROMPTS[state.tool] ?? state.problem);
  banner.classList.toggle("problem", !state.tool);
  if (state.problem) update({ tab: "Slices" });
});

const keys = { a: accept, x: exclude, v: center, i: insertion, "Control+z": undo, "Control+Shift+z": redo, "Control+y": redo, "Control+s": save };
onKeys({
  ...Object.fromEntries(Object.entries(keys).map(([key, target]) => [key, () => target.click()])),
  Escape: () => update({ tool: null, problem: null }),
});
