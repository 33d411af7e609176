// Matches drawn over the two photos. They come sorted by score, so the kept ones are the first.

import { setText } from "../format.js";
import { look } from "../look.js";
import * as marks from "../marks.js";
import { Inspector } from "./inspector.js";

const MAX_LINES = 50; // more would hide the photos
const TAP_RADIUS = 12;
const CROSS_RADIUS = 6; // a cross covers the dots around it, so it wins over them

export class MatchesLayer {
  constructor({ root, stage, data, memory }) {
    Object.assign(this, { root, stage, data, memory });
    this.drawn = root.querySelector("[data-drawn]");
    if (root.querySelector("[data-inspector]")) {
      this.inspector = new Inspector(root, stage, data, (step) => this.step(step));
    }
    // A fixed shuffle, so that the sample of lines changes little as the threshold moves.
    const rank = (i) => Math.imul(data.row[i] + 1, 0x9e3779b1) >>> 0;
    this.shuffled = Array.from(data.row.keys()).sort((i, j) => rank(i) - rank(j));
    this.selected = this.shuffled.find((i) => this.identity(i) === memory.selected) ?? data.first ?? -1;
  }

  identity(i) {
    return `${this.data.a.xy[2 * i]} ${this.data.a.xy[2 * i + 1]} ${this.data.a.angle[i]}`;
  }

  isKept(i) {
    return i < this.cut && this.data.passes[i] === 1;
  }

  isShown(i) {
    const [show, verdict] = [this.memory.choices.show, this.data.verdict[i]];
    if (show === "lost") return verdict === marks.CORRECT && !this.isKept(i);
    if (show.endsWith("liers")) return this.isKept(i) && this.data.inlier?.[i] === Number(show === "inliers");
    return this.isKept(i) && (show === "kept" || verdict === marks.INCORRECT);
  }

  select(i) {
    this.selected = i;
    this.memory.selected = this.identity(i);
    if (i < 0) return;
    const [a, b] = this.stage.panes;
    a.reveal(a.at(this.data.a.xy, i));
    b.reveal(b.at(this.data.b.xy, this.data.nearest[i]));
    this.stage.moved();
  }

  // Prefer a mistake, then any match that is drawn, but let any keypoint be tapped.
  tap(side, point) {
    if (!this.inspector) return;
    const { a, b, nearest } = this.data;
    const xy = side ? a.xy.map((_, k) => b.xy[2 * nearest[k >> 1] + (k & 1)]) : a.xy;
    const pane = this.stage.panes[side];
    const cross = pane.nearest(xy, point, (i) => this.isShown(i) && this.data.verdict[i] === marks.INCORRECT);
    const shown = pane.nearest(xy, point, (i) => this.isShown(i));
    const any = pane.nearest(xy, point);
    if (cross.distance < CROSS_RADIUS * look.size) this.select(cross.row);
    else this.select(shown.distance < Math.min(TAP_RADIUS, any.distance + 4) ? shown.row : any.row);
  }

  step(direction) {
    const shown = Array.from(this.data.row.keys()).filter((i) => this.isShown(i));
    if (direction < 0) shown.reverse();
    this.select(shown.find((i) => direction * (i - this.selected) > 0) ?? shown[0] ?? -1);
  }

  paint(context, [cut]) {
    this.cut = cut;
    const { data, stage } = this;
    const [a, b] = stage.panes;
    const lines = marks.VERDICTS.map(() => []);
    let [shown, lineCount] = [0, 0];
    for (const i of this.shuffled) {
      if (!this.isShown(i)) continue;
      shown++;
      const [from, to] = [a.at(data.a.xy, i), b.at(data.b.xy, data.nearest[i])];
      if (a.shows(from)) stage.dots.add(from, data.verdict[i]);
      if (b.shows(to)) stage.dots.add(to, data.verdict[i]);
      if (lineCount < MAX_LINES && a.shows(from) && b.shows(to)) {
        lines[data.verdict[i]].push([from, to]);
        lineCount++;
      }
    }
    stage.dots.paint(context);
    context.globalAlpha = this.inspector && this.memory.selected ? 0.4 : 0.75;
    for (const verdict of [marks.UNJUDGED, marks.CORRECT, marks.INCORRECT]) {
      Object.assign(context, { strokeStyle: marks.COLOURS[verdict], lineWidth: look.stroke });
      context.setLineDash(marks.DASHES[verdict]);
      for (const ends of lines[verdict]) marks.line(context, ...ends);
    }
    context.globalAlpha = 1;
    setText(this.drawn, lineCount < shown ? `${shown} matches, lines for ${lineCount}` : `${shown} matches`);
    this.inspector?.show(context, this.selected, cut);
  }
}
