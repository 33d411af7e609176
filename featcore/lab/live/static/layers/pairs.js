// Pairs of points clicked in turn on A and on B, under a magnifier.

import { setText } from "../format.js";
import * as marks from "../marks.js";

const LENS = 56; // radius on screen
const MAGNIFICATION = 4;

export class PairsLayer {
  constructor({ root, stage, data, onPoints }) {
    Object.assign(this, { stage, onPoints, points: [...data.points], limit: data.limit });
    this.prompt = root.querySelector("[data-prompt]");
    this.undo = root.querySelector("[data-undo]");
    this.undo.onclick = () => this.change(this.points.slice(0, -1));
  }

  get side() {
    return this.points.length % 2;
  }

  change(points) {
    this.points = points;
    this.onPoints(points);
    this.stage.requestPaint();
  }

  // A second tap on A moves the point that still waits for its partner.
  tap(side, point) {
    const xy = this.stage.panes[side].toPhoto(...point);
    const settled = side < this.side ? this.points.slice(0, -1) : this.points;
    if (side <= this.side && settled.length < 2 * this.limit) this.change([...settled, xy]);
  }

  get keyboardSide() {
    return this.side;
  }

  hover(point) {
    this.pointer = point;
    this.stage.requestPaint();
  }

  paint(context) {
    const number = Math.floor(this.points.length / 2) + 1;
    const request = `Pair ${number}: ${this.side ? "click the same spot in B" : "click a spot in A"}`;
    setText(this.prompt, number > this.limit ? "That is as many pairs as fit" : request);
    this.undo.disabled = !this.points.length;
    this.points.forEach((xy, i) => {
      this.stage.paintMark({ shape: "crosshair", side: i % 2, xy, label: String((i >> 1) + 1) });
    });
    const pane = this.pointer && this.stage.panes.find((each) => each.shows(this.pointer));
    if (pane) this.magnify(context, pane);
  }

  magnify(context, pane) {
    const [x, y] = this.pointer;
    const centre = [x, y + (y > 2.4 * LENS ? -1.4 : 1.4) * LENS];
    const [photoX, photoY] = pane.toPhoto(x, y);
    context.save();
    context.beginPath();
    context.arc(...centre, LENS, 0, 2 * Math.PI);
    context.clip();
    context.translate(...centre);
    context.scale(MAGNIFICATION * pane.scale, MAGNIFICATION * pane.scale);
    context.drawImage(pane.image, -photoX - 0.5, -photoY - 0.5);
    context.restore();
    marks.ring(context, centre, "#fff", LENS);
    marks.crosshair(context, centre);
  }
}
