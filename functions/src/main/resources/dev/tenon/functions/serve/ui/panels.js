// The status as text and tables.
import { badge, faint, html, show, table } from "./dom.js";
import { amount, bytes, clock, count, percent, span } from "./figures.js";

/**
 * What the page reads of GET /pipelines/NAME; docs/monitoring.md has the whole.
 * @typedef {{rows: number, bytes: number}} Size
 * @typedef {{cpuSeconds: number, redisCommands: number, redisBytesSent: number, redisBytesReceived: number}} Cost
 * @typedef {{at: string, source: string, id: string, reason: string, text: string}} Dropped
 * @typedef {{at: string | null, kind: string, id: string, reason: string, text: string}} DeadLetter
 * @typedef {Record<"received" | "accepted" | "duplicate" | "late" | "rejected", number>
 *   & Record<"lagSeconds" | "quietSeconds" | "unread", number | null>
 *   & {lateness?: {advice: {text: string, kept: number}[]}}} Feed
 * @typedef {{join: number, title: string, key: string, leftRows: number, rightRows: number, matchRateText: string,
 *   hotKeys: {key: string, share: number}[]}} Join
 * @typedef {{kind: string, title: string, detail?: string, operator?: number, inputs: {from: number, rows: number}[],
 *   rowsOut: number}} Vertex
 * @typedef {{name: string, source: string | null, rule: string, otherwise: string, breaches: number, failing: boolean}} Expectation
 * @typedef {{name: string, at: string, watermark: string | null, watermarkLagSeconds: number | null,
 *   health: "running" | "waiting" | "failing" | "stopped", problems: {cause: string, text: string}[],
 *   waitingFor: string | null, waiting: string[], stalled: boolean, results: number, unmatched: number,
 *   state: Size & {steady: Size | null, kept: (Size & {join: number})[]}, outbox: {bytes: number, setAside: number},
 *   sources: Record<string, Feed>, tables: Record<string, Feed>, joins: Join[], expectations: Expectation[],
 *   graph: Vertex[], operators: (Size & {operator: number})[],
 *   cost: {events: number} & Record<"processing" | "reads", Cost & {perMillionEvents: Cost | null}>,
 *   latest: Record<"late" | "rejected", Dropped[]>}} Status
 */

const TONES = { running: "good", waiting: "warn", failing: "bad", stopped: "bad" };

/** @type {(status: Status) => void} */
export function showPanels(status) {
  const isUnmet = status.health === "running" && status.expectations.some((expectation) => expectation.failing);
  show("health", isUnmet ? badge("warn", "an expectation is not met") : badge(TONES[status.health], status.health));
  show("at", new Text(`as of ${clock(status.at)} UTC`));
  show("notices", ...notices(status));
  show("tiles", ...tiles(status));
  show("feeds", feeds(status));
  show("advice", ...advice(status));
  show("keys", ...status.joins.flatMap(hotKeys));
  show("expectations", expectations(status.expectations));
  show("late", ...dropped(status.latest.late));
  show("rejected", ...dropped(status.latest.rejected));
  show("cost", cost(status.cost));
}

/** @type {(status: Status, oldest: DeadLetter[]) => void} */
export function showDeadLetters({ outbox }, oldest) {
  const more = outbox.setAside > oldest.length ? [faint(`The oldest ${oldest.length} of ${count(outbox.setAside)}.`)] : [];
  show("dead-letters", ...more, ...dropped(oldest.map((letter) => ({ ...letter, source: letter.kind }))));
}

/** @type {(status: Status) => Node[]} */
function notices({ problems, stalled, waiting, outbox }) {
  /** @type {(tone: string, text: string) => Node} */
  const notice = (tone, text) => html("p", { class: `notice ${tone}` }, text);
  return [
    ...problems.map(({ text }) => notice("bad", text[0].toUpperCase() + text.slice(1))),
    ...(stalled && !problems.length ? [notice("warn", `Waiting: ${waiting.join("\n")}`)] : []),
    ...(outbox.setAside
      ? [notice("warn", `Dead letters: ${count(outbox.setAside)}. List, resend or clear them with tenon dead-letters PIPELINE.`)]
      : []),
  ];
}

/** @type {(status: Status) => Node[]} */
function tiles(status) {
  const all = Object.values({ ...status.sources, ...status.tables });
  /** @type {(figure: "late" | "rejected") => number} */
  const sum = (figure) => all.reduce((total, feed) => total + feed[figure], 0);
  const { steady } = status.state;
  // While Tenon itself is held up, to name a feed would blame the wrong thing.
  const holder = status.problems.length ? "the pipeline is held up" : status.waitingFor ? `waits for ${status.waitingFor}` : "";
  const perMillion = status.cost.processing.perMillionEvents;
  return [
    ["Watermark", status.watermark ? clock(status.watermark) : "none", status.watermark?.slice(0, 10) ?? ""],
    ["Watermark lag", span(status.watermarkLagSeconds), holder],
    ["Results", count(status.results), `from ${count(status.cost.events)} events`],
    ["State", bytes(status.state.bytes), steady ? `steady at about ${bytes(steady.bytes)}` : `${count(status.state.rows)} rows`],
    ["Late", count(sum("late")), `and ${count(sum("rejected"))} rejected`],
    ["CPU-seconds", amount(perMillion?.cpuSeconds), "per million events"],
  ].map(([label, figure, note]) =>
    html("div", { class: "card" }, html("dt", {}, label), html("dd", {}, figure, html("small", {}, note))),
  );
}

/** @type {(status: Status) => Node} */
function feeds({ sources, tables }) {
  return table(
    ["name", "received", "accepted", "duplicate", "late", "rejected", "lag", "quiet for", "unread"],
    Object.entries({ ...sources, ...tables }).map(([name, feed]) => [
      name,
      ...[feed.received, feed.accepted, feed.duplicate, feed.late, feed.rejected].map(count),
      ...[feed.lagSeconds, feed.quietSeconds].map(span),
      count(feed.unread),
    ]),
  );
}

/** @type {(status: Status) => Node[]} */
function advice({ sources }) {
  return Object.entries(sources).flatMap(([name, { lateness }]) => {
    const best = lateness?.advice.find(({ kept }) => kept >= 0.999);
    return best ? [faint(`For ${name}, ${best.text}.`)] : [];
  });
}

/** @type {(join: Join) => Node[]} */
function hotKeys({ key, hotKeys: keys }) {
  return [
    faint(keys.length ? key : `${key}: none stands out`),
    ...keys.map((hot) =>
      html(
        "div",
        { class: "share" },
        html("code", { title: hot.key }, hot.key),
        html("progress", { value: hot.share, max: keys[0].share }),
        html("span", {}, percent(hot.share)),
      ),
    ),
  ];
}

/** @type {(all: Expectation[]) => Node} */
function expectations(all) {
  if (!all.length) {
    return faint("The pipeline file has no expect.");
  }
  return table(
    ["rule", "of", "otherwise", "breaches", "state"],
    all.map(({ name, source, rule, otherwise, breaches, failing }) => [
      html("span", {}, `${name} `, html("code", { class: "faint" }, rule)),
      source ?? "results",
      otherwise,
      count(breaches),
      failing ? badge("bad", "not met") : breaches ? badge("warn", "was broken") : badge("good", "met"),
    ]),
  );
}

/** @type {(rows: (Omit<Dropped, "at"> & {at: string | null})[]) => Node[]} */
function dropped(rows) {
  if (!rows.length) {
    return [faint("None.")];
  }
  return rows.map(({ at, source, id, reason, text }) =>
    html(
      "div",
      {},
      html("p", {}, html("span", { class: "faint" }, `${at ? clock(at) : ""} ${source} `, html("bdi", {}, id)), " ", html("bdi", {}, reason)),
      html("code", { class: "faint" }, text),
    ),
  );
}

/** @type {(cost: Status["cost"]) => Node} */
function cost({ processing, reads }) {
  /** @type {(label: string, cost: Cost | null) => string[]} */
  const row = (label, spent) => [
    label,
    amount(spent?.cpuSeconds),
    count(spent?.redisCommands),
    bytes(spent?.redisBytesSent),
    bytes(spent?.redisBytesReceived),
  ];
  return table(
    ["work", "CPU-seconds", "Redis commands", "sent to Redis", "received from Redis"],
    [
      row("Processing, per million events", processing.perMillionEvents),
      row("Processing, in all", processing),
      row("Status and why, in all", reads),
    ],
  );
}
