// The plan as a diagram. Rows run from left to right; a node's first input is beside it, and its others come from below.
import { show, svg } from "./dom.js";
import { bytes, count, span } from "./figures.js";

/**
 * @typedef {import("./panels.js").Status} Status
 * @typedef {import("./panels.js").Vertex} Vertex
 * @typedef {{column: number, row: number}} Place
 */

const BOX = { width: 216, height: 84, padding: 12, line: 18, characters: 33 };
const GAP = { across: 106, down: 32 };

/** @type {(place: Place) => number} */
const leftOf = (place) => place.column * (BOX.width + GAP.across);

/** @type {(place: Place) => number} */
const middleOf = (place) => place.row * (BOX.height + GAP.down) + BOX.height / 2;

/** @type {(lines: string[]) => number} */
const heightOf = (lines) => lines.length * BOX.line + BOX.padding;

/** @type {(kind: string, place: Place, lines: string[]) => SVGElement} */
function box(kind, place, lines) {
  const height = heightOf(lines);
  const first = (height - lines.length * BOX.line) / 2 + 13;
  return svg(
    "g",
    { class: kind, transform: `translate(${leftOf(place)} ${middleOf(place) - height / 2})` },
    svg("title", {}, lines.join("\n")),
    svg("rect", { width: BOX.width, height, rx: 8 }),
    // An inner picture cuts off what wide letters would push out of the box.
    svg(
      "svg",
      { width: BOX.width - BOX.padding / 2, height },
      ...lines.map((line, index) =>
        svg(
          "text",
          { class: index ? "" : "name", x: BOX.padding, y: first + index * BOX.line },
          line.length > BOX.characters ? `${line.slice(0, BOX.characters - 1)}…` : line,
        ),
      ),
    ),
  );
}

/** @type {(graph: Vertex[]) => Place[]} */
function layOut(graph) {
  /** @type {Place[]} */
  const places = [];
  /**
   * Places a node and all that leads to it, and returns the last row that they take.
   * @type {(index: number, column: number, row: number) => number}
   */
  function place(index, column, row) {
    places[index] = { column, row };
    const [first, ...others] = graph[index].inputs;
    const last = first ? place(first.from, column - 1, row) : row;
    if (others.length === 1 && !graph[others[0].from].inputs.length) {
      return Math.max(last, place(others[0].from, column, row + 1));
    }
    return others.reduce((above, input) => place(input.from, column - 1, above + 1), last);
  }
  graph.reduce((above, vertex, index) => (vertex.kind === "output" ? place(index, 0, above + 1) : above), -1);
  const least = Math.min(...places.map((each) => each.column));
  return places.map(({ column, row }) => ({ column: column - least, row }));
}

/** @type {(status: Status, name: string) => boolean} */
const isAwaited = (status, name) => status.waitingFor === name && !status.problems.length;

/** @type {(status: Status, vertex: Vertex) => string[]} */
function linesOf(status, vertex) {
  const { kind, title } = vertex;
  if (!vertex.inputs.length) {
    const feed = status.sources[title] ?? status.tables[title];
    const lag = feed.lagSeconds === null ? [] : [`lag ${span(feed.lagSeconds)}`];
    const facts = [kind, ...lag, ...(isAwaited(status, title) ? ["waited for"] : [])];
    return [title, facts.join(" · "), `${count(feed.late)} late · ${count(feed.rejected)} rejected`];
  }
  if (kind === "output") {
    return status.graph.filter((each) => each.kind === kind).length > 1
      ? [title, "output", `${count(vertex.rowsOut)} results`]
      : [title, `${count(status.unmatched)} unmatched`, `${bytes(status.outbox.bytes)} in the outbox`];
  }
  const join = status.joins.find((each) => each.join === vertex.operator);
  const kept = join
    ? status.state.kept.filter((side) => side.join === join.join)
    : status.operators.filter((each) => each.operator === vertex.operator);
  /** @type {(figure: "rows" | "bytes") => number} */
  const sum = (figure) => kept.reduce((total, part) => total + part[figure], 0);
  const keeps = `keeps ${count(sum("rows"))} ${join ? "rows" : "entries"}, ${bytes(sum("bytes"))}`;
  if (join) {
    return [join.title, join.key, join.matchRateText, keeps];
  }
  const rowsIn = vertex.inputs.reduce((total, input) => total + input.rows, 0);
  return [title, vertex.detail ?? "", `${count(rowsIn)} in · ${count(vertex.rowsOut)} out`, ...(vertex.operator ? [keeps] : [])];
}

/** @type {(status: Status, vertex: Vertex) => string} */
function classOf(status, vertex) {
  if (vertex.operator) {
    return "stateful";
  }
  return !vertex.inputs.length && isAwaited(status, vertex.title) && status.stalled ? "awaited" : "";
}

/** @type {(from: Place, fromHeight: number, to: Place, toHeight: number, rows: number) => SVGElement[]} */
function edge(from, fromHeight, to, toHeight, rows) {
  const [right, y] = [leftOf(from) + BOX.width, middleOf(from)];
  const [centre, bottom] = [leftOf(to) + BOX.width / 2, middleOf(to) + toHeight / 2];
  const up = `V${bottom + 3}m-5 7l5 -7l5 7`;
  if (from.column === to.column) {
    const top = y - fromHeight / 2;
    return [
      svg("path", { class: "edge", d: `M${centre} ${top}${up}` }),
      svg("text", { class: "name flow", x: centre + 12, y: (top + bottom) / 2 + 6 }, count(rows)),
    ];
  }
  const end = from.row === to.row ? `H${leftOf(to) - 3}m-7 -5l7 5l-7 5` : `H${centre}${up}`;
  return [
    svg("path", { class: "edge", d: `M${right} ${y}${end}` }),
    svg("text", { class: "name flow", x: right + GAP.across / 2, y: y - 8, "text-anchor": "middle" }, count(rows)),
  ];
}

/** @type {(status: Status) => void} */
export function showPlan(status) {
  const places = layOut(status.graph);
  const lines = status.graph.map((vertex) => linesOf(status, vertex));
  const parts = status.graph.flatMap((vertex, index) => [
    ...vertex.inputs.flatMap(({ from, rows }) => edge(places[from], heightOf(lines[from]), places[index], heightOf(lines[index]), rows)),
    box(classOf(status, vertex), places[index], lines[index]),
  ]);
  const width = Math.max(...places.map(leftOf)) + BOX.width + 2;
  const height = Math.max(...places.map(middleOf)) + BOX.height / 2 + 2;
  show("plan", svg("svg", { class: "diagram", width, height, viewBox: `-1 -1 ${width} ${height}` }, ...parts));
}
