// Elements and text. Strings only ever become text nodes, so nothing from a user's file is markup.

function filled(element, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) {
    if (name.startsWith("on")) element.addEventListener(name.slice(2), value);
    else if (value !== null && value !== undefined && value !== false) element.setAttribute(name, value);
  }
  return fill(element, children);
}

export function fill(element, ...children) {
  element.replaceChildren(...children.flat(Infinity).filter((child) => child || child === 0));
  return element;
}

export const el = (name, attributes = {}, ...children) => filled(document.createElement(name), attributes, children);

export const svg = (name, attributes = {}, ...children) =>
  filled(document.createElementNS("http://www.w3.org/2000/svg", name), attributes, children);

export const card = (title, ...children) => el("section", { class: "card" }, el("h2", {}, title), children);

export const note = (text) => el("p", { class: "note" }, text);

export const facts = (pairs) =>
  el("dl", {}, pairs.filter(Boolean).map(([name, value]) => [el("dt", {}, name), el("dd", {}, value)]));

export function table(headings, rows, kind = "") {
  const head = el("tr", {}, headings.map((heading) => el("th", {}, heading)));
  return el("table", { class: kind }, headings.length > 0 && el("thead", {}, head), el("tbody", {}, rows));
}

export const cells = (...contents) => contents.map((each) => el("td", {}, each));

// With a true minus sign, and a dash for what is unknown.
export function number(value, digits = 0) {
  if (value === null || value === undefined) return "–";
  return (Number(value.toFixed(digits)) || 0).toFixed(digits).replace("-", "−");
}
