// The list of slices.

import { onKeys } from "controls";
import { el, fill } from "dom";
import { estimate } from "estimates";
import { outlines, still } from "scene";
import { chip, sliceName, summarised } from "status";
import { order, showSlice, sliceAt, state, watch } from "store";

function entry(index) {
  const slice = sliceAt(index);
  const peaks = Object.entries({ Ecc: "peak_ecc", Ell: "peak_ell" }).filter(([, name]) => typeof slice[name] === "number");
  const peak = peaks.map(([symbol, name]) => el("small", {}, `${symbol} `, estimate(summarised(slice, name), { digits: 3 })));
  return el(
    "button",
    { "data-slice": index, onclick: () => showSlice(index) },
    still(slice, slice.systole, outlines(slice, slice.systole)),
    el("span", {}, el("b", {}, sliceName(slice)), chip(slice), peak),
  );
}

export function rail() {
  const list = el("nav", { class: "rail", "aria-label": "Slices, flagged ones first" });
  const current = () => list.children[order.indexOf(state.slice)];
  watch(["content"], () => fill(list, order.map(entry)));
  watch(["content", "slice"], () => {
    for (const button of list.children) button.setAttribute("aria-current", button === current());
  });
  watch(["slice", "tab"], () => current().scrollIntoView({ block: "nearest" }));
  const step = (count) => showSlice(order[order.indexOf(state.slice) + count] ?? state.slice);
  onKeys({ ArrowUp: () => step(-1), ArrowDown: () => step(1) });
  return list;
}
