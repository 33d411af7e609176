// How numbers are written. Matches base/formats.py.

const FORMATS = {
  count: String,
  percent: (rate) => `${(100 * rate).toFixed(1)}%`,
  decimal: (value) => value.toFixed(Math.abs(value) < 10 ? 3 : 1),
};

export function format(value, kind = "decimal") {
  if (kind === "text") return value;
  return Number.isFinite(value) ? FORMATS[kind](value) : "–";
}

// Writing the same text again would still cost a layout.
export function setText(element, text) {
  if (element.textContent !== text) element.textContent = text;
}
