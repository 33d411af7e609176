// The buttons in the page's header: erasing, projector mode, and sharing the link.

import { erase } from "./backup.js";
import { copy } from "./saving.js";

const MARKUP = `
  <button type="button" data-erase title="Erase all the work that this browser keeps">Erase</button>
  <button type="button" data-projector>Projector</button>
  <button type="button" popovertarget="featcore-share">Share</button>
  <div id="featcore-share" class="card" popover>
    <label>A link to this view <input type="text" readonly></label>
    <p><button type="button" data-copy>Copy</button> <span data-copied role="status"></span></p>
    <p data-local hidden>This address works only on this computer. For others to reach the lab,
      start it with <code>--server.address 0.0.0.0</code> and open it by its network address.</p>
    <p>It holds the page, the sample, the method, its parameters, the threshold and any region.
      <b>Uploaded photos, keys, features and worksheets are not in it.</b>
      To share those, send the files, or the Matching page’s offline lab.</p>
  </div>`;

export function showBar(parent, isProjector, onProjector) {
  let bar = parent.querySelector(".featcore-bar");
  if (!bar) {
    bar = Object.assign(document.createElement("div"), { className: "featcore-bar", innerHTML: MARKUP });
    parent.append(bar);
  }
  const [toggle, link, copied] = ["[data-projector]", "input", "[data-copied]"].map((each) => bar.querySelector(each));
  bar.querySelector("[data-local]").hidden = !["localhost", "127.0.0.1", "[::1]"].includes(location.hostname);
  bar.querySelector("[data-erase]").onclick = erase;
  toggle.ariaPressed = isProjector;
  toggle.onclick = () => onProjector(!isProjector);
  const refresh = () => {
    link.value = location.href;
    copied.textContent = "";
  };
  bar.querySelector("[popover]").onbeforetoggle = refresh;
  link.onfocus = () => link.select();
  bar.querySelector("[data-copy]").onclick = () => {
    refresh();
    link.select();
    copied.textContent = copy(link.value) ? "Copied." : "Copy the selected text.";
  };
}
