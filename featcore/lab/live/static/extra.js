// The view below the first screen. Python makes it only once it has been scrolled to.

import { whileIdle } from "./connection.js";
import { View } from "./view.js";

let held = {}; // the last one that came, which stays, faded, until the next does
let shown, lookout, ask;

whileIdle(() => ask?.()); // a request can be lost to another that comes in the same moment

export function showExtra({ asked, view, parentElement, send }, plotly, projector) {
  if (view) held = { asked, view };
  let root = parentElement.querySelector(".featcore");
  if (!root) {
    root = parentElement.appendChild(Object.assign(document.createElement("div"), { className: "featcore extra" }));
    root.innerHTML = "<p class='card empty' role='status'>Comparing…</p>";
  }
  const isCurrent = held.asked === asked;
  root.classList.toggle("stale", !isCurrent);
  if (isCurrent && !(shown?.root === root && shown.view === held.view && shown.projector === projector)) {
    shown?.destroy();
    shown = Object.assign(new View(root, held.view, { plotly }).show({ memory: {} }), { projector });
  }
  lookout?.disconnect();
  ask = null;
  lookout = new IntersectionObserver((entries) => {
    ask = entries.at(-1).isIntersecting ? () => send("report", { lookedAt: asked, at: Date.now() }) : null;
    ask?.();
  });
  if (!isCurrent) lookout.observe(root);
}
