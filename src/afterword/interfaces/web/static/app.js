// What every page shares: the theme switch and the keyboard. The pages work without this file, but for the map.
//
// Markup opts in: `data-key="e"` clicks an element on that key, and j and k move between `data-step` elements.
// Inside a step, a key belongs to that step alone.

import "./forms.js";

const THEMES = ["auto", "light", "dark"];
const STEP = ".list > li, [data-step]:not(a)";
const YEAR_SECONDS = 31_536_000;

document.querySelector("#theme").addEventListener("click", ({ currentTarget: button }) => {
  const { dataset } = document.documentElement;
  dataset.theme = THEMES[(THEMES.indexOf(dataset.theme) + 1) % THEMES.length];
  // A cookie, since local storage is per port and the port may change.
  document.cookie = `afterword-theme=${dataset.theme}; path=/; max-age=${YEAR_SECONDS}; samesite=lax`;
  button.textContent = `Theme: ${dataset.theme}`;
  document.dispatchEvent(new Event("themechange"));
});

document.querySelector("#help").addEventListener("click", () => document.querySelector("#keys").showModal());

for (const select of document.querySelectorAll(".filters select")) {
  select.addEventListener("change", () => select.form.requestSubmit());
}

function step(direction) {
  const steps = [...document.querySelectorAll("[data-step]")];
  const at = steps.indexOf(document.activeElement.closest("[data-step]"));
  steps[at < 0 ? 0 : at + direction]?.focus();
}

function elementFor(keys) {
  const selector = `[data-key="${CSS.escape(keys)}"]`;
  const inStep = document.activeElement.closest(STEP)?.querySelector(selector);
  return inStep ?? [...document.querySelectorAll(selector)].find((found) => !found.closest(STEP));
}

let prefix = "";
document.addEventListener("keydown", (event) => {
  const { key, target } = event;
  if (target.matches("textarea, select, input:not([type=radio], [type=checkbox])")) {
    if (key === "Escape") target.blur();
    return;
  }
  if (event.ctrlKey || event.metaKey || event.altKey || target.closest("dialog")) return;
  const keys = prefix + key;
  prefix = keys === "g" ? "g " : "";
  if (keys === "j" || keys === "k") return step(keys === "j" ? 1 : -1);
  const found = elementFor(keys);
  // A key that is held down must not answer the whole inbox.
  if (!found || event.repeat) return;
  event.preventDefault();
  if (found.matches("input[type=search]")) found.focus();
  else found.click();
});
