// The trend, as line charts.
import { badge, faint, html, show, svg } from "./dom.js";
import { amount, bytes, clock, span } from "./figures.js";

/** @typedef {{at: string, received: number, results: number, stateBytes: number, watermark: string | null}} Point */
/** @typedef {{name: string, values: [number, number][]}} Series */

const WIDTH = 390;
const HEIGHT = 140;
const PLOT = { left: 58, right: WIDTH - 4, top: 12, bottom: HEIGHT - 22 };

/**
 * Each point has the totals at the end of its period, and the last period is still running.
 * @type {(trend: Point[], now: string) => Record<"received" | "results" | "lag" | "size", [number, number][]>}
 */
export function seriesOf(trend, now) {
  const points = trend.map((point, index) => ({ ...point, end: Date.parse(trend[index + 1]?.at ?? now) }));
  /** @type {(total: "received" | "results") => [number, number][]} */
  const rate = (total) =>
    points
      .slice(1, -1)
      .map((point, index) => [point.end, ((point[total] - points[index][total]) * 1000) / (point.end - points[index].end)]);
  return {
    received: rate("received"),
    results: rate("results"),
    lag: points.flatMap(({ end, watermark }) => (watermark ? [[end, Math.max(0, end - Date.parse(watermark)) / 1000]] : [])),
    size: points.map((point) => [point.end, point.stateBytes]),
  };
}

/** @type {(series: ReturnType<typeof seriesOf>) => void} */
export function showCharts({ received, results, lag, size }) {
  const flows = [
    { name: "events in", values: received },
    { name: "results out", values: results },
  ];
  show("throughput", ...chart(flows, (value) => `${amount(value)}/s`, [1, 1000]));
  show("lag", ...chart([{ name: "behind the clock", values: lag }], span, [1, 60, 3600, 86400]));
  show("size", ...chart([{ name: "buffered rows", values: size }], bytes, [1, 2 ** 10, 2 ** 20, 2 ** 30]));
}

/**
 * The least round number, in the largest unit that fits, that is no less than the value.
 * @type {(value: number, units: number[]) => number}
 */
function roundedUp(value, units) {
  const unit = units.filter((size) => size <= value).at(-1) ?? 1;
  const power = unit * 10 ** Math.floor(Math.log10(Math.max(1, value / unit)));
  return power * ([1, 2, 3, 4, 6, 8].find((step) => step * power >= value) ?? 10);
}

/** @type {(series: Series[], format: (value: number) => string, units: number[]) => Node[]} */
function chart(series, format, units) {
  const all = series.flatMap(({ values }) => values);
  if (series[0].values.length < 2) {
    return [faint("Nothing to draw yet.")];
  }
  const times = all.map(([time]) => time);
  const [from, to] = [Math.min(...times), Math.max(...times)];
  const top = roundedUp(Math.max(...all.map(([, value]) => value)), units);
  /** @type {(time: number) => number} */
  const x = (time) => PLOT.left + ((PLOT.right - PLOT.left) * (time - from)) / Math.max(1, to - from);
  /** @type {(value: number) => number} */
  const y = (value) => PLOT.bottom - ((PLOT.bottom - PLOT.top) * value) / top;

  const grid = [0, top / 2, top].flatMap((value) => [
    svg("line", { class: "grid", x1: PLOT.left, x2: PLOT.right, y1: y(value), y2: y(value) }),
    svg("text", { x: PLOT.left - 8, y: y(value) + 4, "text-anchor": "end" }, format(value)),
  ]);
  const lines = series.map(({ values }, index) => {
    const points = values.map(([time, value]) => `${x(time).toFixed(1)},${y(value).toFixed(1)}`).join(" ");
    return svg(
      "g",
      { class: `series-${index}` },
      svg("polygon", { class: "area", points: `${PLOT.left},${PLOT.bottom} ${points} ${PLOT.right},${PLOT.bottom}` }),
      svg("polyline", { class: "line", points }),
    );
  });
  const captions = series.map(({ name, values }) => `${format(values[values.length - 1][1])} ${name}`);
  return [
    html("p", { class: "legend" }, ...captions.map((text, index) => badge(`series-${index}`, text))),
    svg(
      "svg",
      { class: "chart", viewBox: `0 0 ${WIDTH} ${HEIGHT}`, role: "img", "aria-label": captions.join(", ") },
      ...grid,
      ...lines,
      svg("text", { x: PLOT.left, y: HEIGHT - 4 }, clock(from)),
      svg("text", { x: PLOT.right, y: HEIGHT - 4, "text-anchor": "end" }, clock(to)),
    ),
  ];
}
