// Buttons and lists that show, and set, one part of the state.

import { el, fill } from "dom";
import { state, update, watch } from "store";

export function pressable(label, key, isOn, press, title) {
  const button = el("button", { onclick: press, title }, label);
  watch([key], () => button.setAttribute("aria-pressed", isOn()));
  return button;
}

export const toggle = (label, key, title) =>
  pressable(label, key, () => state[key], () => update({ [key]: !state[key] }), title);

export function choice(key, options, choose = (value) => update({ [key]: value })) {
  const buttons = options.map(([value, label]) =>
    pressable(label, key, () => state[key] === value, () => choose(value)),
  );
  return el("div", { class: "group", role: "group", "aria-label": key }, buttons);
}

// `offered` says, by its key, whether a measure can be chosen now.
export function measureChoices(offered = () => true) {
  const buttons = choice("measure", []);
  const button = ({ key, symbol }, measure) => el("button", { hidden: !offered(key), onclick: () => update({ measure }) }, symbol);
  watch(["content", "slice"], () => fill(buttons, state.content.style.measures.map(button)));
  watch(["content", "slice", "measure"], () => {
    [...buttons.children].forEach((each, index) => each.setAttribute("aria-pressed", index === state.measure));
  });
  return [buttons, choice("layer", state.content.style.layers.map((name, index) => [index, name]))];
}

// Space presses the control that has the focus, and lists and text boxes have a use for all keys but Escape.
const isTaken = ({ key, target }) =>
  key !== "Escape" && target.matches(`select, textarea, input:not([type="range"])${key === " " ? ", button, summary" : ""}`);

// `actions` are by key, such as "a", "ArrowUp" or "Control+Shift+z". Command counts as Control.
export function onKeys(actions) {
  document.addEventListener("keydown", (event) => {
    const key = event.key.length === 1 ? event.key.toLowerCase() : event.key;
    const held = event.ctrlKey || event.metaKey ? (event.shiftKey ? "Control+Shift+" : "Control+") : "";
    const action = actions[held + key];
    if (!action || event.altKey || (!held && (state.tab !== "Slices" || isTaken(event)))) return;
    event.preventDefault();
    action();
  });
}
