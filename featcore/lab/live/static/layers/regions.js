// The corner, edge and flat map, recoloured from `region_levels` in plots/maps.py.

const [CORNER, EDGE, FLAT] = [0xffa0f060, 0xe0783ca0, 0xc0211916]; // 0xAABBGGRR

export class Regions {
  constructor(image, decades) {
    this.decades = decades;
    this.context = new OffscreenCanvas(image.width, image.height).getContext("2d", { willReadFrequently: true });
    this.context.drawImage(image, 0, 0);
    this.levels = this.context.getImageData(0, 0, image.width, image.height).data;
    this.sheet = new ImageData(image.width, image.height);
  }

  at(threshold) {
    const level = 255 * (1 + Math.log10(threshold) / this.decades);
    if (level !== this.level) {
      const { levels } = this;
      const pixels = new Uint32Array(this.sheet.data.buffer);
      for (let i = 0; i < pixels.length; i++) {
        pixels[i] = levels[4 * i] > level ? CORNER : levels[4 * i + 1] > level ? EDGE : FLAT;
      }
      this.context.putImageData(this.sheet, 0, 0);
      this.level = level;
    }
    return this.context.canvas;
  }
}
