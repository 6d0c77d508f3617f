// The map's data as the server sends it (see web/map_data.py), with what drawing needs worked out once.

const UNIT = 100_000;
export const SPARSE = 160; // dots, up to which a map has room for titles from the start

export function readMap(data) {
  // Titles are wide, so a sparse map takes the shape of the screen.
  const stretch = data.x.length > SPARSE ? 1 : innerWidth > innerHeight ? 1.25 : 0.8;
  const x = Float32Array.from(data.x, (value) => (value * stretch) / UNIT);
  const y = Float32Array.from(data.y, (value) => value / UNIT);
  const levels = data.regions.map((level, depth) => describeRegions(level, depth, x, y));
  return { ...data, x, y, levels, count: x.length, box: boxAround(x.keys(), x, y) };
}

export function boxAround(dots, x, y) {
  const box = { left: Infinity, right: -Infinity, top: Infinity, bottom: -Infinity };
  for (const dot of dots) {
    box.left = Math.min(box.left, x[dot]);
    box.right = Math.max(box.right, x[dot]);
    box.top = Math.min(box.top, y[dot]);
    box.bottom = Math.max(box.bottom, y[dot]);
  }
  return box;
}

// The regions of one level that have notes, largest first.
function describeRegions({ names, of }, depth, x, y) {
  const regions = names.map((name, number) => ({ name, number, depth, dots: [] }));
  of.forEach((number, dot) => regions[number].dots.push(dot));
  const mean = (dots, axis) => dots.reduce((sum, dot) => sum + axis[dot], 0) / dots.length;
  return regions
    .filter(({ dots }) => dots.length)
    .map((region) => ({
      ...region,
      x: mean(region.dots, x),
      y: mean(region.dots, y),
      box: boxAround(region.dots, x, y),
    }))
    .sort((one, other) => other.dots.length - one.dots.length);
}
