// The whole heart: bullseye, twist, volumes and every slice's main values.

import { bullseye } from "bullseye";
import { chart } from "chart";
import { choice, measureChoices } from "controls";
import { card, cells, el, fill, note, number, table } from "dom";
import { chip, sliceName, valueOf } from "status";
import { allSlices, scale, showSlice, sliceAt, state, watch } from "store";

const SUMMARIES = { end_systolic: "End-systolic", peak: "Peak" };
const SIZE = [400, 165];

const figures = (items) =>
  el("div", { class: "figures" }, items.map(([name, value, unit]) => el("div", {}, el("small", {}, name), el("b", {}, value), ` ${unit}`)));

// A result of the whole stack is marked while any slice that it counts needs review.
function standing(counted) {
  const flagged = counted.filter((each) => each.status === "review").map((each) => each.slice);
  const sound = flagged.length === 0;
  return {
    sound,
    shown: (value, digits = 0) => valueOf({ status: sound ? "ok" : "review" }, value, digits),
    warning: !sound && el("p", { class: "reasons review" }, `This counts slices that need review: ${flagged.join(", ")}.`),
  };
}

function twist() {
  const { twist: curve, summary, analyzed } = state.content;
  if (!analyzed) return note("Twist needs motion, which myotag analyze adds.");
  if (!curve) return note("Twist needs slices far enough apart to be basal and apical, with sound contours, tracked through systole, in a known view.");
  const { basal_slice, apical_slice, distance_mm, peak_twist_deg, end_systolic_twist_deg, peak_torsion_deg_per_cm } = summary.twist;
  const { times, systole } = sliceAt(basal_slice);
  const { sound, shown, warning } = standing([sliceAt(basal_slice), sliceAt(apical_slice)]);
  const series = { values: curve.values, trusted: curve.trusted.map((each) => each && sound), colour: "#111", bold: true };
  const apart = distance_mm === null ? "" : `, ${number(distance_mm)} mm apart`;
  return [
    figures([
      ["Peak", shown(peak_twist_deg, 1), "°"],
      ["End-systolic", shown(end_systolic_twist_deg, 1), "°"],
      ["Peak torsion", shown(peak_torsion_deg_per_cm, 1), "°/cm"],
    ]),
    chart([series], { times, systole, label: "Twist (degrees)", size: SIZE }).figure,
    note(`Slice ${apical_slice} against slice ${basal_slice}${apart}.`),
    warning,
  ];
}

function volumes() {
  const { cavity_ml: values, summary } = state.content;
  if (!values) return note(summary.volumes_note);
  const { end_diastolic_ml, end_systolic_ml, ejection_fraction, mass_g, end_systolic_frame: systole } = summary.volumes;
  const counted = allSlices().filter((each) => each.closed && each.contours.length);
  const { sound, shown, warning } = standing(counted);
  const { times } = counted[Math.floor((counted.length - 1) / 2)];
  const series = { values, colour: "#111", bold: true, trusted: values.map(() => sound) };
  // Two figures or more, for a mouse too.
  const digits = Math.max(0, 1 - Math.floor(Math.log10(end_diastolic_ml)));
  return [
    figures([
      ["EDV", shown(end_diastolic_ml, digits), "ml"],
      ["ESV", shown(end_systolic_ml, digits), "ml"],
      ["EF", shown(100 * ejection_fraction), "%"],
      ["Mass", shown(mass_g, digits), "g"],
    ]),
    chart([series], { times, systole, label: "Cavity volume (ml)", size: SIZE }).figure,
    warning,
  ];
}

function slices() {
  const rows = allSlices().map((slice) => {
    const values = Object.keys(SUMMARIES).map((name) => slice.strain?.[name][state.measure][0][state.layer]);
    const link = el("button", { class: "link", onclick: () => showSlice(slice.index) }, sliceName(slice));
    return el("tr", {}, cells(link, chip(slice), slice.level ?? slice.view ?? "", ...values.map((each) => valueOf(slice, each, scale().digits))));
  });
  return table(["", "Status", "Level", ...Object.values(SUMMARIES)], rows, "numbers stack");
}

export function heart() {
  const cards = el("div", { class: "cards" });
  watch(["content", "measure", "layer", "summary"], () => {
    const what = `${scale().symbol}, ${state.content.style.layers[state.layer]} layer`;
    fill(
      cards,
      card(`${SUMMARIES[state.summary]} ${what}`, bullseye()),
      card(`Global ${what}, by slice`, slices()),
      el("div", { class: "column" }, card("Twist", twist()), card("Volumes", volumes())),
    );
  });
  const choices = el("div", { class: "choices" }, measureChoices(), choice("summary", Object.entries(SUMMARIES)));
  return el("div", { class: "heart" }, choices, cards);
}
