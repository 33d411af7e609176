// Starts the live view in an exported file.

import { setProjector } from "./look.js";
import { View } from "./view.js";
import { loadImage, parse } from "./wire.js";

const content = parse(document.querySelector("#content").textContent);
const options = { images: await Promise.all(content.urls.map(loadImage)), memory: {} };
let view;

function show(threshold) {
  view?.destroy();
  view = new View(document.querySelector("main"), content.view, { plotly: window.Plotly, onRelease() {} });
  view.show({ ...options, threshold });
}

document.querySelector("#projector")?.addEventListener("change", ({ target }) => {
  setProjector(target.checked);
  show(view.slider.value);
});
show(content.threshold);
