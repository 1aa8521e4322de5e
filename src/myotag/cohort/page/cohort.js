// The cohort's page: filters, the spread of each measure, and the studies.

import { el, fill, note } from "dom";
import { MARKS } from "estimates";
import { invitation } from "invitation";
import { inOrder, listing, statusLabel } from "listing";
import { paper } from "paper";
import { cohort, counted, filtered, groupings, headlines, measures, state } from "selection";
import { spread } from "spread";

const ROWS_A_PAGE = 100;
const PLOTS_ACROSS_PAPER = 3;
const PURPOSE = "To check and correct the studies that need it";
const KEY = "Box: quartiles and median of the trusted values. Orange: beyond 1.5 times the box's length. Hollow: not trusted.";

const total = cohort.studies.filter(({ status }) => status !== "skipped").length;
const [plots, table, pager] = [el("div", { class: "plots" }), el("div", { class: "card scrolls" }), el("span", { class: "note", role: "status" })];
// Ejection fraction stands for the two volumes, so that the first plots take one line.
const usualPlots = headlines.filter(({ unit }) => unit !== "ml");
const pressed = new Map();
let studies;

function distributions() {
  const by = groupings.find(({ name }) => name === state.by);
  const members = new Map((by?.groups ?? [""]).map((label) => [label, []]));
  for (const study of studies) members.get(by?.groupOf(study) ?? "").push(study);
  const groups = [...members].map(([label, within]) => ({ label, studies: within }));
  return (state.every ? measures : [...new Set([...usualPlots, ...measures.filter(({ key }) => key === state.extra)])]).map((each) => spread(each, groups));
}

function showRows() {
  const [first, focused] = [state.page * ROWS_A_PAGE, document.activeElement.closest("th")?.dataset.column];
  const rows = inOrder(studies).slice(first, first + ROWS_A_PAGE);
  fill(table, listing(rows, (sort) => turn({ sort, descending: sort === state.sort && !state.descending, page: 0 })), !rows.length && note("No study matches."));
  [...table.querySelectorAll("th")].find(({ dataset }) => dataset.column === focused)?.firstChild.focus();
  const count = studies.filter(({ status }) => status !== "skipped").length;
  fill(pager, studies.length > ROWS_A_PAGE ? `Rows ${first + 1} to ${first + rows.length} of ${studies.length.toLocaleString("en")}` : counted(count));
  earlier.hidden = later.hidden = studies.length <= ROWS_A_PAGE;
  [earlier.disabled, later.disabled] = [!first, first + ROWS_A_PAGE >= studies.length];
}

// For what changes only the table.
function turn(changes) {
  history.replaceState(Object.assign(state, changes), "");
  showRows();
}

function choose(changes) {
  Object.assign(state, changes);
  studies = filtered();
  for (const [button, isOn] of pressed) button.setAttribute("aria-pressed", isOn());
  fill(plots, distributions());
  turn({ page: changes.page ?? 0 });
}

function pressable(label, kind, isOn, changes) {
  const button = el("button", { class: kind, onclick: () => choose(changes(!isOn())) }, label);
  pressed.set(button, isOn);
  return button;
}

function list(label, options, chosen, changes) {
  const items = options.map(([value, text]) => el("option", { value, selected: value === chosen }, text));
  return el("label", {}, `${label} `, el("select", { onchange: ({ target }) => choose(changes(target.value)) }, items));
}

function tally() {
  const count = (test) => cohort.studies.filter(test).length;
  const chips = cohort.statuses.map((status) => [status, count((study) => study.status === status)]).filter(([, found]) => found);
  const corrected = count((study) => study.corrected);
  return [
    chips.map(([status, found]) => pressable(`${statusLabel(status)} ${found}`, `chip ${status}`, () => state.status === status, (on) => ({ status: on ? status : null }))),
    corrected > 0 && pressable(`✎ Corrected ${corrected}`, "chip corrected", () => state.corrected, (on) => ({ corrected: on })),
  ];
}

function filters() {
  const search = el("input", { type: "search", value: state.search, placeholder: "Search names and reasons", "aria-label": "Search", oninput: () => choose({ search: search.value }) });
  const own = ({ name, groups, groupOf }) => {
    const present = new Set(cohort.studies.map(groupOf));
    const options = groups.filter((group) => present.has(group)).map((group) => [group, group]);
    return list(name, [["", "all"], ...options], state.groups[name], (group) => ({ groups: { ...state.groups, [name]: group } }));
  };
  return el("div", { class: "bar" }, search, groupings.map(own));
}

function plotChoices() {
  const others = measures.filter((each) => !usualPlots.includes(each)).map(({ key, title }) => [key, title]);
  return el(
    "div",
    { class: "bar" },
    groupings.length > 0 && list("Plot by", [["", "nothing"], ...groupings.map(({ name }) => [name, name])], state.by, (by) => ({ by })),
    others.length > 0 && [
      list("Add", [["", "no other measure"], ...others], state.extra, (extra) => ({ extra })),
      pressable(`Plot all ${measures.length} measures`, null, () => state.every, (every) => ({ every })),
    ],
  );
}

function printed() {
  const figures = distributions();
  const rows = figures.flatMap((_, at) => (at % PLOTS_ACROSS_PAPER ? [] : [el("div", { class: "plots" }, figures.slice(at, at + PLOTS_ACROSS_PAPER))]));
  const chosen = [state.status, state.corrected && "corrected", state.search && `“${state.search}”`, ...Object.entries(state.groups).map(([name, group]) => group && `${name} ${group}`)].filter(Boolean);
  const about = [chosen.length > 0 && `Only: ${chosen.join(", ")}.`, MARKS, KEY].filter(Boolean).join(" ");
  return [el("div", {}, note(about), invitation(PURPOSE, true)), rows, studies.length > 0 && el("div", {}, listing(inOrder(studies)))];
}

const earlier = el("button", { onclick: () => turn({ page: state.page - 1 }) }, "Previous");
const later = el("button", { onclick: () => turn({ page: state.page + 1 }) }, "Next");
const files = cohort.tables.map((name) => el("a", { href: name }, name));
document.title = `Cohort of ${counted(total)} · myotag`;
document.body.append(
  el("header", {}, el("h1", {}, "myotag ", el("span", {}, counted(total))), el("div", { class: "tally" }, tally()), el("div", { class: "bar" }, files), el("span", { class: "note" }, "For research only")),
  el(
    "main",
    {},
    el(
      "div",
      { class: "cohort" },
      invitation(PURPOSE),
      cohort.mixed && el("p", { class: "reasons failed" }, cohort.strain),
      el("div", { class: "bar apart" }, filters(), plotChoices()),
      plots,
      measures.length > 0 && note(`${KEY} A dot opens its study.`),
      el("div", { class: "bar apart" }, el("div", { class: "bar" }, pager, earlier, later), note([cohort.strain, MARKS].filter(Boolean).join(" "))),
      table,
    ),
  ),
  paper(() => `Cohort of ${counted(total)}`, () => cohort.strain, printed),
);
choose({ page: Math.min(state.page, Math.max(0, Math.ceil(filtered().length / ROWS_A_PAGE) - 1)) });
