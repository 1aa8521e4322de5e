// What can be done to the view on the stage.

import { pressable, toggle } from "controls";
import { otherViews } from "crossings";
import { el, fill } from "dom";
import { editableAt } from "handles";
import { edit } from "requests";
import { segmentNumber } from "scene";
import { sliceAt, state, update, watch } from "store";

const FRAME_NAMES = { reference_frame: "Reference", end_systolic_frame: "End-systole" };

export const button = (label, title, onclick) => el("button", { title, onclick }, label);
const row = (name, ...children) => [el("span", { class: "note" }, name), el("div", {}, children)];
const group = (...children) => el("div", { class: "group" }, children);
const setPressed = (target, on) => target.setAttribute("aria-pressed", Boolean(on));

function tool(name, label, title, changes = () => ({})) {
  const arm = () => update(state.tool === name ? { tool: null } : { tool: name, playing: false, ...changes() });
  return pressable(label, "tool", () => state.tool === name, arm, title);
}

function dragGrid() {
  const { reference_frame: reference, systole } = sliceAt();
  update({ grid: true, playing: false, frame: state.frame === reference ? systole : state.frame });
}

// Pressed again on the frame that it set, it leaves the choice to the analysis.
function frameButton(kind, title, everywhere) {
  const isSet = () => sliceAt().review?.[kind] === state.frame;
  const target = button(FRAME_NAMES[kind], title, () => edit(kind, { frame: isSet() ? null : state.frame, everywhere: everywhere.checked }));
  watch(["content", "slice", "frame"], () => setPressed(target, isSet()));
  return target;
}

function levelChoice() {
  const options = ["", "basal", "mid", "apical"].map((value) => el("option", { value }, value || "Level: as found"));
  const choose = () => {
    edit("level", { level: list.value || null });
    list.blur();
  };
  const list = el("select", { "aria-label": "Level", title: "This slice's level", onchange: choose }, options);
  watch(["content", "slice"], () => (list.value = sliceAt().review?.level ?? ""));
  return list;
}

function segmentButtons() {
  const buttons = el("div", { class: "group segments" });
  watch(["content", "slice"], () => {
    const { strain } = sliceAt();
    const one = ({ stretch, bad }, index) => {
      const title = `Mark ${strain.segments[index + 1]} as bad, or take that back`;
      return el("button", { title, "aria-pressed": String(bad), onclick: () => edit("segment", { stretch }) }, segmentNumber(strain, index + 1));
    };
    fill(buttons, strain ? editableAt().segments.map(one) : el("button", { disabled: "" }, "No segments"));
  });
  return buttons;
}

function hint() {
  const [{ review, status, contours, pins, wall, reference_frame: reference }, { nodes }] = [sliceAt(), editableAt()];
  if (review?.excluded) return "Press Exclude again to bring this view back, with its edits.";
  if (!contours.length) return "If the ventricle was missed, use Set centre.";
  if (review?.accepted && status === "review") return "Accepting has not cleared the doubt below. Correct it, drop the strain, or exclude the view.";
  const tracking = state.grid && wall && nodes;
  const frames = [...new Set(tracking ? nodes.held.map(([, frame]) => frame) : pins.map((pin) => pin.frame))].sort((a, b) => a - b);
  const links = frames.map((frame) => el("button", { class: "link", onclick: () => update({ playing: false, frame }) }, frame));
  if (links.length) return ["Right-click a ringed point to release it. Frames with your drags:", links];
  if (!tracking) return "Drag a point on to its border. The rest, and the other frames, follow.";
  if (state.frame === reference) return "The nodes start on the tags' dark crossings. Step on with → until one leaves its tag.";
  return "Drag a node back on to its tag. The rest, and the other frames, follow.";
}

// The panel, and its buttons by their keys.
export function actions() {
  update({ crossings: true, tool: null });
  const everywhere = el("input", { type: "checkbox", checked: "", onchange: () => everywhere.blur() });
  const [contours, grid] = [
    pressable("Contours", "grid", () => !state.grid, () => update({ grid: false, contours: true }), "Drag the contours' points"),
    pressable("Tracking", "grid", () => state.grid, dragGrid, "Drag the tracked grid's nodes (T)"),
  ];
  const center = tool("center", "Set centre", "Outline the ventricle afresh around a click (V)");
  const insertion = tool("insertion", "RV insertion", "Place the anterior insertion point (I)", () => ({ frame: sliceAt().reference_frame }));
  const others = toggle("× Other views", "crossings", "Show where the other views' contours cross this one (O)");
  const reference = frameButton("reference_frame", "Count strain from this frame (R)", everywhere);
  const systole = frameButton("end_systolic_frame", "Take end-systolic values in this frame (E)", everywhere);
  const accept = button("Accept", "These contours and this strain can be used (A)", () => edit("accept", { seen: sliceAt().reason_codes }));
  const drop = button("Drop strain", "Leave out this view's strain, and keep its contours (D)", () => edit("drop"));
  const exclude = button("Exclude", "Leave this view out of every result (X)", () => edit("exclude"));
  const reset = button("Reset", "Back to this view's automatic result", () => edit("reset"));
  const [level, advice, scope] = [levelChoice(), el("p", { class: "note advice" }), el("label", { class: "note" }, everywhere, "all views")];

  watch(["content", "slice", "grid"], () => {
    const [{ review, contours: walls, closed, strain, wall, tag_spacing_mm: tags }, { analyzed, slices }] = [sliceAt(), state.content];
    const [outlined, measured] = [walls.length > 0, walls.length > 0 && analyzed];
    [[accept, "accepted"], [drop, "strain_dropped"], [exclude, "excluded"]].forEach(([target, key]) => setPressed(target, review?.[key]));
    const enabled = new Map([
      [contours, outlined],
      [grid, wall],
      [center, !review?.excluded],
      [insertion, measured && closed],
      [level, measured && closed],
      [reference, measured && tags],
      [systole, measured],
      [accept, outlined || review?.accepted],
      [drop, strain || (outlined && review?.strain_dropped)],
      [exclude, outlined || review?.excluded],
      [reset, review],
    ]);
    for (const [target, can] of enabled) target.disabled = !can;
    [others.hidden, scope.hidden] = [state.grid || !otherViews().length, slices.length === 1];
  });
  watch(["content", "solved", "slice", "grid", "frame"], () => fill(advice, hint()));
  watch(["slice"], () => update({ tool: null }));
  watch(["frame"], () => state.tool === "insertion" && state.frame !== sliceAt().reference_frame && update({ tool: null }));

  const panel = el(
    "div",
    { class: "actions" },
    row("Correct", group(contours, grid), center, others),
    advice,
    row("This frame is", group(reference, systole), scope),
    row("Segments", insertion, level),
    row("Bad segment", segmentButtons()),
    row("This view", group(accept, drop, exclude), reset),
  );
  return { panel, keys: { t: grid, v: center, i: insertion, o: others, r: reference, e: systole, a: accept, d: drop, x: exclude } };
}
