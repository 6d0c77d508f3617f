// The soft wash of colour under the dots. It is painted once, small, and stretched by CSS as the map moves.

const CELLS = 256;
const SPAN = 3.6; // map units across the picture

export function paintTerrain(canvas, { x, y, colour }) {
  const [red, green, blue, weight] = [0, 1, 2, 3].map(() => new Float32Array(CELLS * CELLS));
  const cell = (value) => Math.min(Math.max(Math.floor((value / SPAN + 0.5) * CELLS), 0), CELLS - 1);
  for (let dot = 0; dot < x.length; dot++) {
    const at = cell(y[dot]) * CELLS + cell(x[dot]);
    red[at] += colour[dot] & 255;
    green[at] += (colour[dot] >> 8) & 255;
    blue[at] += colour[dot] >> 16;
    weight[at] += 1;
  }
  const reach = Math.round(Math.min(Math.max(36 / Math.sqrt(x.length), 1.5), 9));
  for (const channel of [red, green, blue, weight]) blur(channel, reach);
  const typical = weight.reduce((sum, value) => sum + value * value, 0) / x.length;
  const image = new ImageData(CELLS, CELLS);
  weight.forEach((value, at) => {
    if (value < typical / 500) return;
    const alpha = 255 * (1 - Math.exp((-1.6 * value) / typical));
    image.data.set([red[at] / value, green[at] / value, blue[at] / value, alpha], at * 4);
  });
  Object.assign(canvas, { width: CELLS, height: CELLS }).getContext("2d").putImageData(image, 0, 0);
}

export function moveTerrain(canvas, camera) {
  const [left, top] = [camera.screenX(-SPAN / 2), camera.screenY(-SPAN / 2)];
  canvas.style.transform = `translate(${left}px, ${top}px) scale(${(camera.scale * SPAN) / CELLS})`;
  // Close up, the wash would only tint the whole screen.
  canvas.style.setProperty("--strength", Math.min(Math.max((1.3 * camera.height) / camera.scale, 0.2), 1).toFixed(2));
}

// Three box blurs each way come close to a Gaussian. Each pass also swaps rows and columns.
function blur(values, reach) {
  for (let pass = 0; pass < 6; pass++) {
    const source = values.slice();
    for (let row = 0; row < CELLS; row++) {
      let sum = 0;
      for (let column = -reach; column < CELLS; column++) {
        if (column + reach < CELLS) sum += source[row * CELLS + column + reach];
        if (column - reach > 0) sum -= source[row * CELLS + column - reach - 1];
        if (column >= 0) values[column * CELLS + row] = sum / (2 * reach + 1);
      }
    }
  }
}
