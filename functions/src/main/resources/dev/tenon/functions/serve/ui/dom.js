// Makes the page's elements. Text only ever becomes a text node, so nothing in a row can become markup.

/** @typedef {Node | string} Child */
/** @typedef {Record<string, string | number>} Attributes */

/** @type {<E extends Element>(element: E, attributes: Attributes, children: Child[]) => E} */
function fill(element, attributes, children) {
  Object.entries(attributes).forEach(([name, value]) => element.setAttribute(name, String(value)));
  element.append(...children);
  return element;
}

/** @type {(tag: string, attributes: Attributes, ...children: Child[]) => HTMLElement} */
export const html = (tag, attributes, ...children) => fill(document.createElement(tag), attributes, children);

/** @type {(tag: string, attributes: Attributes, ...children: Child[]) => SVGElement} */
export const svg = (tag, attributes, ...children) =>
  fill(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);

/** @type {(id: string) => any} */
export const byId = (id) => document.getElementById(id);

/** @type {(text: string) => HTMLElement} */
export const faint = (text) => html("p", { class: "faint" }, text);

/** @type {(tone: string, text: string) => HTMLElement} */
export const badge = (tone, text) => html("span", { class: `badge ${tone}` }, text);

/** @type {(headings: string[], rows: Child[][]) => HTMLElement} */
export function table(headings, rows) {
  /** @type {(tag: string, cells: Child[]) => HTMLElement} */
  const line = (tag, cells) => html("tr", {}, ...cells.map((cell) => html(tag, {}, cell)));
  return html(
    "table",
    {},
    html("thead", {}, line("th", headings)),
    html("tbody", {}, ...rows.map((cells) => line("td", cells))),
  );
}

/**
 * Leaves what has not changed alone, so that it keeps its selection and its place.
 * @type {(id: string, ...nodes: Node[]) => void}
 */
export function show(id, ...nodes) {
  const present = byId(id).childNodes;
  if (present.length !== nodes.length || nodes.some((node, index) => !node.isEqualNode(present[index]))) {
    byId(id).replaceChildren(...nodes);
  }
}
