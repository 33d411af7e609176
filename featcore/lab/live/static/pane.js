// One photo in its box on the stage: zoom, pan, and the way between photo and screen.

const MAX_PIXELS_PER_PIXEL = 24;

export class Pane {
  constructor(image, camera) {
    this.image = image;
    this.camera = camera; // outlives the pane, so that a new view keeps the zoom
    this.aim = [0, 0]; // the keyboard's cursor, from the middle
    camera.zoom ??= 1;
    camera.x ??= 0;
    camera.y ??= 0;
  }

  place(box) {
    this.box = box;
    this.fit = Math.min(box.width / this.image.width, box.height / this.image.height);
    this.settle();
  }

  // Keep the photo in its box, and derive the mapping. Pixel centres lie on integers.
  settle() {
    const { box, camera, image } = this;
    const clamp = (value, low, high) => Math.min(Math.max(value, low), high);
    camera.zoom = clamp(camera.zoom, 1, Math.max(MAX_PIXELS_PER_PIXEL / this.fit, 1));
    this.scale = this.fit * camera.zoom;
    const within = (centre, room, extent) => {
      const half = Math.min(room / this.scale, extent) / 2;
      return clamp(centre, half, extent - half);
    };
    camera.x = within(camera.x, box.width, image.width);
    camera.y = within(camera.y, box.height, image.height);
    this.left = box.x + box.width / 2 - camera.x * this.scale;
    this.top = box.y + box.height / 2 - camera.y * this.scale;
    const [width, height] = [Math.min(box.width, image.width * this.scale), Math.min(box.height, image.height * this.scale)];
    this.frame = { x: this.middle[0] - width / 2, y: this.middle[1] - height / 2, width, height };
  }

  toScreen(x, y) {
    return [this.left + (x + 0.5) * this.scale, this.top + (y + 0.5) * this.scale];
  }

  // The screen position of row `i` of a flat array of (x, y).
  at(xy, i) {
    return this.toScreen(xy[2 * i], xy[2 * i + 1]);
  }

  toPhoto(x, y) {
    return [(x - this.left) / this.scale - 0.5, (y - this.top) / this.scale - 0.5];
  }

  get middle() {
    return [this.box.x + this.box.width / 2, this.box.y + this.box.height / 2];
  }

  get cursor() {
    return this.middle.map((centre, axis) => centre + this.aim[axis]);
  }

  // The photo moves under the cursor as far as it can, and then the cursor moves over the photo.
  steer(axis, distance) {
    const [edge, half] = [() => (axis ? this.top : this.left), (axis ? this.frame.height : this.frame.width) / 2 - 1];
    const before = edge();
    if (this.aim[axis] * distance >= 0) this.pan(...[0, 1].map((each) => (each === axis ? -distance : 0)));
    this.aim[axis] = Math.min(Math.max(this.aim[axis] + distance - (before - edge()), -half), half);
  }

  shows([x, y]) {
    const { frame } = this;
    return x >= frame.x && x <= frame.x + frame.width && y >= frame.y && y <= frame.y + frame.height;
  }

  // A point just inside the photo on the way from one screen point to another.
  entry([x0, y0], [x1, y1]) {
    const steps = Math.ceil(Math.hypot(x1 - x0, y1 - y0) / 10);
    const way = Array.from({ length: steps }, (_, k) => [x0 + ((x1 - x0) * k) / steps, y0 + ((y1 - y0) * k) / steps]);
    return way.filter((point) => this.shows(point))[1] ?? [NaN, NaN];
  }

  pan(dx, dy) {
    this.camera.x -= dx / this.scale;
    this.camera.y -= dy / this.scale;
    this.settle();
  }

  zoom(factor, about = this.middle) {
    const anchor = this.toPhoto(...about);
    this.camera.zoom *= factor;
    this.settle();
    const [x, y] = this.toScreen(...anchor);
    this.pan(about[0] - x, about[1] - y);
  }

  reveal(point) {
    if (!this.shows(point)) this.pan(this.middle[0] - point[0], this.middle[1] - point[1]);
  }

  // The row of `xy` nearest to a screen point, among those that `counts` accepts.
  nearest(xy, [x, y], counts = () => true) {
    let best = { row: -1, distance: Infinity };
    for (let row = 0; row < xy.length / 2; row++) {
      const [px, py] = this.at(xy, row);
      const distance = Math.hypot(px - x, py - y);
      if (distance < best.distance && counts(row)) best = { row, distance };
    }
    return best;
  }

  clipped(context, paint) {
    const { x, y, width, height } = this.frame;
    context.save();
    context.beginPath();
    context.rect(x, y, width, height);
    context.clip();
    paint();
    context.restore();
  }

  paint(context, image = this.image) {
    const { width, height } = this.image;
    this.clipped(context, () => {
      context.imageSmoothingEnabled = this.scale < 4;
      context.imageSmoothingQuality = "medium";
      context.drawImage(image, this.left, this.top, width * this.scale, height * this.scale);
    });
  }
}
