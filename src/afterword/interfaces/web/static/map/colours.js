// Ways to colour the dots. Each gives `groups` (the legend) and `of` (the group of each dot).

const TYPE_HUES = { gotcha: 30, pattern: 150, decision: 295, reference: 250, project: 75, feedback: 345, user: 195, page: 115 };
const AGES = [[7, "This week"], [31, "This month"], [183, "Six months"], [366, "This year"], [Infinity, "Older"]];
const USES = [[20, "20 times or more"], [5, "5 to 19 times"], [2, "2 to 4 times"], [1, "Once"], [0, "Never injected"]];
// map/numbering.py numbers the regions so that neighbours lie far apart on this wheel.
const [HUES, STRIDE] = [11, 4];
const wheel = (number) => 250 + (((number * STRIDE) % HUES) * 360) / HUES;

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
  const groups = map.regions[0].names.map((name, number) => ({ name: name || "Unnamed", colour: hue(wheel(number)) }));
  for (const region of map.levels[0]) groups[region.number].region = region;
  return { groups, of: map.regions[0].of };
}

function byType({ type }, { hue, grey }) {
  const colour = (name) => (Object.hasOwn(TYPE_HUES, name) ? hue(TYPE_HUES[name]) : grey);
  return { groups: type.names.map((name) => ({ name, colour: colour(name) })), of: type.of };
}

// A project's hue comes from its name. If an earlier project has that hue, it takes the next free one.
function byProject({ project }, { hue, grey }) {
  const taken = new Set();
  const colourOf = (name) => {
    let number = [...name].reduce((hash, letter) => (hash * 31 + letter.codePointAt(0)) % 1_000_003, 0) % HUES;
    while (taken.has(number)) number = (number + 1) % HUES;
    if (taken.add(number).size === HUES) taken.clear();
    return hue(wheel(number));
  };
  const groups = project.names.map((name, at) =>
    name ? { name, label: project.labels[at], colour: colourOf(name) } : { name: "Everywhere", colour: grey },
  );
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
