// The threshold: a slider, a box for an exact value, and the cut that it makes.

export class Slider {
  constructor(root, scale, { onMove, onRelease }) {
    Object.assign(this, { scale, onMove, onRelease });
    this.range = root.querySelector("[data-slider]");
    this.exact = root.querySelector("[data-exact]");
    const [min, max] = [scale.low, scale.high].map((end) => this.position(end));
    Object.assign(this.range, { min, max, step: scale.step });

    this.range.oninput = () => this.move(this.valueAt(this.range.valueAsNumber));
    this.range.onchange = onRelease;
    this.exact.oninput = () => this.exact.setCustomValidity("");
    this.exact.onchange = () => this.readExact();
    this.exact.onfocus = () => this.exact.select();
    for (const button of root.querySelectorAll("[data-set]")) {
      button.onclick = () => this.jump(Number(button.dataset.set));
    }
  }

  position(value) {
    return this.scale.logarithmic ? Math.log10(value) : value;
  }

  valueAt(position) {
    const value = this.scale.logarithmic ? 10 ** position : position;
    return Number(value.toPrecision(this.scale.logarithmic ? 3 : 12));
  }

  get fraction() {
    return (this.position(this.value) - this.range.min) / (this.range.max - this.range.min);
  }

  show(value) {
    this.value = Math.min(Math.max(value, this.scale.low), this.scale.high);
    this.range.value = this.position(this.value);
    this.range.ariaValueText = this.exact.value = String(this.value);
    this.range.style.setProperty("--filled", this.fraction);
    this.exact.setCustomValidity("");
  }

  move(value) {
    this.show(value);
    this.onMove();
  }

  moveToFraction(fraction) {
    this.range.value = Number(this.range.min) + fraction * (this.range.max - this.range.min);
    this.range.oninput();
  }

  jump(value) {
    this.move(value);
    this.onRelease();
  }

  readExact() {
    const { low, high } = this.scale;
    const value = Number(this.exact.value.trim().replace(",", ".") || NaN);
    if (value >= low && value <= high) return this.jump(value);
    this.exact.setCustomValidity(`Type a number from ${low} to ${high}.`);
    this.exact.reportValidity();
  }

  // How many of the sorted values are kept. The same rule as `Ranking.cut` in ranking.py.
  cut(values) {
    const keepsBelow = this.scale.keeps === "below";
    if (this.value === (keepsBelow ? this.scale.high : this.scale.low)) return values.length;
    let [low, high] = [0, values.length];
    while (low < high) {
      const middle = (low + high) >> 1;
      if (keepsBelow ? values[middle] < this.value : values[middle] > this.value) low = middle + 1;
      else high = middle;
    }
    return low;
  }
}
