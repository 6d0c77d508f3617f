// What part of the map is on screen. Map units run from about -1 to 1; `scale` is CSS pixels a unit.

const FLIGHT_MS = 450;
const LABEL_ROOM = 64;

export class Camera {
  x = 0;
  y = 0;
  scale = 1;
  width = 1;
  height = 1;
  minScale = 1;
  maxScale = 1;
  #flight = 0;

  constructor(onMove) {
    this.onMove = onMove;
  }

  screenX(x) {
    return (x - this.x) * this.scale + this.width / 2;
  }

  screenY(y) {
    return (y - this.y) * this.scale + this.height / 2;
  }

  mapPoint(left, top) {
    return {
      x: (left - this.width / 2) / this.scale + this.x,
      y: (top - this.height / 2) / this.scale + this.y,
    };
  }

  panBy(across, down) {
    this.jumpTo({ x: this.x - across / this.scale, y: this.y - down / this.scale, scale: this.scale });
  }

  // The point under (left, top) stays where it is.
  zoomBy(factor, left = this.width / 2, top = this.height / 2) {
    const anchor = this.mapPoint(left, top);
    const scale = this.#allowed(this.scale * factor);
    const kept = this.scale / scale;
    this.jumpTo({ x: anchor.x + (this.x - anchor.x) * kept, y: anchor.y + (this.y - anchor.y) * kept, scale });
  }

  // The view that shows all of a box, with room around it for labels.
  viewOf({ left, right, top, bottom }) {
    const across = (this.width * 0.82) / Math.max(right - left, 1e-6);
    const down = Math.max(this.height - 2 * LABEL_ROOM, this.height / 2) / Math.max(bottom - top, 1e-6);
    return { x: (left + right) / 2, y: (top + bottom) / 2, scale: Math.min(across, down) };
  }

  jumpTo(view) {
    cancelAnimationFrame(this.#flight);
    this.#set(view);
  }

  flyTo(view) {
    if (matchMedia("(prefers-reduced-motion: reduce)").matches) return this.jumpTo(view);
    cancelAnimationFrame(this.#flight);
    const { x, y, scale } = this;
    const growth = this.#allowed(view.scale) / scale;
    const start = performance.now();
    const step = () => {
      const time = Math.min((performance.now() - start) / FLIGHT_MS, 1);
      const eased = 1 - (1 - time) ** 3;
      this.#set({ x: x + (view.x - x) * eased, y: y + (view.y - y) * eased, scale: scale * growth ** eased });
      if (time < 1) this.#flight = requestAnimationFrame(step);
    };
    step();
  }

  #allowed(scale) {
    return Math.min(Math.max(scale, this.minScale), this.maxScale);
  }

  #set({ x, y, scale }) {
    const nearMap = (value) => Math.min(Math.max(value, -2), 2);
    this.x = nearMap(x);
    this.y = nearMap(y);
    this.scale = this.#allowed(scale);
    this.onMove();
  }
}
