// Starts the map in the app: waits for the layout, keeps it current, and lights up what a prompt would recall.

import { request, withCode } from "../request.js";
import { closeReader, element, openReader, wireControls } from "./controls.js";
import { readMap } from "./model.js";
import { MapView } from "./view.js";

const POLL_MS = 400;
const WATCH_MS = 3000;
const TYPING_MS = 150;
const MOST_MISSED = 3;

const pause = (milliseconds) => new Promise((resolve) => setTimeout(resolve, milliseconds));

// Runs `work` and gives its result to `show`, unless a later call has overtaken it.
function latestOnly() {
  let latest = 0;
  return async (work, show) => {
    const turn = ++latest;
    const result = await work().catch((error) => ({ error: error.message }));
    if (turn === latest) show(result);
  };
}

async function fetchMap(onProgress = () => {}) {
  for (;;) {
    const data = await (await request("/api/map")).json();
    if (!data.progress) return readMap(data);
    onProgress(data.progress);
    await pause(POLL_MS);
  }
}

function showProgress({ step, done }) {
  const waiting = document.querySelector("#waiting");
  waiting.hidden = false;
  waiting.querySelector("p").textContent = step;
  waiting.querySelector("progress").value = done;
}

// Calls `update` whenever the notes have changed. A failed try is repeated, so the map outlives a restart.
async function watchNotes(update) {
  let shown = Number(document.querySelector("#main").dataset.version);
  const look = async () => {
    const version = await (await request("/api/version")).json();
    if (version !== shown) await update();
    shown = version;
  };
  for (;;) {
    await pause(WATCH_MS);
    if (!document.hidden) await look().catch(() => {});
  }
}

class MapPage {
  #form = document.querySelector("#try");
  #reading = latestOnly();
  #asking = latestOnly();
  #lit = [];
  #note = null;

  constructor(map) {
    const onPick = (dot) => (dot === null ? closeReader(this.view) : this.#read(this.view.map.ids[dot]));
    this.view = new MapView(document.querySelector("#stage"), map, onPick);
    this.recolour = wireControls(this.view, (region) => `/notes?region=${region.number}`);
    document.querySelector("#reader").addEventListener("close", () => (this.#note = null));
    this.#wirePrompt();
    describe(map);
    const wanted = this.#dotOf(new URLSearchParams(location.search).get("note"));
    if (history.state) {
      this.#restore(history.state);
    } else if (wanted !== null) {
      this.view.choose(wanted);
      this.view.showDots([wanted]);
    }
    this.#keepForBack();
  }

  replace(map) {
    if (!map.count) return location.reload();
    this.view.replace(map);
    this.recolour();
    this.view.choose(this.#dotOf(this.#note));
    this.#light({ stay: true });
    describe(map);
    this.#ask({ stay: true });
  }

  #dotOf(id) {
    const dot = this.view.map.ids.indexOf(id);
    return dot < 0 ? null : dot;
  }

  #light(options) {
    this.view.light(this.#lit.map((id) => this.#dotOf(id)).filter((dot) => dot !== null), options);
  }

  #read(id) {
    this.#reading(
      async () => ({ html: await (await request(`/api/notes/${encodeURIComponent(id)}`)).text() }),
      ({ html, error }) => {
        // The server has escaped and sanitised the note.
        const content = error ? [element("p", {}, ...withCode(error))] : element("div", { innerHTML: html }).childNodes;
        openReader(this.view, this.#dotOf(id), ...content);
        this.#note = id;
      },
    );
  }

  #send() {
    return request("/api/recall", { method: "POST", body: new URLSearchParams(new FormData(this.#form)) });
  }

  #ask(options) {
    const answer = async () => (this.#form.prompt.value.trim() ? (await this.#send()).json() : {});
    this.#asking(answer, ({ injected = [], passed_over: missed = [], reason, error }) => {
      this.#lit = injected.map(({ id }) => id);
      this.#light(options);
      const why = error || reason ? [element("p", {}, ...withCode(error || reason))] : [];
      const lists = [...this.#list("Would be injected", injected, ""), ...this.#list("Passed over", missed.slice(0, MOST_MISSED), "missed")];
      document.querySelector("#found").replaceChildren(...why, ...lists);
    });
  }

  #list(caption, notes, className) {
    const row = ({ id, title, reason }) =>
      element("li", {}, element("button", { type: "button", onclick: () => this.#read(id) }, title, element("small", {}, ...withCode(reason))));
    return notes.length ? [element("h2", { className: "caption" }, caption), element("ol", { className }, ...notes.map(row))] : [];
  }

  #wirePrompt() {
    const form = this.#form;
    // The first request loads the encoder, so it is sent before the first word is typed.
    form.prompt.addEventListener("focus", () => this.#send().catch(() => {}), { once: true });
    let timer;
    const askSoon = (event) => {
      event.preventDefault();
      clearTimeout(timer);
      if (form.prompt.value) timer = setTimeout(() => this.#ask(), TYPING_MS);
      else this.#ask();
    };
    form.addEventListener("input", askSoon);
    form.addEventListener("submit", askSoon);
  }

  // Keeps what is on screen with this step of the browser's history: when it settles, and before a link leads away.
  #keepForBack() {
    const keep = () => {
      const { x, y, scale } = this.view.camera;
      const by = document.querySelector("#colour-by :checked").value;
      history.replaceState({ view: { x, y, scale }, by, note: this.#note, fields: [...new FormData(this.#form)] }, "");
    };
    let timer;
    const keepSoon = () => {
      clearTimeout(timer);
      timer = setTimeout(keep, TYPING_MS);
    };
    for (const name of ["move", "input", "close", "focusin"]) document.addEventListener(name, keepSoon, true);
    document.addEventListener("click", (event) => event.target.closest("a") && keep(), true);
    addEventListener("beforeunload", keep);
  }

  #restore({ view, by, note, fields }) {
    this.view.camera.jumpTo(view);
    document.querySelector(`#colour-by [value="${by}"]`).checked = true;
    this.recolour();
    for (const [name, value] of fields) if (this.#form[name]) this.#form[name].value = value;
    this.#ask({ stay: true });
    if (this.#dotOf(note) !== null) this.#read(note);
  }
}

function describe({ count, remarks, offer_redraw: offerRedraw }) {
  document.querySelector("#count").textContent = `${count.toLocaleString("en")} note${count === 1 ? "" : "s"}`;
  document.querySelector("#remarks").replaceChildren(...remarks.map((remark) => element("p", {}, ...withCode(remark))));
  document.querySelector("#redraw").classList.toggle("quiet", !offerRedraw);
}

function explain(heading, text) {
  const trouble = document.querySelector("#trouble");
  trouble.querySelector("h2").textContent = heading;
  trouble.querySelector("p").replaceChildren(...withCode(text));
  trouble.hidden = false;
}

async function start() {
  const map = await fetchMap(showProgress).catch((error) => explain("The map could not be drawn", error.message));
  document.querySelector("#waiting").hidden = true;
  if (!map?.count) return map && explain("No note is on the map yet", map.remarks.join(" "));
  for (const part of document.querySelectorAll(".side, #stage")) part.hidden = false;
  return new MapPage(map);
}

const page = document.querySelector("#stage") && (await start());
watchNotes(async () => (page ? page.replace(await fetchMap()) : location.reload()));
