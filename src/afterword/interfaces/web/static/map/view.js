// The map on screen: three canvases, a camera, and the state of what is coloured, lit and chosen.

import { Camera } from "./camera.js";
import { colouring } from "./colours.js";
import { DotLayer } from "./dots.js";
import { listenForGestures } from "./gestures.js";
import { LabelLayer } from "./labels.js";
import { boxAround } from "./model.js";
import { moveTerrain, paintTerrain } from "./terrain.js";

const MOST_SPOKEN = 40;

export class MapView {
  #lit = [];
  #hovered = null;
  #chosen = null;
  #by = "region";
  #only = null;
  #dotsAreStale = true;
  #frame = 0;

  // `onPick` gets the dot that was clicked, or null for a click beside all dots.
  constructor(stage, map, onPick) {
    Object.assign(this, { stage, map });
    const [terrain, dots, labels] = stage.querySelectorAll("canvas");
    Object.assign(this, { terrain, surface: labels, dots: new DotLayer(dots), labels: new LabelLayer(labels) });
    this.tip = stage.querySelector(".tip");
    this.camera = new Camera(() => {
      this.#repaint(true);
      stage.dispatchEvent(new Event("move"));
    });
    listenForGestures(this.surface, this.camera, {
      onHover: (point) => this.#hover(point && this.#dotAt(point)),
      onPick: (point) => onPick(this.#dotAt(point)),
      onReset: () => this.showAll(),
    });
    this.#resize();
    this.camera.jumpTo(this.#wholeMap());
    new ResizeObserver(() => this.#resize()).observe(stage);
  }

  // Shows newer data from the same spot. The caller colours, lights and chooses again.
  replace(map) {
    [this.map, this.painted, this.#lit, this.#hovered, this.#chosen] = [map, null, [], null, null];
    this.#resize();
  }

  // Colours the dots, greying all but the group numbered `only`. Returns the legend's groups.
  colour(by = this.#by, only = null) {
    [this.#by, this.#only] = [by, only];
    this.theme = readTheme(this.stage);
    const { groups, of, muted } = (this.scheme = colouring(this.map, by, this.theme.dark));
    // Rare groups go on top, or three recent notes would be lost under thousands of old ones.
    const buckets = groups.map((group, number) => ({ depth: number === only ? 0 : group.count, dots: [] }));
    of.forEach((number, dot) => buckets[number].dots.push(dot));
    const order = Uint32Array.from(buckets.sort((one, other) => other.depth - one.depth).flatMap(({ dots }) => dots));
    this.painted = {
      x: new Float32Array(order).map((dot) => this.map.x[dot]),
      y: new Float32Array(order).map((dot) => this.map.y[dot]),
      colour: order.map((dot) => (only === null || of[dot] === only ? groups[of[dot]].pixel : muted)),
    };
    paintTerrain(this.terrain, this.painted);
    this.#repaint(true);
    return groups;
  }

  light(dots, { stay = false } = {}) {
    this.#lit = dots;
    this.stage.classList.toggle("dimmed", dots.length > 0);
    if (!stay && dots.some((dot) => !this.#isOnScreen(dot))) this.showAll();
    this.#repaint();
  }

  choose(dot) {
    this.#chosen = dot;
    this.#repaint();
  }

  showAll() {
    this.camera.flyTo(this.#wholeMap());
  }

  showDots(dots) {
    const view = this.camera.viewOf(boxAround(dots, this.map.x, this.map.y));
    const closeEnough = Math.max(this.#wholeMap().scale, 65 * Math.sqrt(this.map.count));
    this.camera.flyTo({ ...view, scale: Math.min(view.scale, closeEnough) });
  }

  #wholeMap() {
    const view = this.camera.viewOf(this.map.box);
    // A handful of notes is not stretched to the corners of the screen.
    return { ...view, scale: Math.min(view.scale, 90 * Math.sqrt(this.map.count)) };
  }

  #resize() {
    const { camera, stage } = this;
    this.ratio = Math.min(devicePixelRatio, 2);
    Object.assign(camera, { width: Math.max(stage.clientWidth, 1), height: Math.max(stage.clientHeight, 1) });
    const whole = this.#wholeMap().scale;
    Object.assign(camera, { minScale: whole / 2, maxScale: Math.max(whole * 4, 400 * Math.sqrt(this.map.count)) });
    const [width, height] = [camera.width, camera.height].map((size) => Math.ceil(size * this.ratio));
    this.dots.resize(width, height);
    Object.assign(this.surface, { width, height });
    this.#dotsAreStale = true;
    if (this.painted) this.#paint(); // now, since resizing has cleared the canvases
  }

  get #radius() {
    const spacing = this.camera.scale * Math.sqrt(2 / this.map.count);
    return Math.min(Math.max(0.56 * spacing ** 0.56, 0.65), 6.5);
  }

  #isOnScreen(dot) {
    const { camera, map } = this;
    const [left, top] = [camera.screenX(map.x[dot]), camera.screenY(map.y[dot])];
    return left > 0 && top > 0 && left < camera.width && top < camera.height;
  }

  // The dot under a point, or the one whose title is there, or else the nearest within reach.
  #dotAt({ left, top, reach = this.#radius + 12 }) {
    const { x, y } = this.map;
    const point = this.camera.mapPoint(left, top);
    const gapTo = (dot) => (x[dot] - point.x) ** 2 + (y[dot] - point.y) ** 2;
    const lit = this.#lit.find((dot) => gapTo(dot) < (11 / this.camera.scale) ** 2);
    let [best, bestGap] = [null, (reach / this.camera.scale) ** 2];
    for (let dot = 0; dot < x.length; dot++) if (gapTo(dot) < bestGap) [best, bestGap] = [dot, gapTo(dot)];
    const isOnDot = best !== null && bestGap < ((this.#radius + 2) / this.camera.scale) ** 2;
    return lit ?? (isOnDot ? best : (this.labels.titleAt(left, top) ?? best));
  }

  #hover(dot) {
    if (dot === null && this.#hovered === null) return;
    this.#hovered = dot;
    this.surface.classList.toggle("on-dot", dot !== null && Boolean(this.map.titles));
    this.#repaint();
  }

  #repaint(moved = false) {
    this.#dotsAreStale ||= moved;
    this.#frame ||= requestAnimationFrame(() => {
      this.#frame = 0;
      this.#paint();
    });
  }

  #paint() {
    const { map, camera, ratio, theme } = this;
    const radius = this.#radius;
    if (this.#dotsAreStale) {
      this.dots.paint(this.painted, camera, radius, ratio);
      moveTerrain(this.terrain, camera);
      this.#dotsAreStale = false;
    }
    const ringed = [this.#hovered, this.#chosen].filter((dot) => dot !== null);
    const inkOf = (dot) => this.#inkOf(dot);
    const shown = this.labels.paint({ map, camera, radius, ratio, theme, lit: this.#lit, ringed, inkOf });
    // A canvas says nothing to a screen reader.
    const titles = this.labels.titled.slice(0, MOST_SPOKEN).map(({ dot }) => map.titles[dot]);
    const spoken = [shown.length && `Regions in view: ${shown.join(", ")}`, titles.length && `Titles: ${titles.join("; ")}`];
    this.surface.setAttribute("aria-description", spoken.filter(Boolean).join(". "));
    this.#placeTip();
  }

  // The colour of the words that belong to a dot.
  #inkOf(dot) {
    if (this.#by !== "region" || this.#only !== null) return this.theme.ink;
    const { colour } = this.scheme.groups[this.scheme.of[dot]];
    return `color-mix(in oklab, ${colour} 38%, ${this.theme.ink})`;
  }

  #placeTip() {
    const { map, camera, tip } = this;
    const dot = this.#hovered;
    const region = dot === null ? "" : map.regions.map(({ names, of }) => names[of[dot]]).findLast(Boolean);
    const title = dot === null ? "" : map.titles?.[dot];
    tip.hidden = !title && !region;
    if (tip.hidden) return;
    tip.firstElementChild.textContent = title ?? "";
    tip.lastElementChild.textContent = [map.type?.names[map.type.of[dot]], region].filter(Boolean).join(" in ");
    const left = Math.min(camera.screenX(map.x[dot]) + 14, camera.width - tip.offsetWidth - 8);
    const top = Math.min(camera.screenY(map.y[dot]) + 14, camera.height - tip.offsetHeight - 8);
    tip.style.transform = `translate(${Math.max(left, 8)}px, ${Math.max(top, 8)}px)`;
  }
}

// The page's colours reach the canvases through properties of the stage, which the browser has resolved.
function readTheme(stage) {
  const style = getComputedStyle(stage);
  return {
    dark: Number(style.backgroundColor.match(/\d+/)[0]) < 128,
    paper: style.backgroundColor,
    ink: style.color,
    soft: style.textDecorationColor,
    accent: style.caretColor,
    font: style.fontFamily,
  };
}
