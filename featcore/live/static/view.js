// A live view: markup from Python, kept in step with the threshold once a frame.

import { Chart } from "./chart.js";
import { format, setText } from "./format.js";
import { MatchesLayer } from "./layers/matches.js";
import { Slider } from "./slider.js";
import { Stage } from "./stage.js";

const LAYERS = { matches: MatchesLayer };

export class View {
  // `memory` is whatever should outlive this view while the photos stay the same.
  constructor(root, view, { images, plotly, threshold, memory, onRelease }) {
    Object.assign(this, { root, cuts: view.cuts });
    root.innerHTML = view.html; // from our own templates, which escape users' text
    const all = (selector) => [...root.querySelectorAll(selector)];
    const requestPaint = () => (this.frame ??= requestAnimationFrame(() => this.paint()));

    if (view.slider) {
      this.slider = new Slider(root, view.slider, {
        onMove: requestPaint,
        onRelease: () => onRelease(this.slider.value),
      });
      this.slider.show(threshold ?? view.slider.default);
    }
    this.charts = all("[data-chart]").map(
      (element) => new Chart(element, view.charts[element.dataset.chart], this.slider, plotly),
    );
    this.numbers = all("[data-series]");
    this.steps = all("[data-low]");

    memory.choices ??= {};
    for (const input of all("input[type=radio]")) {
      const chosen = memory.choices[input.name];
      if (chosen === input.value) input.checked = true;
      input.onchange = () => {
        memory.choices[input.name] = input.value;
        this.stage.moved();
      };
    }
    for (const input of all("input:checked")) memory.choices[input.name] = input.value;

    if (view.layer) {
      const stage = (this.stage = new Stage(root, images, memory, requestPaint));
      stage.layer = new LAYERS[view.layer.kind]({ root, stage, data: view.layer, memory });
    }
    this.paint();
  }

  paint() {
    cancelAnimationFrame(this.frame);
    this.frame = null;
    const places = this.cuts.map(({ values }) => this.slider.cut(values));
    const lookUp = (name) => {
      const owner = this.cuts.findIndex(({ series }) => name in series);
      return this.cuts[owner].series[name][places[owner]];
    };
    for (const element of this.numbers) {
      setText(element, format(lookUp(element.dataset.series), element.dataset.format));
    }
    for (const row of this.steps) {
      const { low, high } = row.dataset;
      row.classList.toggle("current", this.slider.value > low && this.slider.value <= high);
    }
    for (const chart of this.charts) chart.update(lookUp);
    this.stage?.paint(places);
  }

  destroy() {
    cancelAnimationFrame(this.frame);
    for (const part of [...this.charts, this.stage]) part?.destroy();
  }
}
