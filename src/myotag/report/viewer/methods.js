// Definitions and provenance.

import { card, cells, el, facts, fill, number, table } from "dom";
import { sliceName } from "status";
import { allSlices, state, watchTab } from "store";

function provenance({ product_version, model_hash, options }) {
  const given = Object.entries(options).filter(([name, value]) => value !== null && !(name === "masks" && !value));
  const reviewed = allSlices().filter((each) => each.review).map(sliceName);
  return facts([
    ["myotag", product_version],
    ...given.map(([name, value]) => [name.replaceAll("_", " "), String(value)]),
    ["model hash", el("code", {}, model_hash)],
    ["reviewed by a person", reviewed.length ? reviewed.join(", ") : "no slice"],
    ["use", "Research only. Not a medical device."],
  ]);
}

function acquisition(slice) {
  const { tag_spacing_mm: spacing, tag_angles_deg: angles, reference_frame: frame, reference_time_ms: time } = slice;
  const tags = spacing === null ? "none" : `${spacing} mm at ${angles.map((each) => `${each}°`).join(", ")}`;
  const reference = time === null ? frame : `${frame} (${number(time)} ms)`;
  return el("tr", {}, cells(sliceName(slice), slice.series_number ?? "–", slice.frames, reference, tags, slice.insertion_source ?? "–"));
}

function definition([name, { definition, unit, sign, reference }]) {
  const more = [sign !== "none" && `Sign: ${sign}.`, reference && reference !== "none" && `Measured from ${reference}.`];
  const text = [`${definition}. `, el("span", { class: "note" }, more.filter(Boolean).join(" "))];
  return el("tr", {}, cells(el("code", {}, name), text, unit));
}

// Two lists of cards: what is the study's own, and what holds for all. `wanted` picks definitions by name.
export function methodCards(wanted = () => true) {
  const { summary } = state.content;
  const rows = (all) => Object.entries(all).filter(([name]) => wanted(name)).map(definition);
  const definitions = (title, all) => all && card(title, table(["Name", "Meaning", "Unit"], rows(all), "long glossary"));
  const columns = ["", "Series", "Frames", "Reference", "Tags", "Insertion from"];
  return [
    [card("Provenance", provenance(summary)), card("Views", table(columns, allSlices().map(acquisition), "long acquisition"))],
    [definitions("The heart's measures", summary.heart_definitions), definitions("In each view's plane", summary.definitions)],
  ];
}

export function methods() {
  const cards = el("div", { class: "methods" });
  watchTab("Methods", [], () => fill(cards, methodCards().map((column) => el("div", { class: "column" }, column))));
  return cards;
}
