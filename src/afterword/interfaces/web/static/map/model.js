// The map's data as the server sends it (see web/map_data.py), with what drawing needs worked out once.

const UNIT = 100_000;
export const SPARSE = 160; // dots, up to which a map has room for titles from the start
const IN_ROWS = 60; // dots, up to which a phone gives each a row of its own

export function readMap(data) {
  const inRows = data.x.length <= IN_ROWS && innerWidth < 600;
  const stretch = data.x.length <= SPARSE && innerWidth > innerHeight ? 1.25 : 1; // titles are wide, and so are screens
  const x = inRows ? fitted(data.x) : Float32Array.from(data.x, (value) => (value * stretch) / UNIT);
  const y = inRows ? rows(data.y) : Float32Array.from(data.y, (value) => value / UNIT);
  const levels = data.regions.map((level, depth) => describeRegions(level, depth, x, y));
  return { ...data, x, y, levels, inRows, count: x.length, box: boxAround(x.keys(), x, y) };
}

// On a narrow screen a title takes most of the width, so dots keep their order and are spaced evenly down it.
function rows(values) {
  const spaced = new Float32Array(values.length);
  [...values.keys()].sort((one, other) => values[one] - values[other]).forEach((dot, row) => (spaced[dot] = (2 * row + 1) / values.length - 1));
  return spaced;
}

function fitted(values) {
  const [least, most] = [Math.min(...values), Math.max(...values)];
  return Float32Array.from(values, (value) => (value - least) / (most - least || 1) - 0.5);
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
