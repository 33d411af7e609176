// A polygon on each photo, clicked corner by corner.

import { setText } from "../format.js";

export class OutlineLayer {
  constructor({ root, stage, data, onCorners }) {
    Object.assign(this, { stage, onCorners, corners: [...data.corners], limit: data.limit });
    [this.prompt, this.undo, this.clear] = ["prompt", "undo", "clear"].map((name) => root.querySelector(`[data-${name}]`));
    this.undo.onclick = () => this.change(this.corners.slice(0, -1));
    this.clear.onclick = () => this.change([]);
  }

  change(corners) {
    this.corners = corners;
    this.onCorners(corners);
    this.stage.requestPaint();
  }

  tap(side, point) {
    if (this.corners.length < this.limit) this.change([...this.corners, [side, ...this.stage.panes[side].toPhoto(...point)]]);
  }

  paint() {
    const states = ["A", "B"].map((name, side) => {
      const points = this.corners.filter(([owner]) => owner === side).map(([, ...xy]) => xy);
      if (points.length > 1) this.stage.paintMark({ shape: "polyline", side, xy: [...points, points[0]].flat() });
      for (const xy of points) this.stage.paintMark({ shape: "crosshair", side, xy });
      return `${name}: ${points.length < 3 ? "the whole photo" : `inside ${points.length} corners`}.`;
    });
    if (this.corners.length >= this.limit) states.push("That is as many corners as fit.");
    setText(this.prompt, states.join(" "));
    this.undo.disabled = this.clear.disabled = !this.corners.length;
  }
}
