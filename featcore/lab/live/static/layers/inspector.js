// One match up close: its two candidates and its true position, the patches, and the verdict.

import { format, setText } from "../format.js";
import * as marks from "../marks.js";

const PATCH_PIXELS = 160;
const PATCH_SIDE = 36; // photo pixels, for a keypoint of scale 1

export class Inspector {
  constructor(root, stage, data, onStep) {
    Object.assign(this, { root, stage, data });
    this.element = root.querySelector("[data-inspector]");
    for (const button of this.element.querySelectorAll("[data-step]")) {
      button.onclick = () => onStep(Number(button.dataset.step));
    }
  }

  part(selector) {
    return this.element.querySelector(selector);
  }

  show(context, i, cut) {
    if (i !== this.current) this.fill(i);
    if (i < 0) return;
    this.mark(context, i);
    setText(this.part("[data-verdict]"), this.verdict(i, cut));
  }

  fill(i) {
    const { data } = this;
    this.current = i;
    this.part("[data-prompt]").hidden = i >= 0;
    this.part("[data-details]").hidden = i < 0;
    if (i < 0) return;
    const [a, b] = this.stage.panes;
    const patches = [[a, data.a, i], [b, data.b, data.nearest[i]], [b, data.b, data.second[i]]];
    this.element.querySelectorAll("[data-patch]").forEach((canvas, k) => patch(canvas, ...patches[k]));
    for (const fact of this.root.querySelectorAll("[data-fact]")) {
      setText(fact, format(data[fact.dataset.fact][i]));
    }
    this.part(".verdict .mark").className = `mark ${marks.VERDICTS[data.verdict[i]]}`;
    setText(this.part("[data-why]"), this.explanation(i));
  }

  verdict(i, cut) {
    const { verdict, passes } = this.data;
    const name = ["Correct", "Incorrect", "Unjudged"][verdict[i]];
    if (i >= cut) return `${name}, rejected by the threshold.`;
    return passes[i] ? `${name}, kept.` : `${name}, rejected by a fixed filter.`;
  }

  explanation(i) {
    const { outside, mutual, cause, causes, sentences, outcome, measured, limit } = this.data;
    const digits = measured[i].toFixed(1) === limit[i].toFixed(1) ? 3 : 1;
    let place = sentences[outcome[i]]
      .replace("{measured}", measured[i].toFixed(digits))
      .replace("{limit}", Number(limit[i].toFixed(digits)));
    if (outside[i]) place = `Outside the overlap: the point is not in B. ${place}`;
    else if (cause[i]) place = `${causes[cause[i]]}. ${place}`;
    return `${place} It ${mutual[i] ? "passes" : "fails"} the cross-check.`;
  }

  mark(context, i) {
    const { data } = this;
    const [a, b] = this.stage.panes;
    const [from, to] = [a.at(data.a.xy, i), b.at(data.b.xy, data.nearest[i])];
    const colour = marks.COLOURS[data.verdict[i]];
    const join = () => [context.moveTo(...from), context.lineTo(...to)];
    if (a.shows(from) && b.shows(to)) marks.outlined(context, colour, join, marks.DASHES[data.verdict[i]]);
    a.clipped(context, () => marks.ring(context, from, marks.HIGHLIGHT));
    b.clipped(context, () => {
      if (data.along) {
        const [x, y] = b.at(data.truth, i);
        const [dx, dy] = [data.along[2 * i], data.along[2 * i + 1]].map((part) => 3000 * part);
        marks.polyline(context, [[x - dx, y - dy], [x + dx, y + dy]], marks.HIGHLIGHT);
      }
      if (data.located[i] && data.verdict[i] !== marks.UNJUDGED && !data.outside[i]) {
        const [x, y] = b.at(data.truth, i);
        marks.crosshair(context, [x, y]);
        marks.badge(context, [x, y + 26], "true", marks.HIGHLIGHT);
      }
      for (const [row, label, ink] of [[data.second[i], "2", "#fff"], [data.nearest[i], "1", colour]]) {
        if (row < 0) continue;
        const [x, y] = b.at(data.b.xy, row);
        marks.ring(context, [x, y], ink);
        marks.badge(context, [x + 16, y - 16], label, ink);
      }
    });
  }
}

// The keypoint's surroundings at its own scale, turned so that its direction points right.
function patch(canvas, { image }, { xy, scale, angle }, row) {
  canvas.width = canvas.height = PATCH_PIXELS;
  if (row < 0) return;
  const context = canvas.getContext("2d");
  const zoom = PATCH_PIXELS / (PATCH_SIDE * scale[row]);
  context.translate(PATCH_PIXELS / 2, PATCH_PIXELS / 2);
  context.scale(zoom, zoom);
  context.rotate(-angle[row]);
  context.drawImage(image, -xy[2 * row] - 0.5, -xy[2 * row + 1] - 0.5);
}
