// The page: a header, and four tabs of which one shows at a time.

import { choice } from "controls";
import { details } from "details";
import { el, fill } from "dom";
import { heart } from "heart";
import { methods } from "methods";
import { paper } from "paper";
import { player } from "player";
import { printed } from "printing";
import { rail } from "rail";
import { stage } from "stage";
import { allSlices, needsLook, order, showSlice, showTab, sliceAt, state, watch } from "store";
import { summary } from "summary";

const HINT = "← → frames · ↑ ↓ slices · wheel zooms · drag pans · right-drag or Shift-drag sets window and level";

function tally() {
  const kindOf = (slice) => (slice.review?.excluded ? "excluded" : slice.status === "review" && !needsLook(slice) ? "doubted" : slice.status);
  const kinds = allSlices().map(kindOf);
  return Object.entries({ review: "to review", ok: "OK", doubted: "doubtful", "no-ventricle": "without ventricle", excluded: "excluded" })
    .map(([kind, text]) => [kind, text, kinds.filter((each) => each === kind).length])
    .map(([kind, text, count]) => count > 0 && el("span", { class: `chip ${kind}` }, `${count} ${text}`));
}

// Review adds a `title` for a study with no name, and elements for the header (`tools`) and for the slice (`actions`).
export function mount({ title, tools, actions } = {}) {
  showSlice(order[0], sliceAt(order[0]).reference_frame);
  state.tab = null;
  // First of all watchers, so that the others find their tab showing.
  const views = {};
  watch(["tab"], () => Object.entries(views).forEach(([name, view]) => view.classList.toggle("away", name !== state.tab)));
  const cine = el("div", { class: "cine" }, stage(), player(), el("p", { class: "note" }, HINT));
  Object.assign(views, {
    Summary: summary(Boolean(tools)),
    Slices: el("div", { class: "slices" }, rail(), cine, details(actions)),
    "Whole heart": heart(),
    Methods: methods(),
  });
  const counts = el("div", { class: "tally", title: "Slices and long-axis views" });
  watch(["content"], () => fill(counts, tally()));
  const tabs = choice("tab", Object.keys(views).map((name) => [name, name]), showTab);
  const given = state.content.summary.options.name;
  const name = given ?? title;
  if (name) document.title = `${name} · myotag ${tools ? "review" : "report"}`;
  const heading = el("h1", { title: name ?? "myotag analyze --name gives the study a name" }, "myotag ", el("span", {}, name ?? "report"));
  const header = el("header", {}, heading, tabs, counts, tools ?? el("span", { class: "note" }, "For research only"));
  // A folder's name may be a patient's, so it is not printed.
  const pages = paper(() => given ?? "Unnamed study (see --name)", () => state.content.style.strain, printed);
  document.body.append(header, el("main", {}, Object.values(views)), pages);
  showTab(tools ? "Slices" : "Summary");
}
