// Thousands of small marks: a dot, a cross or a dash. They are stamped straight into pixels,
// because one canvas call for each would miss the frame.

import { look } from "./look.js";
import { COLOURS, SHADOW } from "./marks.js";

// A path and its stroke's width, for each of COLOURS.
const SHAPES = [
  ["M0 0h.01", 3.4],
  ["M-2-2L2 2M2-2L-2 2", 1.6],
  ["M-1.5 0h3", 1.6],
  ["M0 0h.01", 2.2],
  ["M-1.2-1.2L1.2 1.2M1.2-1.2L-1.2 1.2", 1.1],
  ["M0 0h.01", 1.2],
];
const REACH = 4;

let stamps = {}; // the last ones made

// A mark's visible pixels, as offsets into a sheet of the given width.
function stamp(mark, reach, sheetWidth) {
  const side = 2 * reach + 1;
  const context = new OffscreenCanvas(side, side).getContext("2d");
  const scale = devicePixelRatio * look.size;
  context.setTransform(scale, 0, 0, scale, side / 2, side / 2);
  const [path, width] = SHAPES[mark];
  for (const [strokeStyle, lineWidth] of [[SHADOW, width + 1], [COLOURS[mark], width]]) {
    Object.assign(context, { strokeStyle, lineWidth, lineCap: "round" });
    context.stroke(new Path2D(path));
  }
  const pixels = new Uint32Array(context.getImageData(0, 0, side, side).data.buffer);
  const visible = Int32Array.from(pixels.keys()).filter((k) => pixels[k] >>> 24 > 24);
  return {
    offsets: visible.map((k) => (Math.floor(k / side) - reach) * sheetWidth + (k % side) - reach),
    colours: Uint32Array.from(visible, (k) => pixels[k]),
  };
}

export class Dots {
  constructor({ width, height }) {
    this.ratio = devicePixelRatio;
    this.sheet = new ImageData(width, height);
    this.pixels = new Uint32Array(this.sheet.data.buffer);
    this.reach = Math.ceil(REACH * this.ratio * look.size);
    const scale = String([this.ratio * look.size, width]);
    if (stamps.scale !== scale) stamps = { scale, all: SHAPES.map((_, mark) => stamp(mark, this.reach, width)) };
    this.stamps = stamps.all;
  }

  add([x, y], mark) {
    const { pixels, reach, ratio, sheet } = this;
    const column = Math.min(Math.max(Math.floor(x * ratio), reach), sheet.width - reach - 1);
    const centre = Math.floor(y * ratio) * sheet.width + column;
    const { offsets, colours } = this.stamps[mark];
    for (let k = 0; k < offsets.length; k++) {
      const at = centre + offsets[k];
      if (colours[k] >>> 24 >= pixels[at] >>> 24) pixels[at] = colours[k]; // the more opaque wins
    }
  }

  // Replaces whatever the canvas held.
  paint(context) {
    context.putImageData(this.sheet, 0, 0);
    this.pixels.fill(0);
  }
}
