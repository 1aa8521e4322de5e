// The cohort, and which of its studies are shown, in what order and in what groups.

export const cohort = JSON.parse(document.getElementById("content").textContent);

// A column with more values than this is no set of groups.
const MAX_GROUPS = 12;
const collator = new Intl.Collator("en", { numeric: true });
const isBlank = (cell) => cohort.no_value.includes(cell.toUpperCase());
export const NO_VALUE = "no value";

export const counted = (count) => `${count.toLocaleString("en")} ${count === 1 ? "study" : "studies"}`;

// Linear between ranks, as NumPy and R do.
export function quantile(sorted, share) {
  const place = share * (sorted.length - 1);
  return sorted[Math.floor(place)] + (place % 1) * (sorted[Math.ceil(place)] - sorted[Math.floor(place)]);
}

// A kept column. Its `groups` are its values or, for many numbers, their quarters.
function keptColumn(name, slot) {
  const cells = cohort.studies.map(({ kept }) => kept[slot] ?? "").filter((cell) => !isBlank(cell));
  const [distinct, numeric] = [[...new Set(cells)], cells.every((cell) => Number.isFinite(Number(cell)))];
  const valueOf = ({ kept }) => (isBlank(kept[slot] ?? "") ? null : numeric ? Number(kept[slot]) : kept[slot]);
  let [groups, label] = [[], (cell) => cell];
  if (distinct.length <= (numeric ? Math.min(MAX_GROUPS, Math.max(2, cells.length / 3)) : MAX_GROUPS)) {
    groups = distinct.sort(numeric ? (a, b) => a - b : collator.compare);
  } else if (numeric) {
    const sorted = Float64Array.from(cells, Number).sort();
    const tops = [...new Set([1, 2, 3, 4].map((quarter) => sorted[Math.ceil((quarter * sorted.length) / 4) - 1]))];
    const lows = tops.map((_, at) => sorted.find((value) => !at || value > tops[at - 1]));
    groups = tops.map((top, at) => (lows[at] === top ? `${top}` : `${lows[at]} to ${top}`));
    label = (cell) => groups[tops.findIndex((top) => Number(cell) <= top)];
  }
  const groupOf = ({ kept }) => (isBlank(kept[slot] ?? "") ? NO_VALUE : label(kept[slot]));
  return { name, slot, numeric, valueOf, groupOf, groups: groups.length ? [...groups, NO_VALUE] : [] };
}

export const keptColumns = cohort.kept.map(keptColumn);
export const groupings = keptColumns.filter(({ groups }) => groups.length);

export const measures = cohort.measures
  .map((style, slot) => ({ ...style, slot, valueOf: ({ values }) => values[slot] }))
  .filter(({ valueOf }) => cohort.studies.some((study) => valueOf(study) !== null));

// The views' own means stand in where few studies have a heart to trust, as in a cohort of lone slices.
const usable = (key) => {
  const slot = cohort.measures.findIndex((each) => each.key === key);
  return cohort.studies.filter(({ values, doubted }) => values[slot] !== null && !doubted.includes(slot)).length;
};
const standIns = measures.filter(({ key, stands_for }) => stands_for && usable(key) > 2 * usable(stands_for));
export const headlines = [...standIns, ...measures.filter(({ headline }) => headline)];

export const estimateOf = ({ values, errors, doubted }, { slot }) => ({ value: values[slot], error: errors[slot], trusted: !doubted.includes(slot) });

// It outlives a visit to a study's report.
export const state = {
  search: "",
  status: null,
  corrected: false,
  groups: {},
  by: groupings[0]?.name ?? "",
  extra: "",
  every: false,
  sort: "status",
  descending: false,
  page: 0,
  ...history.state,
};

const texts = cohort.studies.map(({ name, status, kept, reasons }) => [name, status, ...kept, ...reasons].join("\n").toLowerCase());

export function filtered() {
  const words = state.search.toLowerCase().split(/\s+/).filter(Boolean);
  const chosen = groupings.filter(({ name }) => state.groups[name]);
  return cohort.studies.filter(
    (study, at) =>
      (!state.status || study.status === state.status) &&
      (!state.corrected || study.corrected) &&
      chosen.every(({ name, groupOf }) => groupOf(study) === state.groups[name]) &&
      words.every((word) => texts[at].includes(word)),
  );
}

// Studies with no value come last, whichever the direction.
export function sorted(studies, valueOf) {
  const order = (a, b) => (typeof a === "string" ? collator.compare(a, b) : a - b) * (state.descending ? -1 : 1);
  const pairs = studies.map((study) => [valueOf(study), study]);
  return pairs.sort(([a], [b]) => (a === null || b === null ? (a === null) - (b === null) : order(a, b))).map(([, study]) => study);
}
