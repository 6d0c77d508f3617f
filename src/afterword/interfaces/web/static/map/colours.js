// Ways to colour the dots. Each gives `groups` (the legend) and `of` (the group of each dot).

const TYPE_HUES = { gotcha: 30, pattern: 150, decision: 295, reference: 250, project: 75, feedback: 345, user: 195, page: 115 };
const AGES = [[7, "This week"], [31, "This month"], [183, "Six months"], [366, "This year"], [Infinity, "Older"]];
const USES = [[20, "20 times or more"], [5, "5 to 19 times"], [2, "2 to 4 times"], [1, "Once"], [0, "Never injected"]];
const REGION_HUES = [250, 280, 315, 350, 25, 55, 85, 125, 155, 190, 220];
const GOLDEN_ANGLE = 137.5;
const PROJECT_COLOURS = 11;

export function colouring(map, by, dark) {
  const hue = (angle) => `oklch(${dark ? "0.76 0.125" : "0.6 0.145"} ${angle})`;
  const grey = dark ? "oklch(0.46 0.015 260)" : "oklch(0.77 0.012 260)";
  // From a vivid warm colour for the first step to a quiet cool one, so that the order can be read.
  const ramp = (step) =>
    step === 4 ? grey : `oklch(${dark ? 0.86 - step * 0.085 : 0.55 + step * 0.05} ${0.19 - step * 0.03} ${dark ? 75 - step * 58 : 25 - step * 42})`;
  const schemes = { region: byRegion, type: byType, project: byProject, age: byAge, use: byUse };
  const { groups, of } = schemes[by](map, { hue, grey, ramp });
  for (const group of groups) Object.assign(group, { count: 0, pixel: pixelOf(group.colour) });
  for (const number of of) groups[number].count += 1;
  return { groups, of, muted: pixelOf(dark ? "#30343c" : "#e2dfd8") };
}

function byRegion(map, { hue }) {
  if (!map.levels.length) return { groups: [{ name: "Notes", colour: hue(250) }], of: new Uint8Array(map.count) };
  const groups = map.regions[0].names.map((name) => ({ name: name || "Unnamed", colour: hue(0) }));
  // From the largest down, each region takes the unused hue that is least like those of the regions near it.
  const painted = [];
  for (const region of map.levels[0]) {
    const likeness = (one, other) => ((1 + Math.cos(((one - other) * Math.PI) / 180)) / 2) ** 4;
    const nearness = ({ x, y }) => 1 / (0.05 + (x - region.x) ** 2 + (y - region.y) ** 2) ** 1.5;
    const clash = (angle) => painted.reduce((sum, other) => sum + likeness(angle, other.angle) * nearness(other), 0);
    const round = painted.slice(painted.length - (painted.length % REGION_HUES.length));
    const unused = REGION_HUES.filter((angle) => !round.some((other) => other.angle === angle));
    const angle = unused.reduce((best, next) => (clash(next) < clash(best) ? next : best));
    painted.push({ x: region.x, y: region.y, angle });
    Object.assign(groups[region.number], { region, colour: hue(angle) });
  }
  return { groups, of: map.regions[0].of };
}

function byType({ type }, { hue, grey }) {
  const colour = (name) => (Object.hasOwn(TYPE_HUES, name) ? hue(TYPE_HUES[name]) : grey);
  return { groups: type.names.map((name) => ({ name, colour: colour(name) })), of: type.of };
}

function byProject({ project }, { hue, grey }) {
  const groups = project.names.map((name, rank) => ({
    name: name || "Everywhere",
    colour: name && rank <= PROJECT_COLOURS ? hue(250 + rank * GOLDEN_ANGLE) : grey,
  }));
  return { groups, of: project.of };
}

function byAge({ age }, { ramp }) {
  const groups = AGES.map(([, name], step) => ({ name, colour: ramp(step), step }));
  return { groups, of: age.map((days) => AGES.findIndex(([limit]) => days < limit)) };
}

function byUse({ use }, { ramp }) {
  const groups = USES.map(([, name], step) => ({ name, colour: ramp(step), step }));
  return { groups, of: use.map((times) => USES.findIndex(([least]) => times >= least)) };
}

const swatch = new OffscreenCanvas(1, 1).getContext("2d", { willReadFrequently: true });

// A CSS colour as the low 24 bits of a canvas pixel.
function pixelOf(colour) {
  swatch.fillStyle = colour;
  swatch.fillRect(0, 0, 1, 1);
  const [red, green, blue] = swatch.getImageData(0, 0, 1, 1).data;
  return red | (green << 8) | (blue << 16);
}
