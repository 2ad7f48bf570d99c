// Asks the server for the status, again and again, and for a key's story. It only ever sends GET.
import { seriesOf, showCharts } from "./charts.js";
import { byId, html, show } from "./dom.js";
import { showPanels } from "./panels.js";
import { showPlan } from "./plan.js";

const EVERY_MILLIS = 2000;
const TIME_LIMIT_MILLIS = 30000;
const TOKEN = "tenon.token";

class NeedsToken extends Error {}

let timer = 0;
let round = 0;

/** @type {(path: string) => Promise<any>} */
async function get(path) {
  const token = sessionStorage.getItem(TOKEN);
  const reply = await fetch(path, {
    // A header's characters are bytes, and the server takes the token's for UTF-8.
    headers: token ? { Authorization: `Bearer ${String.fromCharCode(...new TextEncoder().encode(token))}` } : {},
    cache: "no-store",
    signal: AbortSignal.timeout(TIME_LIMIT_MILLIS),
  }).catch(() => {
    throw new Error("The server does not answer.");
  });
  if (reply.status === 401) {
    throw new NeedsToken(token ? "The server did not take that token." : "");
  }
  if (!reply.ok) {
    throw new Error((await reply.text()).trim());
  }
  return reply.json();
}

/** @type {() => Promise<string>} */
async function chosenPath() {
  const choice = byId("pipelines");
  if (!choice.options.length) {
    /** @type {string[]} */
    const names = (await get("pipelines")).map((/** @type {{name: string}} */ status) => status.name);
    show("pipelines", ...names.map((name) => html("option", {}, name)));
    choice.value = names.find((name) => `#${name}` === location.hash) ?? names[0];
    choice.hidden = false;
  }
  return `pipelines/${choice.value}`;
}

/** @type {(text: string) => void} */
function trouble(text) {
  byId("trouble").textContent = text;
  byId("trouble").hidden = !text;
  byId("main").classList.toggle("stale", Boolean(text));
}

/** A page that nobody sees asks nothing, so that it keeps no function awake. */
async function refresh() {
  clearTimeout(timer);
  const mine = ++round;
  if (document.hidden) {
    return;
  }
  try {
    const path = await chosenPath();
    const trend = await get(`${path}/trend`);
    const status = await get(path);
    if (mine !== round) {
      return;
    }
    document.title = `${status.name} · Tenon`;
    showPanels(status);
    showPlan(status);
    showCharts(seriesOf(trend, status.at));
    byId("main").hidden = false;
    trouble("");
  } catch (failure) {
    trouble(/** @type {Error} */ (failure).message);
    show("health");
    if (failure instanceof NeedsToken) {
      sessionStorage.removeItem(TOKEN);
      byId("main").hidden = true;
      byId("login").hidden = false;
      return;
    }
  }
  if (mine === round) {
    timer = setTimeout(refresh, EVERY_MILLIS);
  }
}

/** @type {(form: string, action: () => unknown) => void} */
function onSubmit(form, action) {
  byId(form).addEventListener("submit", (/** @type {Event} */ event) => {
    event.preventDefault();
    action();
  });
}

onSubmit("login", () => {
  sessionStorage.setItem(TOKEN, byId("token").value.trim());
  byId("token").value = "";
  byId("login").hidden = true;
  refresh();
});

onSubmit("why", async () => {
  show("story", html("p", { class: "faint" }, "Looking…"));
  try {
    /** @type {{story: string[]}} */
    const { story } = await get(`${await chosenPath()}/why?key=${encodeURIComponent(byId("key").value)}`);
    show("story", html("ol", {}, ...story.map((sentence) => html("li", {}, sentence))));
  } catch (failure) {
    show("story", html("p", { class: "bad" }, /** @type {Error} */ (failure).message));
  }
});

byId("pipelines").addEventListener("change", () => {
  location.hash = byId("pipelines").value;
  show("story");
  refresh();
});
document.addEventListener("visibilitychange", refresh);
refresh();
