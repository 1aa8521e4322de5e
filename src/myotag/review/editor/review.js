// The review page: the viewer, with buttons and keys that edit.

import { actions, button } from "actions";
import { onKeys } from "controls";
import { addCrossings } from "crossings";
import { el, fill } from "dom";
import { effects } from "effects";
import { addHandles } from "handles";
import { keepCurrent, send, unansweredCount } from "requests";
import { canvas } from "stage";
import { showSlice, sliceAt, state, update, watch } from "store";
import { studies } from "studies";
import { mount } from "viewer";

function instruction() {
  const { review } = sliceAt();
  const replaces = review?.corrected || review?.tracking_corrected ? " It replaces your drags on this view." : "";
  if (state.tool === "center") return `Click the centre of the left ventricle's cavity.${replaces} Esc cancels.`;
  return state.tool && "Click where the right ventricle meets the anterior wall. Esc cancels.";
}

function standing() {
  const count = unansweredCount();
  if (state.offline) return count ? `Not connected. Edits not kept yet: ${count}` : "Not connected to myotag review";
  if (state.waiting) return "Working…";
  if (state.refused) return state.refused.kind === "save" ? "Not saved" : "The last edit was not made";
  return state.content.unsaved ? "Edits kept. Save updates the outputs." : "Outputs are up to date";
}

const travel = (kind) => () => send({ kind }).then(({ slice }) => slice !== undefined && slice !== state.slice && showSlice(slice));
const undo = button("Undo", "Take back this tab's last edit (Ctrl+Z)", travel("undo"));
const redo = button("Redo", "Ctrl+Shift+Z", travel("redo"));
const save = button("Save", "Rewrite the outputs (Ctrl+S)", () => send({ kind: "save" }));
const keep = button("Move that aside and save", "It is kept, in a new folder beside the outputs", () => send({ kind: "save", keep: true }));
const dismiss = () => update({ tool: null, problem: null, notice: null });
const progress = el("span", { id: "progress", class: "note", role: "status" });
const banner = el("div", { class: "banner", role: "alert" });
const [slice, cohort] = [actions(), studies()];

mount({
  title: state.content.name,
  tools: el("div", { class: "tools" }, progress, el("div", { class: "group" }, undo, redo), save),
  actions: slice.panel,
});
const strip = effects();
if (cohort.controls) strip.append(cohort.controls);
document.querySelector("main").after(strip);
canvas.after(banner);
addCrossings();
addHandles();
keepCurrent();

watch(["content", "waiting", "refused", "offline"], () => {
  const { can_undo, can_redo, unsaved } = state.content;
  [undo.disabled, redo.disabled] = [can_undo, can_redo].map((can) => !can && !state.waiting);
  save.classList.toggle("primary", unsaved);
  fill(progress, standing());
  progress.classList.toggle("wrong", state.offline || Boolean(state.refused));
  document.body.classList.toggle("waiting", state.waiting > 0);
});
watch(["tool", "problem", "notice"], () => {
  const told = !state.tool && (state.problem ?? state.notice);
  fill(banner, instruction(), told && [el("span", {}, told), state.problem && state.refused?.can_keep && keep, button("×", "Close (Esc)", dismiss)]);
  banner.classList.toggle("problem", Boolean(told && state.problem));
  if (state.problem) update({ tab: "Slices" });
});

const keys = { ...slice.keys, ...cohort.keys, "Control+z": undo, "Control+Shift+z": redo, "Control+y": redo, "Control+s": save };
onKeys({ ...Object.fromEntries(Object.entries(keys).map(([key, target]) => [key, () => target.click()])), Escape: dismiss });
