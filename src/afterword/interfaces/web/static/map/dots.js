// Paints the dots by writing pixels. At 150,000 dots that is far quicker than canvas paths, and unlike
// WebGL it is as quick with no graphics driver, as over a remote desktop or in a virtual machine.

export class DotLayer {
  #image;
  #pixels;
  #stamp = { radius: 0 };

  constructor(canvas) {
    this.context = canvas.getContext("2d");
  }

  resize(width, height) {
    Object.assign(this.context.canvas, { width, height });
    this.#image = new ImageData(width, height);
    this.#pixels = new Uint32Array(this.#image.data.buffer);
    this.#stamp = { radius: 0 };
  }

  // `dots` holds x, y and colour arrays in painting order; `ratio` is device pixels a CSS pixel.
  paint({ x, y, colour }, camera, radius, ratio) {
    const { width, height } = this.#image;
    const pixels = this.#pixels.fill(0);
    if (this.#stamp.radius !== radius * ratio) this.#stamp = makeStamp(radius * ratio, width);
    const { offsets, columns, alphas, reach } = this.#stamp;
    const scale = camera.scale * ratio;
    // The shift is rounded apart from the dots, so that they do not shimmer against each other in a pan.
    const shiftX = Math.round(camera.screenX(0) * ratio);
    const shiftY = Math.round(camera.screenY(0) * ratio);
    for (let dot = 0; dot < x.length; dot++) {
      const left = Math.floor(x[dot] * scale) + shiftX;
      const top = Math.floor(y[dot] * scale) + shiftY;
      if (left < -reach || top < -reach || left >= width + reach || top >= height + reach) continue;
      const atEdge = left < reach || top < reach || left >= width - reach || top >= height - reach;
      const centre = top * width + left;
      for (let part = 0; part < offsets.length; part++) {
        const at = centre + offsets[part];
        if (atEdge && (at < 0 || at >= pixels.length || (left + columns[part]) >>> 0 >= width)) continue;
        pixels[at] = over(colour[dot], alphas[part], pixels[at]);
      }
    }
    this.context.putImageData(this.#image, 0, 0);
  }
}

// The pixels of one smooth-edged disc, relative to its centre.
function makeStamp(radius, width) {
  const reach = Math.ceil(radius);
  const [offsets, columns, alphas] = [[], [], []];
  for (let down = -reach; down <= reach; down++) {
    for (let across = -reach; across <= reach; across++) {
      const cover = Math.min(radius + 0.5 - Math.hypot(across, down), 1);
      if (cover < 0.15) continue;
      offsets.push(down * width + across);
      columns.push(across);
      alphas.push(Math.round(cover * 225));
    }
  }
  return { radius, reach, offsets: Int32Array.from(offsets), columns: Int32Array.from(columns), alphas: Int32Array.from(alphas) };
}

// Lays a colour over a pixel. Red and blue are mixed in one multiplication.
function over(colour, alpha, below) {
  const belowAlpha = below >>> 24;
  const total = alpha + ((belowAlpha * (256 - alpha)) >> 8);
  if (belowAlpha === 0 || (below & 0xffffff) === colour) return colour | (total << 24);
  const share = ((alpha << 8) / total) | 0;
  const redBlue = (Math.imul(colour & 0xff00ff, share) + Math.imul(below & 0xff00ff, 256 - share)) >>> 8;
  const green = ((colour & 0xff00) * share + (below & 0xff00) * (256 - share)) >>> 8;
  return (redBlue & 0xff00ff) | (green & 0xff00) | (total << 24);
}
