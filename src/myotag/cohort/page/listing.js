// The table of studies. A study's reasons run under its row, so nothing beside them can push them out of sight.

import { el } from "dom";
import { estimate } from "estimates";
import { cohort, estimateOf, headlines, keptColumns, measures, sorted, state } from "selection";

const LABELS = { review: "⚠ Review", failed: "Failed", "no-ventricle": "No ventricle", ok: "OK", skipped: "Skipped" };

export const statusLabel = (status) => LABELS[status];

function columns() {
  const chosen = [...headlines, ...measures.filter((each) => each.key === state.extra && !headlines.includes(each))];
  return [
    { key: "study", label: "Study", kind: "name", valueOf: ({ name }) => name, show: ({ name, link }) => (link ? el("a", { href: link }, name) : name) },
    {
      key: "status",
      label: "Status",
      valueOf: ({ status }) => cohort.statuses.indexOf(status),
      show: ({ status, corrected }) => [
        el("span", { class: `chip ${status}` }, LABELS[status]),
        corrected && [" ", el("span", { class: "chip corrected", title: "A person corrected this study" }, "✎ Corrected")],
      ],
    },
    ...keptColumns.map(({ name, slot, numeric, valueOf }) => ({ key: `kept ${name}`, label: name, kind: numeric ? "number" : "own", valueOf, show: ({ kept }) => kept[slot] })),
    ...chosen.map((measure) => ({
      ...measure,
      label: `${measure.symbol}${measure.unit && ` (${measure.unit})`}`,
      kind: "number",
      show: (study) => study.link && estimate(estimateOf(study, measure), measure),
    })),
  ];
}

export const inOrder = (studies) => sorted(studies, (columns().find(({ key }) => key === state.sort) ?? columns()[1]).valueOf);

// `onSort` gets a column's key.
export function listing(studies, onSort) {
  const shown = columns();
  const heading = ({ key, label, kind, title }) =>
    el(
      "th",
      { class: kind, title, "data-column": key, "aria-sort": key === state.sort && (state.descending ? "descending" : "ascending") },
      el("button", { class: "link", onclick: () => onSort(key) }, label),
    );
  const why = ({ reasons, status }) => el("ul", { class: `reasons ${status}` }, reasons.map((reason) => el("li", {}, reason)));
  const entry = (study) =>
    el(
      "tbody",
      {},
      el("tr", {}, shown.map(({ kind, show }) => el("td", { class: kind }, show(study)))),
      study.reasons.length > 0 && el("tr", {}, el("td", { colspan: shown.length }, why(study))),
    );
  return el("table", { class: "studies long" }, el("thead", {}, el("tr", {}, shown.map(heading))), studies.map(entry));
}
