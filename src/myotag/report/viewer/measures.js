// The study's numbers, as in heart.csv, and why some are missing.

import { cells, el, table } from "dom";
import { estimate } from "estimates";
import { state } from "store";

const NOT_ANALYZED = "It needs motion, which myotag analyze adds.";
const NOT_FITTED = "It comes from the slices alone. myotag analyze fits a heart to them.";
// Where summary.json has what the slices alone give: after segment, and in results of the first release.
const OF_THE_SLICES = {
  edv_ml: ["volumes", "end_diastolic_ml"],
  esv_ml: ["volumes", "end_systolic_ml"],
  ejection_fraction: ["volumes", "ejection_fraction"],
  mass_g: ["volumes", "mass_g"],
  twist_deg: ["twist", "peak_twist_deg"],
  torsion_deg_per_cm: ["twist", "peak_torsion_deg_per_cm"],
};

function estimateOf(key) {
  const [{ summary }, [block, name] = []] = [state.content, OF_THE_SLICES[key]];
  const own = summary.heart?.measures[key] ?? { value: null, reason: block === "volumes" ? summary.volumes_note : NOT_ANALYZED };
  const value = summary[block]?.[name] ?? null;
  return own.value === null && value !== null ? { value, trusted: summary[block].trusted, reason: NOT_FITTED } : own;
}

// Each has its style and its estimate.
export const allMeasures = () => Object.entries(state.content.style.heart).map(([key, style]) => ({ key, ...style, ...estimateOf(key) }));

export const isKnown = ({ value }) => value !== null;

// A line for each reason, with the measures that it concerns.
function byReason(measures, verdict, nameOf) {
  return [...new Set(measures.map(({ reason }) => reason))].map((reason) => {
    const names = measures.filter((each) => each.reason === reason).map(nameOf);
    return el("p", { class: "note why" }, el("b", {}, `${verdict}: ${names.join(", ")}. `), reason);
  });
}

export const explanations = (measures, nameOf = ({ title }) => title) => [
  byReason(measures.filter((each) => isKnown(each) && !each.trusted), "Not trusted", nameOf),
  byReason(measures.filter((each) => !isKnown(each)), "Not available", nameOf),
];

export function measureTable(measures) {
  const rows = measures.filter(isKnown).map((each) =>
    el("tr", { "data-measure": each.key }, cells([each.title, each.rests_on_prior && " *", each.unit && el("span", { class: "note" }, ` ${each.unit}`)], estimate(each, each))),
  );
  return [rows.length > 0 && table([], rows, "figures"), explanations(measures)];
}

export const PRIOR = "* Rests in part on the wall keeping its volume.";
