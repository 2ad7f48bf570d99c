// Numbers as the page shows them. A figure that is not known is a dash.

/** @typedef {(value: number | null | undefined) => string} Format */

/** @type {(format: (value: number) => string) => Format} */
const orDash = (format) => (value) => (value === null || value === undefined ? "–" : format(value));

/** @type {(value: number, digits: number) => string} */
const rounded = (value, digits) => value.toLocaleString("en-US", { maximumFractionDigits: digits });

export const count = orDash((value) => rounded(value, 0));

export const amount = orDash((value) => rounded(value, value < 1 ? 2 : value < 100 ? 1 : 0));

export const percent = orDash((share) => `${rounded(Math.floor(share * 1000) / 10, 1)}%`);

export const bytes = orDash((value) => {
  const unit = Math.min(4, Math.floor(Math.log2(Math.max(1, value)) / 10));
  return `${rounded(value / 1024 ** unit, unit ? 1 : 0)} ${["B", "KB", "MB", "GB", "TB"][unit]}`;
});

export const span = orDash((seconds) => {
  /** @type {[number, string][]} */
  const units = [[86400, "d"], [3600, "h"], [60, "m"], [1, "s"]];
  const first = units.findIndex(([length]) => seconds >= length);
  if (first < 0 || first === units.length - 1) {
    return `${rounded(seconds, seconds < 10 ? 1 : 0)}s`;
  }
  const [[large, largeName], [small, smallName]] = units.slice(first);
  const rest = Math.floor((seconds % large) / small);
  return `${Math.floor(seconds / large)}${largeName}${rest ? rest + smallName : ""}`;
});

/** @type {(time: string | number) => string} */
export const clock = (time) => new Date(time).toISOString().slice(11, 19);
