// Going through a cohort's studies: first those that needed review, then the others.

import { button } from "actions";
import { el, fill } from "dom";
import { ask, complain, send } from "requests";
import { state, watch } from "store";

const { number: here } = state.content;
let { cohort } = state.content;

// A study is saved before it is left, so that the cohort's tables have its edits.
async function go(number) {
  const { error } = state.content.unsaved || state.waiting ? await send({ kind: "save" }) : {};
  if (!error) location.assign(`../${number}/`);
  return !error;
}

const label = ({ name, status, corrected }) => `${name} · ${status}${corrected ? " · corrected" : ""}`;

// The controls, and their buttons by their keys. A lone study has none.
export function studies() {
  if (!cohort) return { keys: {} };
  const { flagged, studies: { length: count } } = cohort;
  const [first, end] = here < flagged ? [0, flagged] : [flagged, count];
  const previous = button("‹ Previous", "Save, and open the previous study (P)", () => go(here - 1));
  const next = button("Next ›", "Save, and open the next study (N)", () => go(here + 1));
  [previous.disabled, next.disabled] = [here === first, here === end - 1];
  const list = el("select", { "aria-label": "Study", onchange: async () => (await go(list.value)) || draw() });
  const place = `${here - first + 1} of ${end - first} ${here < flagged ? "to review" : "that are OK"}`;

  function draw() {
    const options = cohort.studies.map((study, value) => el("option", { value, selected: value === here && "" }, label(study)));
    const part = (name, members) => members.length > 0 && el("optgroup", { label: name }, members);
    fill(list, part("To review", options.slice(0, flagged)), part("OK from the start", options.slice(flagged)));
  }
  draw();
  let { unsaved } = state.content;
  watch(["content"], () => {
    if (unsaved && !state.content.unsaved) ask("../studies").then((answer) => draw(({ cohort } = answer)), complain);
    ({ unsaved } = state.content);
  });
  const controls = el("nav", { class: "studies", "aria-label": "Studies" }, list, el("span", { class: "note" }, place), el("div", { class: "group" }, previous, next));
  return { controls, keys: { n: next, p: previous } };
}
