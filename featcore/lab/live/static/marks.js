// What layers draw with. Each verdict has its own shape as well as its own colour.

import { look } from "./look.js";

export const [CORRECT, INCORRECT, UNJUDGED] = [0, 1, 2];
export const VERDICTS = ["correct", "incorrect", "unjudged"];
// By `Dot` in points.py. Brighter than in the charts, to stand out on a photo.
export const COLOURS = ["#4db2ff", "#ff9626", "#cdd2da", "#60f0a0", "#ff6cc0", "#ffffff"];
export const DASHES = [[], [6, 3], [2, 3]];
export const HIGHLIGHT = "#fff04d";
export const SHADOW = "rgba(10, 14, 22, 0.8)";

export function line(context, from, to) {
  context.beginPath();
  context.moveTo(...from);
  context.lineTo(...to);
  context.stroke();
}

// Stroke a path so that it shows on both light and dark parts of a photo.
export function outlined(context, colour, trace, dash = []) {
  context.beginPath();
  trace();
  context.setLineDash(dash);
  for (const [style, width] of [[SHADOW, 4], [colour, 2]]) {
    Object.assign(context, { strokeStyle: style, lineWidth: width * look.size });
    context.stroke();
  }
  context.setLineDash([]);
}

export function polyline(context, points, colour) {
  outlined(context, colour, () => points.forEach((point) => context.lineTo(...point)));
}

export function ring(context, [x, y], colour, radius = 8) {
  outlined(context, colour, () => context.arc(x, y, radius, 0, 2 * Math.PI));
}

export function crosshair(context, [x, y], colour = HIGHLIGHT) {
  outlined(context, colour, () => {
    for (const [dx, dy] of [[1, 0], [-1, 0], [0, 1], [0, -1]]) {
      context.moveTo(x + 4 * dx, y + 4 * dy);
      context.lineTo(x + 15 * dx, y + 15 * dy);
    }
  });
}

export function badge(context, [x, y], text, colour = "#fff") {
  Object.assign(context, { font: `600 ${12 * look.size}px sans-serif`, textAlign: "center", textBaseline: "middle" });
  const width = Math.max(context.measureText(text).width + 8, 18);
  context.fillStyle = SHADOW;
  context.beginPath();
  context.roundRect(x - width / 2, y - 9 * look.size, width, 18 * look.size, 5);
  context.fill();
  context.fillStyle = colour;
  context.fillText(text, x, y + 1);
}
