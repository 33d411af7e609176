// The photos on one canvas, and a layer's drawing on another, so a drag repaints only the drawing.

import { Dots } from "./dots.js";
import { listen } from "./gestures.js";
import * as marks from "./marks.js";
import { Pane } from "./pane.js";

const GAP = 8;

export class Stage {
  constructor(root, images, memory, requestPaint) {
    this.element = root.querySelector("[data-stage]");
    this.requestPaint = requestPaint;
    this.answer = root.querySelector("[data-answer]");
    this.marks = [];
    memory.cameras ??= images.map(() => ({}));
    this.panes = images.map((image, i) => new Pane(image, memory.cameras[i]));
    [this.back, this.front] = [0, 1].map(() =>
      this.element.appendChild(document.createElement("canvas")).getContext("2d"),
    );
    for (const button of root.querySelectorAll("[data-zoom]")) {
      button.onclick = () => this.zoom(Number(button.dataset.zoom));
    }
    this.listening = new AbortController();
    listen(this, this.listening.signal);
    this.element.onfocus = this.element.onblur = requestPaint;
    this.arrange();
    this.resizes = new ResizeObserver(() => this.arrange());
    this.resizes.observe(this.element);
  }

  // Side by side or stacked, whichever shows the photos larger.
  arrange() {
    const [width, height] = [this.element.clientWidth || 99, this.element.clientHeight || 99];
    if (String([width, height, devicePixelRatio]) === this.arranged) return;
    this.arranged = String([width, height, devicePixelRatio]);
    const count = this.panes.length;
    const cells = [
      { width: (width - GAP * (count - 1)) / count, height, across: 1 },
      { width, height: (height - GAP * (count - 1)) / count, across: 0 },
    ];
    const { image } = this.panes[0];
    const fit = (cell) => Math.min(cell.width / image.width, cell.height / image.height);
    const { across, ...cell } = fit(cells[0]) >= fit(cells[1]) ? cells[0] : cells[1];
    this.panes.forEach((pane, i) => {
      const [x, y] = across ? [i * (cell.width + GAP), 0] : [0, i * (cell.height + GAP)];
      pane.place({ x, y, ...cell });
    });
    for (const context of [this.back, this.front]) {
      context.canvas.width = Math.round(width * devicePixelRatio);
      context.canvas.height = Math.round(height * devicePixelRatio);
      context.scale(devicePixelRatio, devicePixelRatio);
    }
    this.dots = new Dots(this.front.canvas);
    this.size = [width, height];
    this.moved();
  }

  // Enter picks the spot under this pane's cursor.
  get keyboardPane() {
    return this.panes[this.layer.keyboardSide ?? 0];
  }

  zoom(factor) {
    for (const pane of this.panes) pane.zoom(factor, pane.cursor);
    if (!factor) for (const pane of this.panes) pane.aim = [0, 0];
    this.moved();
  }

  tap(pane, point) {
    this.layer.tap?.(this.panes.indexOf(pane), point);
    this.requestPaint();
    // On a small screen the answer is below the fold.
    requestAnimationFrame(() => this.answer?.scrollIntoView({ block: "nearest", behavior: "smooth" }));
  }

  moved() {
    this.backIsStale = true;
    this.element.dataset.zoomed = this.panes.some((pane) => pane.camera.zoom > 1);
    this.requestPaint();
  }

  paint(cuts) {
    if (this.backIsStale) {
      this.back.clearRect(0, 0, ...this.size);
      this.panes.forEach((pane, i) => pane.paint(this.back, this.layer.backdrop?.(i)));
      this.backIsStale = false;
    }
    this.front.clearRect(0, 0, ...this.size);
    this.layer.paint(this.front, cuts);
    for (const mark of this.marks) this.paintMark(mark);
    if (this.element.matches(":focus-visible")) marks.crosshair(this.front, this.keyboardPane.cursor, "#fff");
    this.panes.forEach(({ frame }, i) => marks.badge(this.front, [frame.x + 14, frame.y + 14], "AB"[i]));
  }

  paintMark({ shape, side, xy, label, verdict }) {
    const [context, pane] = [this.front, this.panes[side]];
    const points = Array.from({ length: xy.length / 2 }, (_, i) => pane.at(xy, i));
    const colour = marks.COLOURS[verdict] ?? marks.HIGHLIGHT;
    const isLine = shape === "polyline";
    pane.clipped(context, () => marks[shape](context, isLine ? points : points[0], colour));
    if (!label) return;
    // A partner and an impostor can be neighbours, so the lower one is labelled from below.
    const isLower = verdict != null && this.marks.some((other) => other.side === side && other.xy[1] < xy[1]);
    const [x, y] = isLine ? pane.entry(...points) : [points[0][0], points[0][1] + (isLower ? 21 : -21)];
    if (pane.shows(isLine ? [x, y] : points[0])) {
      marks.badge(context, [x, Math.min(Math.max(y, 9), this.size[1] - 9)], label, colour);
    }
  }

  destroy() {
    this.resizes.disconnect();
    this.listening.abort();
    for (const { canvas } of [this.back, this.front]) canvas.remove();
  }
}
