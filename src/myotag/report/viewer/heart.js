// The whole heart: its numbers, the model in 3D, the bullseye, twist, volumes and every view's main values.

import { bullseye } from "bullseye";
import { chart } from "chart";
import { choice, measureChoices } from "controls";
import { card, cells, el, fill, note, number, table } from "dom";
import { solid } from "solid";
import { chip, sliceName, valueOf } from "status";
import { allSlices, scale, showSlice, state, watch } from "store";

const SUMMARIES = { end_systolic: "End-systolic", peak: "Peak" };
const SIZE = [400, 165];

const figures = (items) =>
  el("div", { class: "figures" }, items.map(([name, value, unit]) => el("div", {}, el("small", {}, name), el("b", {}, value), ` ${unit}`)));

const marked = (trusted, value, digits = 0) => valueOf({ status: trusted ? "ok" : "review" }, value, digits);

// Two figures or more, for a mouse too.
const digitsOf = (value) => Math.max(0, 1 - Math.floor(Math.log10(value)));

function standing({ trusted, slices_to_review: flagged }) {
  const why = flagged.length ? `This counts slices that need review: ${flagged.join(", ")}.` : "This is too uncertain to trust.";
  // The heart trusts each of its measures on its own.
  const own = (name) => state.content.summary.heart?.measures[name];
  const shown = (name, value, digits) => marked(typeof own(name)?.value === "number" ? own(name).trusted : trusted, value, digits);
  return { shown, warning: !trusted && el("p", { class: "reasons review" }, why) };
}

function headlines() {
  const { summary, style } = state.content;
  if (!summary.heart) return note("A model of the heart needs motion, which myotag analyze adds.");
  const { status, reasons, measures } = summary.heart;
  if (status === "not-fitted") return note(reasons.join(" "));
  const rows = Object.entries(measures).map(([name, { value, error, trusted, reason }]) => {
    const { title, unit, digits: usual, rests_on_prior } = style.heart[name];
    const digits = value && ["ml", "g"].includes(unit) ? digitsOf(value) : usual;
    const label = [title, rests_on_prior && " *", !["fraction", "0 to 1"].includes(unit) && el("span", { class: "note" }, ` ${unit}`)];
    const why = reason && !reasons.includes(reason) && note(reason);
    const interval = error !== null && `± ${number(error, digits)}`;
    return el("tr", { "data-measure": name }, cells([label, why], marked(trusted, value, digits), interval));
  });
  return [
    reasons.map((reason) => el("p", { class: "reasons review" }, reason)),
    table(["", "Value", "95%"], rows, "numbers"),
    note("In brackets: not trusted. * Rests in part on the wall keeping its volume."),
  ];
}

function twist() {
  const { twist: curve, summary, analyzed } = state.content;
  if (!analyzed) return note("Twist needs motion, which myotag analyze adds.");
  if (!curve) return note("Twist needs slices far enough apart to be basal and apical, with sound contours, tracked through systole, in a known view.");
  const { basal_slice, apical_slice, distance_mm, peak_twist_deg, end_systolic_twist_deg, peak_torsion_deg_per_cm, trusted } = summary.twist;
  const { shown, warning } = standing(summary.twist);
  const series = { values: curve.values, trusted: curve.trusted.map((each) => each && trusted), colour: "#111", bold: true };
  const apart = distance_mm === null ? "" : `, ${number(distance_mm, digitsOf(distance_mm))} mm apart`;
  const ends = !summary.heart.curves?.twist_deg.some((each) => each !== null) ? `Slice ${apical_slice} against slice ${basal_slice}` : "The apical third against the basal";
  return [
    figures([
      ["Peak", shown("twist_deg", peak_twist_deg, 1), "°"],
      ["End-systolic", shown("twist_deg", end_systolic_twist_deg, 1), "°"],
      ["Peak torsion", shown("torsion_deg_per_cm", peak_torsion_deg_per_cm, 1), "°/cm"],
    ]),
    chart([series], { ...curve, label: "Twist (degrees)", size: SIZE }).figure,
    note(`${ends}${apart}.`),
    warning,
  ];
}

function volumes() {
  const { cavity: curve, summary } = state.content;
  if (!curve) return note(summary.volumes_note);
  const { end_diastolic_ml, end_systolic_ml, ejection_fraction, mass_g, end_systolic_frame: systole, trusted } = summary.volumes;
  const { shown, warning } = standing(summary.volumes);
  const amount = (name, value) => shown(name, value, digitsOf(value));
  const series = { values: curve.values, colour: "#111", bold: true, trusted: curve.values.map(() => trusted) };
  return [
    figures([
      ["EDV", amount("edv_ml", end_diastolic_ml), "ml"],
      ["ESV", amount("esv_ml", end_systolic_ml), "ml"],
      ["EF", shown("ejection_fraction", 100 * ejection_fraction), "%"],
      ["Mass", amount("mass_g", mass_g), "g"],
    ]),
    chart([series], { times: curve.times, systole, label: "Cavity volume (ml)", size: SIZE }).figure,
    warning,
  ];
}

function views() {
  const rows = allSlices().map((slice) => {
    const values = Object.keys(SUMMARIES).map((name) => slice.strain?.[name][state.measure][0][state.layer]);
    const link = el("button", { class: "link", onclick: () => showSlice(slice.index) }, sliceName(slice));
    return el("tr", {}, cells(link, chip(slice), slice.level ?? slice.view ?? "", ...values.map((each) => valueOf(slice, each, scale().digits))));
  });
  return table(["", "Status", "Level", ...Object.values(SUMMARIES)], rows, "numbers stack");
}

export function heart() {
  const [cards, model] = [el("div", { class: "cards" }), card("The beating heart", solid())];
  watch(["content", "measure", "layer", "summary"], () => {
    const what = `${scale().symbol}, ${state.content.style.layers[state.layer]} layer`;
    fill(
      cards,
      card("The heart", headlines()),
      state.content.heart && model,
      card(`${SUMMARIES[state.summary]} ${what}`, bullseye()),
      card("Twist", twist()),
      card("Volumes", volumes()),
      card(`Global ${what}, in each view's plane`, views()),
    );
  });
  const choices = el("div", { class: "choices" }, measureChoices(), choice("summary", Object.entries(SUMMARIES)));
  return el("div", { class: "heart" }, choices, cards);
}
