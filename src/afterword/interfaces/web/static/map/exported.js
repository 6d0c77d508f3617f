// Starts a map that was written to one file. Its data is in the page, and it makes no request.

import { closeReader, element, openReader, wireControls } from "./controls.js";
import { readMap } from "./model.js";
import { MapView } from "./view.js";

const MOST_MATCHES = 30;
const map = readMap(JSON.parse(document.querySelector("#map-data").textContent));

function read(view, dot) {
  if (dot === null || !map.titles) return closeReader(view);
  const text = element("div", { className: "prose" });
  text.innerHTML = map.html?.[dot] ?? ""; // sanitised when the file was written
  openReader(view, dot, element("h2", {}, map.titles[dot]), text);
}

function findTitles(view, query) {
  const words = query.toLowerCase().split(/\s+/).filter(Boolean);
  const matches = (dot) => words.every((word) => map.titles[dot].toLowerCase().includes(word));
  const dots = words.length ? [...map.x.keys()].filter(matches).slice(0, MOST_MATCHES) : [];
  const row = (dot) => element("li", {}, element("button", { onclick: () => read(view, dot) }, map.titles[dot]));
  view.light(dots);
  const found = dots.length ? element("ol", {}, ...dots.map(row)) : element("p", {}, "No title has these words.");
  document.querySelector("#found").replaceChildren(words.length ? found : "");
}

if (map.count) {
  const view = new MapView(document.querySelector("#stage"), map, (dot) => read(view, dot));
  wireControls(view);
  document.querySelector("#prompt")?.addEventListener("input", (event) => findTitles(view, event.target.value));
}
