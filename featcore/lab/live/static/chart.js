// A Plotly figure drawn once, with cursors that move over it as plain elements.

import { look } from "./look.js";

function enlarged({ data, layout }) {
  const margins = [..."trbl"].map((side) => [side, layout.margin[side] * look.size]);
  const thicker = (trace) => (trace.line ? { ...trace, line: { ...trace.line, width: trace.line.width * look.stroke } } : trace);
  return {
    data: data.map(thicker),
    layout: { ...layout, margin: { ...layout.margin, ...Object.fromEntries(margins) }, font: { size: layout.font.size * look.size } },
  };
}

function child(parent, className) {
  return parent.appendChild(Object.assign(document.createElement("div"), { className }));
}

export class Chart {
  constructor(element, { figure, points, boundary, shows_threshold }, slider, plotly) {
    figure = enlarged(figure);
    Object.assign(this, { figure, slider, boundary });
    this.plot = child(element, "plot");
    this.area = child(element, "plot-area");
    const { t, r, b, l } = figure.layout.margin;
    this.area.style.inset = `${t}px ${r}px ${b}px ${l}px`;
    if (boundary) this.addBoundary();
    this.points = points.map((point) => {
      const marker = child(this.area, point.hollow ? "marker hollow" : "marker");
      marker.style.color = point.colour;
      return { ...point, marker };
    });
    if (shows_threshold) this.addCursor();

    this.resizes = new ResizeObserver(async () => this.draw(await plotly));
    this.resizes.observe(element);
  }

  addBoundary() {
    const [[left, right], [bottom, top]] = ["xaxis", "yaxis"].map((each) => this.figure.layout[each].range);
    const box = [left, -top, right - left, top - bottom].join(" ");
    const paths = Object.entries(this.boundary.paths).map(([name, path]) => `<path class="${name}" d="${path}"/>`);
    this.area.innerHTML = `<svg class="boundary" viewBox="${box}" preserveAspectRatio="none"><g>${paths.join("")}</g></svg>`;
    this.path = this.area.querySelector("g");
  }

  addCursor() {
    const { area, slider } = this;
    this.veil = child(area, `veil ${slider.scale.keeps}`);
    area.classList.add("draggable");
    const follow = (event) => slider.moveToFraction(event.offsetX / area.clientWidth);
    // A finger may only mean to scroll, so it must tap, or move sideways first.
    let start, isDragging;
    area.onpointerdown = (event) => {
      area.setPointerCapture(event.pointerId);
      [start, isDragging] = [event, event.pointerType === "mouse"];
      if (isDragging) follow(event);
    };
    area.onpointermove = (event) => {
      if (!area.hasPointerCapture(event.pointerId)) return;
      isDragging ||= Math.abs(event.clientX - start.clientX) > Math.abs(event.clientY - start.clientY) + 8;
      if (isDragging) follow(event);
    };
    area.onpointerup = follow;
    area.onlostpointercapture = slider.onRelease;
  }

  draw(Plotly) {
    const { clientWidth: width, clientHeight: height } = this.plot;
    if (!width || !height || this.drawn === `${width} ${height}`) return;
    this.drawn = `${width} ${height}`;
    this.purge = () => Plotly.purge(this.plot);
    const font = { ...this.figure.layout.font, family: getComputedStyle(this.plot).fontFamily };
    const layout = { ...this.figure.layout, width, height, font };
    const config = { displayModeBar: false, staticPlot: Boolean(this.veil), showTips: false };
    Plotly.react(this.plot, this.figure.data, layout, config);
  }

  update(lookUp) {
    if (this.veil) this.veil.style.setProperty("--at", `${100 * this.slider.fraction}%`);
    const shift = (this.boundary && lookUp(this.boundary.shift)) || 0;
    this.path?.setAttribute("transform", `scale(1 -1) translate(${shift} ${shift})`);
    const { xaxis, yaxis } = this.figure.layout;
    const along = (value, { range: [low, high] }) => (100 * (value - low)) / (high - low);
    for (const { x, y, marker } of this.points) {
      const [left, bottom] = [along(lookUp(x), xaxis), along(lookUp(y), yaxis)];
      marker.hidden = Number.isNaN(left + bottom);
      Object.assign(marker.style, { left: `${left}%`, bottom: `${bottom}%` });
    }
  }

  destroy() {
    this.resizes.disconnect();
    this.purge?.();
  }
}
