// Definitions and provenance.

import { card, cells, el, facts, fill, number, table } from "dom";
import { sliceName } from "status";
import { allSlices, state, watch } from "store";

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
  const tags = spacing === null ? "none" : `${number(spacing, 1)} mm at ${angles.map((each) => `${number(each)}°`).join(", ")}`;
  const reference = time === null ? frame : `${frame} (${number(time)} ms)`;
  return el("tr", {}, cells(sliceName(slice), slice.series_number ?? "–", slice.frames, reference, tags, slice.insertion_source ?? "–"));
}

function definition([name, { definition, unit, sign, reference }]) {
  const more = [sign !== "none" && `Sign: ${sign}.`, reference && reference !== "none" && `Measured from ${reference}.`];
  const text = [`${definition}. `, el("span", { class: "note" }, more.filter(Boolean).join(" "))];
  return el("tr", {}, cells(el("code", {}, name), text, unit));
}

const definitions = (title, all) => all && card(title, table(["Name", "Meaning", "Unit"], Object.entries(all).map(definition)));

export function methods() {
  const cards = el("div", { class: "methods cards" });
  watch(["content"], () => {
    const { summary } = state.content;
    const columns = ["", "Series", "Frames", "Reference", "Tags", "Insertion from"];
    fill(
      cards,
      el("div", { class: "column" }, card("Provenance", provenance(summary)), card("Slices", table(columns, allSlices().map(acquisition)))),
      el("div", { class: "column" }, definitions("Definitions", summary.definitions), definitions("The fitted heart", summary.heart_definitions)),
    );
  });
  return cards;
}
