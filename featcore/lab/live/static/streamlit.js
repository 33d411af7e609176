// Joins the live view to Streamlit.
//
// Streamlit resends all of a component's data when any of it changes, so Python sends parts that
// change at different rates through separate mounts: the photos, the views, the panel that
// answers a tap, and a small state.

import { showBar } from "./bar.js";
import { setProjector } from "./look.js";
import { View } from "./view.js";
import { loadImage, parse } from "./wire.js";

const KEY_PRESS_PAUSE = 120;
const RETRIES = 5;

const plotly = new Promise((resolve) => {
  const src = new URL("plotly.min.js", import.meta.url);
  const onload = () => resolve(window.Plotly);
  document.head.append(Object.assign(document.createElement("script"), { src, onload }));
});
const styled = new Promise((onload) => {
  const href = new URL("view.css", import.meta.url);
  document.head.append(Object.assign(document.createElement("link"), { rel: "stylesheet", href, onload }));
});

const parts = {};
// The browser owns the thresholds. Python's echo of one may be older than the hand that moves it.
let thresholds = {};
let revision, timer, retries;
const shown = {};

export async function receive({ data, parentElement, setTriggerValue }) {
  const part = parse(new TextDecoder().decode(data));
  if (part.id && parts[part.slot]?.id === part.id && parts[part.slot].parentElement === parentElement) return;
  parts[part.slot] = Object.assign(part, { parentElement, send: setTriggerValue });

  if (part.slot === "link") {
    showLink(part.link);
    setProjector(part.projector);
    await styled;
    showBar(parentElement, part.projector, (isOn) => setTriggerValue("projector", isOn ? "on" : "off"));
  }
  if (part.slot === "photos") {
    part.memory = {};
    part.images = await Promise.all(part.urls.map(loadImage));
  }
  if (part.slot === "state") {
    showLink(part.link);
    if (part.revision !== revision) {
      [revision, thresholds] = [part.revision, { ...part.thresholds }];
      const slider = shown.view?.view.slider;
      slider?.move(thresholds[slider.scale.name] ?? slider.scale.default);
    }
    // A report sent during a page change never reaches Python.
    const isBehind = Object.keys(thresholds).some((name) => thresholds[name] !== part.thresholds[name]);
    if (isBehind && retries-- > 0) reportSoon();
  }
  await styled;
  showView("view");
  showView("extra");
  const { view, part: owner } = shown.view ?? {};
  if (parts.panel && parts.panel.view === owner?.id) view.showPanel(parts.panel.panel);
}

function showView(slot) {
  const { [slot]: part, photos, state } = parts;
  const projector = parts.link?.projector;
  if (!part || !state || (shown[slot]?.part === part && shown[slot].projector === projector)) return;
  if (part.photos && !(part.photos === photos?.id && photos.images)) return;

  shown[slot]?.view.destroy();
  const focused = part.parentElement.querySelector("[data-control]:focus");
  const name = part.view.slider?.name;
  const root = Object.assign(document.createElement("div"), { className: "featcore" });
  part.parentElement.querySelector(".featcore")?.remove();
  part.parentElement.append(root);
  const view = new View(root, part.view, {
    images: photos?.images,
    memory: part.photos ? photos.memory : {},
    plotly,
    threshold: thresholds[name],
    onPick: (pick) => report({ pick }),
    onPoints: (points) => report({ points }),
    onAction: (action) => report({ action }),
    onChoice: (choices) => report({ choices }),
    onRelease: (value) => {
      thresholds[name] = value;
      retries = RETRIES;
      reportSoon();
    },
  });
  shown[slot] = { part, view, projector };
  if (focused) root.querySelector(`[name=${focused.name}]:is(select, :checked)`)?.focus();
}

function reportSoon() {
  clearTimeout(timer);
  timer = setTimeout(report, KEY_PRESS_PAUSE);
}

function report(more) {
  clearTimeout(timer);
  parts.state.send("report", { thresholds, ...more });
}

// Replacing the address, where st.query_params would push one, keeps the Back button useful.
function showLink(query) {
  history.replaceState(history.state, "", location.pathname + (query && `?${query}`));
}
