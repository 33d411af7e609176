// A live view: markup from Python, kept in step with the threshold once a frame.

import { Chart } from "./chart.js";
import { format, setText } from "./format.js";
import { MatchesLayer } from "./layers/matches.js";
import { OutlineLayer } from "./layers/outline.js";
import { PairsLayer } from "./layers/pairs.js";
import { PointsLayer } from "./layers/points.js";
import { takeAway } from "./saving.js";
import { Slider } from "./slider.js";
import { Stage } from "./stage.js";

const LAYERS = { matches: MatchesLayer, outline: OutlineLayer, pairs: PairsLayer, points: PointsLayer };

export class View {
  constructor(root, view, { plotly, onRelease, onChoice, onAction, ...onTaps }) {
    Object.assign(this, { root, view, onTaps, cuts: view.cuts });
    root.innerHTML = view.html; // from our own templates, which escape users' text
    this.requestPaint = () => (this.frame ??= requestAnimationFrame(() => this.paint()));

    if (view.slider) {
      this.slider = new Slider(root, view.slider, {
        onMove: this.requestPaint,
        onRelease: () => onRelease(this.slider.value),
      });
    }
    this.charts = this.all("[data-chart]").map(
      (element) => new Chart(element, view.charts[element.dataset.chart], this.slider, plotly),
    );

    for (const input of this.all("[data-control]")) {
      input.onchange = () => onChoice({ [input.name]: input.value });
    }
    for (const button of this.all("[data-action]")) button.onclick = () => onAction(button.dataset.action);
    root.onclick = (event) => {
      this.paint(); // a threshold typed a moment ago belongs in the code
      takeAway(event);
    };
  }

  // Once its root is in the page. `memory` is whatever should outlive it while the photos stay the same.
  show({ images, threshold, memory }) {
    const { root, view, slider } = this;
    slider?.show(threshold ?? view.slider.default);
    for (const input of this.all("input[type=radio]")) input.checked = input.defaultChecked;
    this.bindOwnChoices((memory.choices ??= {}));
    if (view.layer) {
      const stage = (this.stage = new Stage(root, images, memory, this.requestPaint));
      stage.layer = new LAYERS[view.layer.kind]({ root, stage, data: view.layer, memory, slider, ...this.onTaps });
      stage.marks = this.panel?.marks ?? view.marks;
    }
    this.paint();
    return this;
  }

  // It keeps its markup and charts, to be shown again, but not its canvases.
  hide() {
    cancelAnimationFrame(this.frame);
    this.stage?.destroy();
    this.stage = this.frame = null;
  }

  all(selector) {
    return [...this.root.querySelectorAll(selector)];
  }

  // Choices that need nothing from Python.
  bindOwnChoices(choices) {
    const inputs = this.all("input[type=radio]:not([data-control])");
    for (const input of inputs) {
      if (choices[input.name] === input.value) input.checked = true;
      input.onchange = () => {
        choices[input.name] = input.value;
        this.stage.moved();
      };
    }
    for (const input of inputs) if (input.checked) choices[input.name] = input.value;
  }

  showPanel(panel) {
    if (panel === this.panel) return;
    this.panel = panel;
    this.root.querySelector("[data-panel]").innerHTML = panel.html;
    for (const part of this.all("template[data-for]")) {
      this.root.querySelector(`[data-slot=${part.dataset.for}]`).replaceChildren(part.content);
    }
    this.cuts = [...this.view.cuts, ...panel.cuts];
    this.stage.marks = panel.marks;
    Object.assign(this.view.layer, panel.layer);
    this.paint();
  }

  paint() {
    cancelAnimationFrame(this.frame);
    this.frame = null;
    const places = this.cuts.map(({ values }) => this.slider.cut(values));
    const lookUp = (name) => {
      const owner = this.cuts.findIndex(({ series }) => name in series);
      return owner < 0 ? NaN : this.cuts[owner].series[name][places[owner]];
    };
    for (const element of this.all("[data-series]")) {
      setText(element, format(lookUp(element.dataset.series), element.dataset.format));
    }
    for (const row of this.all("[data-start]")) {
      const [start, end] = [row.dataset.start, row.dataset.end].map((each) => each - this.slider.value);
      row.classList.toggle("current", start * end < 0 || end === 0);
    }
    for (const element of this.all("[data-threshold]")) setText(element, String(this.slider.value));
    for (const bar of this.all("[data-bar]")) bar.style.scale = `${lookUp(bar.dataset.bar)} 1`;
    for (const element of this.all("[data-shown-by]")) {
      element.hidden = lookUp(element.dataset.shownBy) !== Number(element.dataset.at);
    }
    const isStale = this.panel?.threshold != null && this.panel.threshold !== this.slider.value;
    this.root.querySelector("[data-panel]")?.classList.toggle("stale", isStale);
    for (const chart of this.charts) chart.update(lookUp);
    this.stage?.paint(places);
  }

  destroy() {
    this.hide();
    for (const chart of this.charts) chart.destroy();
  }
}
