// Printed pages, each with a name and a number. They are laid out here, as Firefox has no page margin boxes.

import { el, fill } from "dom";

const heightOf = (element) => element.getBoundingClientRect().height;
const partsOf = ({ tBodies }) => [...(tBodies.length > 1 ? tBodies : tBodies[0].rows)];

const sheet = ([name, footnote], blocks, place) =>
  el(
    "div",
    { class: "page" },
    el("div", { class: "running" }, el("b", {}, name), el("span", { class: "place" }, place)),
    el("div", { class: "flow" }, blocks),
    el("div", { class: "note" }, `myotag, for research only. ${footnote}`),
  );

// What must stay on one page: a block, or a row of its `long` table. `frame` is the rest of that block's height.
function measured(block) {
  const height = heightOf(block) + parseFloat(getComputedStyle(block).marginBottom);
  const table = block.querySelector("table.long");
  const parts = table ? partsOf(table).map((part) => ({ part, height: heightOf(part) })) : [];
  if (!parts.length) return [{ block, height, frame: 0 }];
  const frame = height - parts.reduce((sum, each) => sum + each.height, 0);
  const widths = [...table.tHead.rows[0].cells].map((cell) => cell.getBoundingClientRect().width);
  return parts.map((each) => ({ ...each, block, frame, widths, whole: height }));
}

// A copy of a block whose long table has only these parts, in columns as wide as the whole table's.
function portion(pieces) {
  const [{ block, part, widths }] = pieces;
  if (!part) return block;
  const copy = block.cloneNode(true);
  const table = copy.querySelector("table.long");
  widths.forEach((width, column) => (table.tHead.rows[0].cells[column].style.width = `${width}px`));
  table.style.tableLayout = "fixed";
  (table.tBodies[0] ?? table).append(...pieces.map((each) => each.part));
  return copy;
}

function layOut(paper, texts, blocks) {
  fill(paper, sheet(texts, [], "Page 000 of 000"));
  const flow = paper.querySelector(".flow");
  const room = heightOf(flow);
  fill(flow, blocks);
  const pieces = [...flow.children].flatMap(measured);
  for (const { part } of pieces) part?.remove();
  const pages = [];
  let used = Infinity;
  for (const piece of pieces) {
    let follows = pages.at(-1)?.at(-1)[0].block === piece.block;
    // A short table is not split.
    const needed = follows ? piece.height : piece.whole < room / 3 ? piece.whole : piece.frame + piece.height;
    if (used + needed > room) {
      pages.push([]);
      [used, follows] = [0, false];
    }
    if (follows) pages.at(-1).at(-1).push(piece);
    else pages.at(-1).push([piece]);
    used += piece.height + (follows ? 0 : piece.frame);
  }
  fill(paper, pages.map((page, index) => sheet(texts, page.map(portion), `Page ${index + 1} of ${pages.length}`)));
}

// The element that is printed in place of the screen. Its arguments are functions, which are asked each time.
export function paper(name, footnote, blocks) {
  const element = el("div", { class: "paper" });
  addEventListener("beforeprint", () => layOut(element, [name(), footnote()], blocks()));
  addEventListener("afterprint", () => fill(element));
  return element;
}
