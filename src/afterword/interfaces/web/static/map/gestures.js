// Mouse, touch and keyboard on the map: drag or arrows to pan; wheel, pinch or +/- to zoom.

const CLICK_SLOP = 5;
const FINGER = { slop: 14, reach: 60 };
const KEY_STEP = 70;
const OWN_KEYS = "input, select, dialog, #reader";
const ARROWS = { ArrowLeft: [1, 0], ArrowRight: [-1, 0], ArrowUp: [0, 1], ArrowDown: [0, -1] };

export function listenForGestures(surface, camera, { onHover, onPick, onReset }) {
  const pointers = new Map();
  let travelled = 0;
  const pointOf = (event) => {
    const { left, top } = surface.getBoundingClientRect();
    return { left: event.clientX - left, top: event.clientY - top };
  };
  const distance = (one, other) => Math.hypot(one.left - other.left, one.top - other.top);

  surface.addEventListener("pointerdown", (event) => {
    if (event.button !== 0) return;
    surface.setPointerCapture(event.pointerId);
    pointers.set(event.pointerId, pointOf(event));
    travelled = pointers.size > 1 ? Infinity : 0;
  });
  surface.addEventListener("pointermove", (event) => {
    const [before, now] = [pointers.get(event.pointerId), pointOf(event)];
    if (!before) return onHover(now);
    pointers.set(event.pointerId, now);
    travelled += distance(before, now);
    const other = [...pointers.values()].find((point) => point !== now);
    if (other) camera.zoomBy(distance(now, other) / Math.max(distance(before, other), 1), other.left, other.top);
    else camera.panBy(now.left - before.left, now.top - before.top);
    onHover(null);
  });
  surface.addEventListener("pointerup", (event) => {
    const { slop = CLICK_SLOP, reach } = event.pointerType === "touch" ? FINGER : {};
    if (pointers.delete(event.pointerId) && travelled < slop) onPick({ ...pointOf(event), reach });
  });
  surface.addEventListener("pointercancel", (event) => pointers.delete(event.pointerId));
  surface.addEventListener("pointerleave", () => onHover(null));

  const onWheel = (event) => {
    event.preventDefault();
    const { left, top } = pointOf(event);
    const pixels = event.deltaY * (event.deltaMode ? 20 : 1);
    // A pinch on a trackpad arrives as a wheel event with ctrlKey and small steps.
    camera.zoomBy(Math.exp(-pixels * (event.ctrlKey ? 0.01 : 0.002)), left, top);
    onHover(null);
  };
  surface.addEventListener("wheel", onWheel, { passive: false });

  // The map gets every key that no control has a use for, so it needs no click first.
  document.addEventListener("keydown", (event) => {
    const others = event.key === "Enter" ? `${OWN_KEYS}, a, button` : OWN_KEYS;
    if (event.ctrlKey || event.metaKey || event.altKey || event.target.closest(others)) return;
    const centre = { left: camera.width / 2, top: camera.height / 2, reach: Infinity };
    if (Object.hasOwn(ARROWS, event.key)) camera.panBy(...ARROWS[event.key].map((step) => step * KEY_STEP));
    else if (event.key === "+" || event.key === "=") camera.zoomBy(1.5);
    else if (event.key === "-") camera.zoomBy(1 / 1.5);
    else if (event.key === "0") onReset();
    else if (event.key === "Enter") onPick(centre);
    else return;
    event.preventDefault();
    onHover(centre);
  });
}
