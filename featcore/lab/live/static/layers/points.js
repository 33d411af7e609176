// Points under the threshold, over the photos or over a detector's intermediate image.

import { look } from "../look.js";
import * as marks from "../marks.js";
import { loadImage } from "../wire.js";
import { Regions } from "./regions.js";

const MAX_CIRCLES = 60;
const RADIUS = 8; // photo pixels, for a keypoint of scale 1

export class PointsLayer {
  constructor({ stage, data, slider, onPick }) {
    Object.assign(this, { stage, sides: data.sides, slider, onPick });
    this.backdrops = [];
    this.regions = [];
    data.sides.forEach(async ({ backdrop, regions }, side) => {
      if (backdrop) this.backdrops[side] = await loadImage(backdrop);
      if (regions) this.regions[side] = new Regions(await loadImage(regions), data.decades);
      stage.moved();
    });
  }

  backdrop(side) {
    return this.backdrops[side];
  }

  tap(side, point) {
    const [x, y] = this.stage.panes[side].toPhoto(...point);
    this.onPick?.({ side, x, y });
  }

  paint(context) {
    const threshold = this.slider?.value ?? -Infinity;
    const { panes, dots } = this.stage;
    const circled = this.sides.map(({ xy, response = [], above, below, correct_above, scale }, side) => {
      const rows = [];
      for (let i = 0; i < response.length; i++) {
        let mark = response[i] > threshold ? above[i] : below;
        if (correct_above?.[i] > threshold) mark = marks.CORRECT;
        const point = panes[side].at(xy, i);
        if (mark < 0 || !panes[side].shows(point)) continue;
        dots.add(point, mark);
        if (scale && rows.length < MAX_CIRCLES) rows.push(i);
      }
      return rows;
    });
    dots.paint(context);
    panes.forEach((pane, side) => {
      if (this.regions[side]) pane.paint(context, this.regions[side].at(threshold));
      pane.clipped(context, () => circles(context, pane, this.sides[side], circled[side]));
    });
  }
}

function circles(context, pane, { xy, scale, angle }, rows) {
  Object.assign(context, { strokeStyle: "#fff", lineWidth: look.stroke });
  for (const i of rows) {
    const [x, y] = pane.at(xy, i);
    context.beginPath();
    context.moveTo(x, y);
    context.arc(x, y, Math.max(RADIUS * scale[i] * pane.scale, 6), angle[i], angle[i] + 2 * Math.PI);
    context.stroke();
  }
}
