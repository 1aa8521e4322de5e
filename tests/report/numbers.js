// Every number that the page shows, with where it stands, as each tab, view, measure and layer is chosen in turn.
// `strays` has any text with a decimal number or an interval that is none of these, no scale and no sentence.
(measures) => {
  const [found, strays] = [[], new Set()];
  const all = (selector, root = document) => [...root.querySelectorAll(selector)];
  const press = (selector, text) => all(selector).find((each) => each.textContent === text).click();
  const chosen = (root, group) => root.querySelector(`[aria-label=${group}] [aria-pressed=true]`)?.textContent;
  const KNOWN = ".estimate, .wedge, .apart, .acquisition, .chart, .colour-bar, .reasons, .why, .glossary, dl, .invitation";

  // `place` is what the buttons say, and the headings around a number add to it.
  function read(root, place) {
    for (const element of all(".estimate, .wedge", root)) {
      const around = (name) => element.closest(`[data-${name}]`)?.dataset[name];
      const cell = element.closest("td");
      const heading = cell?.closest("table").tHead?.rows[0].cells[cell.cellIndex].textContent;
      const own = element.closest(".stack tr")?.cells[3].textContent ?? heading?.match(/^(?:Peak|End-systolic) (.+)/)?.[1];
      const title = element.closest(".sheet")?.querySelector(".chart .title").textContent.replace(/, .*/, "");
      const kind = ["wedge", "descent", "rail", "tile"].find((name) => element.closest(`.${name}`));
      found.push({
        ...place,
        ...(heading?.match(/^Peak|^End-systolic/) && { summary: heading.match(/^Peak|^End-systolic/)[0] }),
        ...(own && { measure: own }),
        ...(title && { measure: measures[title] }),
        ...((around("view") ?? around("slice")) && { view: Number(around("view") ?? around("slice")) }),
        kind,
        key: around("measure"),
        segment: around("segment") ?? "global",
        value: element.querySelector(".value").textContent,
        error: element.querySelector(".interval, .margin")?.textContent,
      });
    }
    const walker = document.createTreeWalker(root, NodeFilter.SHOW_TEXT);
    while (walker.nextNode()) {
      const { data, parentElement } = walker.currentNode;
      if (/\d\.\d|± *\d/.test(data) && !parentElement.closest(KNOWN)) strays.add(data);
    }
  }

  function eachChoice(root, groups, run) {
    if (!groups.length) return run();
    for (const { textContent } of all(`[aria-label=${groups[0]}] button:not([hidden])`, root)) {
      press(`.${root.classList[0]} [aria-label=${groups[0]}] button`, textContent);
      eachChoice(root, groups.slice(1), run);
    }
  }

  const [summary, details, heart] = [".summary", ".details", ".heart"].map((name) => document.querySelector(name));
  const usual = { summary: "Peak", measure: "Ecc", layer: "mid" };
  dispatchEvent(new Event("beforeprint"));
  read(document.querySelector(".paper"), usual);
  dispatchEvent(new Event("afterprint"));
  read(summary, usual);
  eachChoice(summary, ["direction"], () => read(summary, { ...usual, measure: chosen(summary, "direction") }));
  press("header button", "Slices");
  read(document.querySelector(".rail"), usual);
  for (const button of all(".rail button")) {
    button.click();
    const place = () => ({ view: Number(button.dataset.slice), measure: chosen(details, "measure"), layer: chosen(details, "layer") });
    eachChoice(details, ["measure", "layer"], () => read(details, place()));
  }
  press("header button", "Whole heart");
  read(heart.querySelector(".groups"), usual);
  const place = () => Object.fromEntries(["measure", "layer", "summary"].map((group) => [group, chosen(heart, group)]));
  press(".heart [aria-label=layer] button", "endo");
  eachChoice(heart, ["measure", "summary"], () => all(".thirds, .stack", heart).forEach((part) => read(part, place())));
  press("header button", "Methods");
  read(document.querySelector(".methods"), usual);
  const texts = (selector) => all(selector).map((each) => each.textContent);
  return { found, strays: [...strays], apart: texts(".apart"), views: all(".acquisition tbody tr").map((row) => [...row.cells].map((cell) => cell.textContent)) };
}
