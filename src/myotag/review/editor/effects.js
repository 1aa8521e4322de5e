// The headline numbers without edits, before the last one, and now.

import { el, fill } from "dom";
import { estimate, plain } from "estimates";
import { sliceName, summarised } from "status";
import { sliceAt, state, watch } from "store";

const HEADLINES = { gcs: "GCS", gls: "GLS", grs: "GRS", ejection_fraction: "EF", edv_ml: "EDV", esv_ml: "ESV", mass_g: "Mass", twist_deg: "Twist" };

function peakOf(summary) {
  const view = [...summary.slices, ...summary.long_axis][state.slice];
  return summarised(view, "long_axis" in view ? "peak_ell" : "peak_ecc");
}

// A column has an estimate for each summary.
function column(name, title, estimates, style) {
  const values = estimates.map((each) => each?.value ?? null);
  if (values.every((value) => value === null)) return null;
  const [automatic, before, now] = values.map((value) => plain(value, style));
  return [
    el("th", {}, title, style.unit && ` ${style.unit}`),
    el("td", { "data-automatic": name }, automatic),
    el("td", { "data-before": name }, before),
    el("td", { "data-now": name, class: now !== before && "changed" }, estimate(estimates[2] ?? {}, style)),
  ];
}

export function effects() {
  const strip = el("table", { class: "effects", "aria-label": "What the edits did" });
  let [before, now] = [state.content.summary, state.content.summary];
  watch(["content"], () => {
    // A save, or an edit that was refused, changes nothing.
    if (JSON.stringify(state.content.summary) !== JSON.stringify(now)) [before, now] = [now, state.content.summary];
  });
  watch(["content", "slice"], () => {
    const summaries = [state.content.automatic, before, now];
    const own = `${sliceName(sliceAt())}, peak ${sliceAt().long_axis === undefined ? "Ecc" : "Ell"}`;
    const columns = [
      [el("th"), ...["Automatic", "Before the last edit", "Now, with 95% interval"].map((name) => el("th", {}, name))],
      column("view", own, summaries.map(peakOf), { digits: 3 }),
      ...Object.entries(HEADLINES).map(([name, title]) =>
        column(name, title, summaries.map(({ heart }) => heart?.measures[name]), state.content.style.heart[name]),
      ),
    ].filter(Boolean);
    fill(strip, columns[0].map((_, line) => el("tr", {}, columns.map((cells) => cells[line]))));
    strip.hidden = !state.content.analyzed;
  });
  return el("aside", { class: "strip" }, strip);
}
