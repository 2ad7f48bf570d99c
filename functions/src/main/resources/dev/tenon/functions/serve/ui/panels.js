// The status as text and tables.
import { badge, faint, html, show, table } from "./dom.js";
import { amount, bytes, clock, count, percent, span } from "./figures.js";

/**
 * What the page reads of GET /pipelines/NAME; docs/monitoring.md has the whole.
 * @typedef {{rows: number, bytes: number}} Size
 * @typedef {{cpuSeconds: number, redisCommands: number, redisBytesSent: number, redisBytesReceived: number}} Cost
 * @typedef {{at: string, source: string, id: string, reason: string, text: string}} Dropped
 * @typedef {Record<"received" | "accepted" | "duplicate" | "late" | "rejected", number>
 *   & Record<"lagSeconds" | "quietSeconds" | "unread", number | null>
 *   & {lateness?: {advice: {text: string, kept: number}[]}}} Feed
 * @typedef {{join: number, title: string, key: string, leftRows: number, rightRows: number, matchRateText: string,
 *   hotKeys: {key: string, share: number}[]}} Join
 * @typedef {{name: string, source: string | null, rule: string, otherwise: string, breaches: number, failing: boolean}} Expectation
 * @typedef {{name: string, at: string, watermark: string | null, watermarkLagSeconds: number | null,
 *   waitingFor: string | null, waiting: string[], stalled: boolean, stopped: string | null, results: number, unmatched: number,
 *   state: Size & {steady: Size | null, kept: (Size & {join: number})[]}, outbox: {bytes: number, setAside: number},
 *   sources: Record<string, Feed>, tables: Record<string, Feed>, from: string[], joins: Join[], expectations: Expectation[],
 *   cost: {events: number} & Record<"processing" | "reads", Cost & {perMillionEvents: Cost | null}>,
 *   latest: Record<"late" | "rejected", Dropped[]>}} Status
 */

/** @type {(status: Status) => void} */
export function showPanels(status) {
  const failing = status.expectations.some((expectation) => expectation.failing);
  const [tone, word] = status.stopped
    ? ["bad", "stopped"]
    : status.stalled
      ? ["warn", "waiting"]
      : failing
        ? ["warn", "an expectation is not met"]
        : ["good", "running"];
  show("health", badge(tone, word));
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

/** @type {(status: Status) => Node[]} */
function notices({ stopped, stalled, waiting, outbox }) {
  /** @type {(tone: string, text: string) => Node} */
  const notice = (tone, text) => html("p", { class: `notice ${tone}` }, text);
  return [
    ...(stopped ? [notice("bad", `Stopped: ${stopped}`)] : []),
    ...(stalled ? [notice("warn", `Waiting: ${waiting.join("\n")}`)] : []),
    ...(outbox.setAside ? [notice("warn", `Outputs that the sink refused for good: ${count(outbox.setAside)}`)] : []),
  ];
}

/** @type {(status: Status) => Node[]} */
function tiles(status) {
  const sources = Object.values(status.sources);
  /** @type {(figure: "late" | "rejected") => number} */
  const sum = (figure) => sources.reduce((total, feed) => total + feed[figure], 0);
  const { steady } = status.state;
  const perMillion = status.cost.processing.perMillionEvents;
  return [
    ["Watermark", status.watermark ? clock(status.watermark) : "none", status.watermark?.slice(0, 10) ?? ""],
    ["Watermark lag", span(status.watermarkLagSeconds), status.waitingFor ? `waits for ${status.waitingFor}` : ""],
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
        html("code", {}, hot.key),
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

/** @type {(rows: Dropped[]) => Node[]} */
function dropped(rows) {
  if (!rows.length) {
    return [faint("None.")];
  }
  return rows.map(({ at, source, id, reason, text }) =>
    html(
      "div",
      {},
      html("p", {}, html("span", { class: "faint" }, `${clock(at)} ${source} `, html("bdi", {}, id)), " ", html("bdi", {}, reason)),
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
