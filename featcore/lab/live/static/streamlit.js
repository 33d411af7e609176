// Joins the live view to Streamlit.
//
// Streamlit resends all of a component's data when any of it changes, so Python sends parts that
// change at different rates through separate mounts: the photos, the views, the panel that
// answers a tap, and a small state.

import { receiveBackup, receiveRecord, report as reportToPage, untilKept } from "./backup.js";
import { showBar } from "./bar.js";
import { whileIdle } from "./connection.js";
import { showDownload } from "./downloads.js";
import { showExtra } from "./extra.js";
import { mendFrame } from "./frame.js";
import { setProjector } from "./look.js";
import { noteOutcome, onKnownChoice, shelf, shelve } from "./shelf.js";
import { reloadAt } from "./storage.js";
import { View } from "./view.js";
import { loadImage, parse } from "./wire.js";

const KEY_PRESS_PAUSE = 120;
const RETRIES = 5;
const PATIENCE = 1500;

// The host has upgraded under an open tab, where the earlier scripts still run.
const isUpgraded = Boolean(document.querySelector("link[href*='/featcore-live/']"));
if (isUpgraded) reloadAt(location.href);

const plotly = new Promise((resolve) => {
  const src = new URL("plotly.min.js", import.meta.url);
  const onload = () => resolve(window.Plotly);
  document.head.append(Object.assign(document.createElement("script"), { src, onload }));
});
const styled = new Promise((onload) => {
  const href = new URL("view.css", import.meta.url);
  document.head.append(Object.assign(document.createElement("link"), { rel: "stylesheet", href, onload }));
});

let isStyled;
styled.then(() => (isStyled = true));

mendFrame();

const parts = {};
// The browser owns the thresholds. Python's echo of one may be older than the hand that moves it.
let thresholds = {};
let released = {}; // those that this hand has set, which the address shows at once
let link = "";
let session, revision, timer, retries, rowToShow;
let shown, expected;

export async function receive({ data, parentElement, setTriggerValue }) {
  let part = parse(new TextDecoder().decode(data));
  if (part.session && (session ??= part.session) !== part.session) {
    // The server has forgotten this visitor, and every control on the page is dead. Start afresh.
    if (session) reloadAt(address());
    session = false;
  }
  if (session === false || isUpgraded) return;
  const known = part.id && parts[part.slot]?.id === part.id ? parts[part.slot] : shelf.get(part.id);
  if (known && known === parts[part.slot] && known.parentElement === parentElement) return;
  if (part.isSame && !known) return reportToPage({ lacksPart: Date.now() });
  parts[part.slot] = part = Object.assign(known ?? part, { parentElement, send: setTriggerValue });
  if (part.slot === "view") shelve(part);

  if (part.slot === "backup") return receiveBackup(part);
  if (part.record) receiveRecord(part.record);
  if (part.slot === "download") return showDownload(part, () => thresholds);
  if (part.slot === "link") {
    showLink(part.link);
    setProjector(part.projector);
    await styled;
    showBar(parentElement, part.projector, (isOn) => setTriggerValue("report", { projector: isOn }));
  }
  if (part.slot === "photos") {
    part.memory = {};
    part.images ??= await Promise.all(part.urls.map(loadImage));
  }
  if (part.slot === "state") {
    if (part.revision !== revision) {
      [revision, thresholds, released, rowToShow] = [part.revision, { ...part.thresholds }, {}, part.row];
      const slider = shown?.view.slider;
      slider?.move(thresholds[slider.scale.name] ?? slider.scale.default);
    }
    showLink(part.link);
    if (part.link !== expected?.after) expected = null;
    // A report sent during a page change never reaches Python.
    const isBehind = Object.keys(thresholds).some((name) => thresholds[name] !== part.thresholds[name]);
    if (isBehind && retries-- > 0) reportSoon();
  }
  await styled;
  if (part.slot === "extra") return showExtra(part, plotly, parts.link?.projector);
  await untilKept(); // so that a reload loses nothing that has been on the screen
  showView();
  if (part.slot === "state" && shown?.part.id === part.view) noteOutcome(part, part.view);
  const { view, part: owner } = shown ?? {};
  if (parts.panel && parts.panel.view === owner?.id) view.showPanel(parts.panel.panel);
  if (rowToShow != null && view?.root.isConnected && view.stage?.layer.inspector) {
    view.stage.layer.select(view.view.layer.row.indexOf(rowToShow));
    rowToShow = null;
  }
}

onKnownChoice(() => parts.state, (part) => {
  expected = { part, after: parts.state.link, since: Date.now() };
  showView();
});
whileIdle(() => {
  if (!expected || Date.now() - expected.since < PATIENCE) return;
  expected = null; // the choice has not reached Python, which has the last word
  showView();
});

function showView() {
  const { photos, state } = parts;
  const [part, parent, projector] = [expected?.part ?? parts.view, parts.view?.parentElement, parts.link?.projector];
  if (!part || !state || !isStyled) return;
  if (!expected && part.id !== state.view) return; // its state brings the work behind it
  if (shown?.part === part && shown.parent === parent && shown.projector === projector) return;
  if (part.photos && !(part.photos === photos?.id && photos.images)) return;

  const focused = parent.querySelector("[data-control]:focus");
  shown?.view.hide();
  if (!part.built || part.built.projector !== projector) {
    part.built?.destroy();
    part.built = Object.assign(build(part.view), { projector });
  }
  const { root } = part.built;
  parent.querySelector(".featcore")?.remove();
  parent.append(root);
  const [memory, threshold] = [part.photos ? photos.memory : {}, thresholds[part.view.slider?.name]];
  shown = { part, parent, projector, view: part.built.show({ images: photos?.images, memory, threshold }) };
  if (focused) root.querySelector(`[name=${focused.name}]:is(select, :checked)`)?.focus();
}

function build(view) {
  const name = view.slider?.name;
  return new View(Object.assign(document.createElement("div"), { className: "featcore" }), view, {
    plotly,
    onPick: (pick) => report({ pick }),
    onPoints: (points) => report({ points }),
    onCorners: (corners) => report({ corners }),
    onAction: (action) => report({ action }),
    onChoice: (choices) => report({ choices }),
    onRelease: (value) => {
      thresholds[name] = released[name] = value;
      showLink(link);
      retries = RETRIES;
      reportSoon();
    },
  });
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
  link = query;
  history.replaceState(history.state, "", address());
}

// The names are those of `to_link` in links.py.
function address() {
  const query = new URLSearchParams(link);
  for (const [name, value] of Object.entries(released)) {
    query.set(name.endsWith(".threshold") ? name : `threshold.${name}`, value);
  }
  return location.pathname + (query.size ? `?${query}`.replaceAll("%2C", ",") : "");
}
