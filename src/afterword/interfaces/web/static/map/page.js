// Starts the map in the app: waits for the layout, reads notes, and lights up what a prompt would recall.

import { closeReader, element, openReader, wireControls } from "./controls.js";
import { readMap } from "./model.js";
import { MapView } from "./view.js";

const POLL_MS = 400;
const TYPING_MS = 150;
const MOST_MISSED = 3;
const GONE = "Afterword is not answering; run `afterword ui` again.";

async function request(url, options) {
  const response = await fetch(url, options).catch(() => Promise.reject(new Error(GONE)));
  if (!response.ok) throw new Error(await response.text());
  return response;
}

// Runs `work` and gives its result to `show`, unless a later call has overtaken it.
function latestOnly() {
  let latest = 0;
  return async (work, show) => {
    const turn = ++latest;
    const result = await work().catch((error) => ({ error: error.message }));
    if (turn === latest) show(result);
  };
}

async function waitForMap() {
  const waiting = document.querySelector("#waiting");
  for (;;) {
    const data = await (await request("/api/map")).json();
    if (!data.progress) return readMap(data);
    waiting.hidden = false;
    waiting.querySelector("p").textContent = data.progress.step;
    waiting.querySelector("progress").value = data.progress.done;
    await new Promise((resolve) => setTimeout(resolve, POLL_MS));
  }
}

function start(map) {
  const dotOf = new Map(map.ids.map((id, dot) => [id, dot]));
  const reading = latestOnly();
  const read = (id) =>
    reading(
      async () => ({ html: await (await request(`/api/notes/${encodeURIComponent(id)}`)).text() }),
      ({ html, error }) => {
        // The server has escaped and sanitised the note.
        const content = error ? [error] : element("div", { innerHTML: html }).childNodes;
        openReader(view, dotOf.get(id) ?? null, ...content);
        const { x, y, scale } = view.camera;
        history.replaceState({ x, y, scale }, ""); // Back from the note's page returns to this spot
      },
    );
  const view = new MapView(document.querySelector("#stage"), map, (dot) => (dot === null ? closeReader(view) : read(map.ids[dot])));
  wireControls(view, (region) => `/notes?region=${region.number}`);
  wirePrompt(view, dotOf, read);
  describe(map);
  const wanted = new URLSearchParams(location.search).get("note");
  if (history.state && performance.getEntriesByType("navigation")[0]?.type === "back_forward") {
    view.camera.jumpTo(history.state);
  } else if (dotOf.has(wanted)) {
    view.choose(dotOf.get(wanted));
    view.showDots([dotOf.get(wanted)]);
  }
}

function wirePrompt(view, dotOf, read) {
  const form = document.querySelector("#try");
  const found = document.querySelector("#found");
  const asking = latestOnly();
  const row = ({ id, title, reason }) =>
    element("li", {}, element("button", { type: "button", onclick: () => read(id) }, title, element("small", {}, reason)));
  const list = (caption, notes, className) =>
    notes.length ? [element("h2", { className: "caption" }, caption), element("ol", { className }, ...notes.map(row))] : [];
  const show = ({ injected = [], passed_over: missed = [], reason, error }) => {
    view.light(injected.map(({ id }) => dotOf.get(id)).filter((dot) => dot !== undefined));
    const why = error || reason ? [element("p", {}, error || reason)] : [];
    found.replaceChildren(...why, ...list("Would be injected", injected, ""), ...list("Passed over", missed.slice(0, MOST_MISSED), "missed"));
  };
  const send = () => request("/api/recall", { method: "POST", body: new URLSearchParams(new FormData(form)) });
  const ask = async () => (form.prompt.value.trim() ? (await send()).json() : {});
  // The first request loads the encoder, so it is sent before the first word is typed.
  form.prompt.addEventListener("focus", () => send().catch(() => {}), { once: true });
  let timer;
  const askSoon = (event) => {
    event.preventDefault();
    clearTimeout(timer);
    timer = setTimeout(() => asking(ask, show), TYPING_MS);
  };
  form.addEventListener("input", askSoon);
  form.addEventListener("submit", askSoon);
}

function withCode(text) {
  return element("p", {}, ...text.split("`").map((part, at) => (at % 2 ? element("code", {}, part) : part)));
}

function describe({ count, remarks, offer_redraw: offerRedraw }) {
  document.querySelector("#count").textContent = `${count.toLocaleString("en")} note${count === 1 ? "" : "s"}`;
  document.querySelector("#remarks").replaceChildren(...remarks.map(withCode));
  document.querySelector("#redraw").classList.toggle("quiet", !offerRedraw);
}

function explain(heading, text) {
  const trouble = document.querySelector("#trouble");
  trouble.querySelector("h2").textContent = heading;
  trouble.querySelector("p").textContent = text;
  trouble.hidden = false;
}

const map = await waitForMap().catch((error) => explain("The map could not be drawn", error.message));
document.querySelector("#waiting").hidden = true;
if (map?.count) {
  for (const part of document.querySelectorAll(".side, #stage")) part.hidden = false;
  start(map);
} else if (map) {
  explain("No note is on the map yet", map.remarks.join(" "));
}
