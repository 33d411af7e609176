// Download buttons. A click carries the thresholds with it, so the file equals the screen.

import { noteAnswersDownloaded } from "./backup.js";
import { whileIdle } from "./connection.js";
import { save } from "./saving.js";
import { fromBase64 } from "./wire.js";

const buttons = {};

export function showDownload({ key, label, file, parentElement, send }, thresholds) {
  const button = (buttons[key] ??= { element: document.createElement("button") });
  const { element } = button;
  button.ask = () => send("report", { thresholds: thresholds(), click: button.click, at: Date.now() });
  Object.assign(element, { type: "button", className: "download", textContent: label });
  if (element.parentElement !== parentElement) parentElement.append(element);
  element.onclick = () => {
    button.click = String(Date.now());
    element.ariaBusy = true;
    button.ask();
  };
  if (!file || file.click !== button.click) return;
  button.click = element.ariaBusy = null;
  save(fromBase64(file.content), file.name);
  if (file.name === "answers.csv") noteAnswersDownloaded();
}

whileIdle(() => {
  for (const button of Object.values(buttons)) {
    if (!button.element.isConnected) button.click = button.element.ariaBusy = null;
    if (button.click) button.ask();
  }
});
