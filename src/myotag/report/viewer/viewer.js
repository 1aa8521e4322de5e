// The page: a header, and three views of which one shows at a time.

import { choice } from "controls";
import { details } from "details";
import { el, fill } from "dom";
import { heart } from "heart";
import { methods } from "methods";
import { player } from "player";
import { printing } from "printing";
import { rail } from "rail";
import { stage } from "stage";
import { allSlices, order, showSlice, showTab, sliceAt, state, update, watch } from "store";

const HINT = "← → frames · ↑ ↓ slices · wheel zooms · drag pans · right-drag or Shift-drag sets window and level";

function tally() {
  const count = (status) => allSlices().filter((each) => (each.review?.excluded ? "excluded" : each.status) === status).length;
  const chip = (status, text) => count(status) > 0 && el("span", { class: `chip ${status}` }, `${count(status)} ${text}`);
  return [chip("review", "to review"), chip("ok", "OK"), chip("no-ventricle", "without ventricle"), chip("excluded", "excluded")];
}

// Review adds a `title`, and elements for the header (`tools`) and for the slice (`actions`).
export function mount({ title, tools, actions } = {}) {
  showSlice(order[0]);
  update({ frame: sliceAt().reference_frame });
  const cine = el("div", { class: "cine" }, stage(), player(), el("p", { class: "note" }, HINT));
  const views = {
    Slices: el("div", { class: "slices" }, rail(), cine, details(actions)),
    "Whole heart": heart(),
    Methods: methods(),
  };
  const counts = el("div", { class: "tally" });
  watch(["content"], () => fill(counts, tally()));
  watch(["tab"], () => {
    for (const [name, view] of Object.entries(views)) view.classList.toggle("away", name !== state.tab);
  });
  const tabs = choice("tab", Object.keys(views).map((name) => [name, name]), showTab);
  const name = el("h1", {}, "myotag ", el("span", {}, title ?? "report"));
  const header = el("header", {}, name, tabs, counts, tools ?? el("span", { class: "note" }, "For research only"));
  document.body.append(header, el("main", {}, views.Slices, views["Whole heart"], printing(), views.Methods));
}
