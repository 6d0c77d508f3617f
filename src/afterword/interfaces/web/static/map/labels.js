// Paints what lies over the dots: rings, region names and titles. A label that would cover another is left out.

import { SPARSE } from "./model.js";

const ROOM_PER_REGION = 15_000; // square pixels, below which a level's names stay hidden
const MOST_IN_VIEW = 350;
const TITLE_LENGTHS = [42, 34, 26, 18];

export class LabelLayer {
  titled = [];
  #taken = [];
  #widths = new Map();

  constructor(canvas) {
    this.context = canvas.getContext("2d");
  }

  // Returns the names of the regions that are on screen.
  paint({ map, camera, radius, ratio, theme, lit, ringed, inkOf }) {
    Object.assign(this, { map, camera, radius, theme });
    [this.#taken, this.titled] = [[], []];
    this.context.setTransform(ratio, 0, 0, ratio, 0, 0);
    this.context.clearRect(0, 0, camera.width, camera.height);
    Object.assign(this.context, { lineJoin: "round", textBaseline: "middle", globalAlpha: 1 });
    for (const dot of ringed) this.#ring(dot, radius + 4, theme.ink);
    for (const dot of lit) this.#light(dot);
    for (const dot of lit) this.#title(dot, 15, `600 13px ${theme.font}`, theme.ink, true);
    this.context.globalAlpha = lit.length ? 0.5 : 1;
    const close = this.#dotsInView();
    for (const dot of close) this.#claim(camera.screenX(map.x[dot]) - 4, camera.screenY(map.y[dot]) - 4, 8, 8, "dot");
    // In rows, titles come first, and a region's name takes what room they leave.
    const shown = map.inRows ? [] : this.#regionNames(inkOf);
    const isTiny = !map.levels.length;
    const titled = map.titles ? close.filter((dot) => !lit.includes(dot)) : [];
    for (const dot of titled) this.#title(dot, radius + 5, `${isTiny && !map.inRows ? 14 : 12}px ${theme.font}`, inkOf(dot), isTiny && !map.inRows);
    return map.inRows ? this.#regionNames(inkOf) : shown;
  }

  #regionNames(inkOf) {
    const { map, camera, theme } = this;
    const hasRoom = (regions) => (3 * camera.scale ** 2) / regions.length > ROOM_PER_REGION;
    const depth = Math.max(map.levels.findLastIndex(hasRoom), 0);
    const size = depth ? 13 : 14.5;
    const font = `650 ${size}px ${theme.font}`;
    const shown = [];
    for (const region of map.levels[depth] ?? []) {
      if (!region.name) continue;
      const width = this.#width(region.name, font);
      const centre = camera.screenX(region.x);
      const isCut = map.count <= SPARSE && centre > 0 && centre < camera.width;
      const x = isCut ? Math.max(Math.min(centre, camera.width - width / 2 - 4), width / 2 + 4) : centre;
      const inside = [-7, -23, 9, -37, 23].map((down) => camera.screenY(region.y) + down);
      const beside = [camera.screenY(region.box.top) - 40, camera.screenY(region.box.bottom) + 26];
      // Names off screen claim their place too, so that none comes and goes during a pan.
      const claims = (kind) => (middle) => this.#claim(x - width / 2 - 4, middle - 9, width + 8, 32, kind);
      // On a sparse map a name keeps off the dots if it can, to leave room for the titles.
      const y = (map.count <= SPARSE ? beside.find(claims("title")) : undefined) ?? inside.find(claims(map.inRows ? "title" : "name"));
      if (y === undefined || x < -width || x > camera.width + width || y < -40 || y > camera.height + 40) continue;
      const count = region.dots.length.toLocaleString("en");
      this.#write(region.name, x, y, font, inkOf(region.dots[0]), "center");
      this.#write(count, x, y + 15, `500 11px ${theme.font}`, theme.soft, "center");
      shown.push(region.name);
    }
    return shown;
  }

  // The dots on screen, or none if there are too many for their titles to be read.
  #dotsInView() {
    const { x, y } = this.map;
    const from = this.camera.mapPoint(0, 0);
    const to = this.camera.mapPoint(this.camera.width, this.camera.height);
    const dots = [];
    for (let dot = 0; dot < x.length; dot++) {
      const inView = x[dot] > from.x && x[dot] < to.x && y[dot] > from.y && y[dot] < to.y;
      if (inView && dots.push(dot) > MOST_IN_VIEW) return [];
    }
    return dots;
  }

  // The dot whose title covers a point, if any.
  titleAt(x, y) {
    return this.titled.find(({ left, middle, width }) => x >= left && x <= left + width && Math.abs(y - middle) <= 9)?.dot;
  }

  // Writes the longest form of a title that there is room for.
  #title(dot, gap, font, colour, anywhere) {
    const letters = [...this.map.titles[dot].replaceAll("`", "")];
    const [x, y] = [this.camera.screenX(this.map.x[dot]), this.camera.screenY(this.map.y[dot])];
    for (const length of TITLE_LENGTHS) {
      const text = letters.length > length ? `${letters.slice(0, length - 1).join("").trimEnd()}…` : letters.join("");
      const width = this.#width(text, font);
      const last = this.camera.width - 3 - width;
      // Beside its dot if at all possible: above or below, it could belong to a neighbour.
      const places = [[x + gap, y], [x - gap - width, y]];
      const centred = Math.max(Math.min(x - width / 2, last), 3);
      if (anywhere && x > 0 && x < this.camera.width) places.push([centred, y + gap + 6], [centred, y - gap - 6]);
      const [left, middle] = places.find(([left, middle]) => left >= 3 && left <= last && this.#claim(left, middle - 8, width, 16, "title")) ?? [];
      if (left === undefined) continue;
      this.#write(text, left, middle, font, colour, "left");
      return this.titled.push({ dot, left, middle, width });
    }
  }

  #light(dot) {
    this.context.fillStyle = this.theme.accent;
    this.#ring(dot, 8, this.theme.paper);
    this.context.fill();
    this.#ring(dot, 10, this.theme.accent);
  }

  #ring(dot, radius, colour) {
    Object.assign(this.context, { strokeStyle: colour, lineWidth: 2 });
    this.context.beginPath();
    this.context.arc(this.camera.screenX(this.map.x[dot]), this.camera.screenY(this.map.y[dot]), radius, 0, 2 * Math.PI);
    this.context.stroke();
  }

  // Takes a rectangle if it is free. Only titles keep off the dots.
  #claim(left, top, width, height, kind) {
    const box = { left, top, right: left + width, bottom: top + height, kind };
    const blocks = (other) =>
      other.left < box.right && left < other.right && other.top < box.bottom && top < other.bottom &&
      (other.kind !== "dot" || kind === "title");
    return !this.#taken.some(blocks) && this.#taken.push(box) > 0;
  }

  #width(text, font) {
    const key = `${font} ${text}`;
    if (!this.#widths.has(key)) {
      this.context.font = font;
      this.#widths.set(key, this.context.measureText(text).width);
    }
    return this.#widths.get(key);
  }

  #write(text, x, y, font, colour, textAlign) {
    Object.assign(this.context, { font, textAlign, fillStyle: colour, strokeStyle: this.theme.paper, lineWidth: 4 });
    this.context.strokeText(text, x, y);
    this.context.fillText(text, x, y);
  }
}
