// The controls that the app and an exported map share: colour choice, legend, zoom buttons and the reader.

const LEGEND_ROWS = 60;

export function element(tag, properties = {}, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children);
  return made;
}

// `listLink(region)` may give the address of a list of the region's notes. Returns what redraws the legend.
export function wireControls(view, listLink = () => null) {
  const choices = document.querySelector("#colour-by");
  const recolour = () => showLegend(view, choices?.querySelector(":checked").value ?? "region", listLink);
  choices?.addEventListener("change", recolour);
  matchMedia("(prefers-color-scheme: dark)").addEventListener("change", recolour);
  document.addEventListener("themechange", recolour);
  recolour();
  const { camera } = view;
  const zoom = (factor) => camera.flyTo({ x: camera.x, y: camera.y, scale: camera.scale * factor });
  document.querySelector("#zoom-in").addEventListener("click", () => zoom(2));
  document.querySelector("#zoom-out").addEventListener("click", () => zoom(0.5));
  document.querySelector("#zoom-all").addEventListener("click", () => view.showAll());
  document.querySelector("#reader-close").addEventListener("click", () => closeReader(view));
  document.querySelector("#reader").addEventListener("click", scrollWithinReader);
  document.addEventListener("keydown", (event) => {
    if (event.key !== "Escape" || event.target.closest("dialog")) return;
    closeReader(view);
    const prompt = document.querySelector("#prompt");
    if (prompt) Object.assign(prompt, { value: "" }).dispatchEvent(new Event("input", { bubbles: true }));
  });
  return recolour;
}

// A link to a heading or a footnote adds no step to the browser's history.
function scrollWithinReader(event) {
  const link = event.target.closest('a[href^="#"]');
  if (!link) return;
  event.preventDefault();
  document.getElementById(link.hash.slice(1))?.scrollIntoView({ block: "nearest" });
}

function showLegend(view, by, listLink) {
  const legend = document.querySelector("#legend");
  const rows = view.colour(by)
    .map((group, number) => ({ ...group, number }))
    .filter(({ count }) => count)
    .sort((one, other) => one.step - other.step || other.count - one.count)
    .slice(0, LEGEND_ROWS);
  const single = (button, { number }) => {
    const pressed = button.ariaPressed !== "true";
    for (const other of legend.querySelectorAll("button")) other.ariaPressed = String(pressed && other === button);
    view.colour(by, pressed ? number : null);
  };
  const row = (group) => {
    const key = element("i");
    key.style.background = group.colour;
    const name = element("span", { title: group.name, className: group.label ? "path" : "" }, element("bdi", {}, group.label ?? group.name));
    const button = element("button", { type: "button" }, key, name, element("small", {}, group.count.toLocaleString("en")));
    if (by !== "region") button.ariaPressed = "false";
    button.addEventListener("click", () => {
      if (by !== "region") single(button, group);
      else view.showDots(group.region?.dots ?? view.map.x.keys());
    });
    const href = group.region && listLink(group.region);
    const link = href ? [element("a", { href, ariaLabel: `List the notes of ${group.name}` }, "list")] : [];
    return element("li", {}, button, ...link);
  };
  legend.replaceChildren(...rows.map(row));
}

export function openReader(view, dot, ...content) {
  document.querySelector("#reader-note").replaceChildren(...content);
  view.choose(dot);
  const reader = document.querySelector("#reader");
  reader.hidden = false;
  reader.scrollTop = 0;
  reader.focus({ preventScroll: true });
  if (dot !== null) {
    const { camera, map } = view;
    const [left, free] = [camera.screenX(map.x[dot]), camera.width - reader.offsetWidth];
    const isCovered = left > free - 40 && camera.screenY(map.y[dot]) < reader.offsetHeight + 40;
    if (isCovered && free > 200) camera.flyTo({ ...camera, x: camera.x + (left - free / 2) / camera.scale });
  }
}

export function closeReader(view) {
  const reader = document.querySelector("#reader");
  if (reader.contains(document.activeElement)) view.surface.focus({ preventScroll: true });
  reader.hidden = true;
  reader.dispatchEvent(new Event("close"));
  view.choose(null);
}
