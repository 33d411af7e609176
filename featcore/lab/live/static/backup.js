// The visitor's work, kept for as long as the tab lives. `lab/ui/widgets/backup.py` is the other half.

import { onReconnect, whileIdle } from "./connection.js";
import { findFile, keepFile, tidyFiles } from "./files.js";

const DRAFTS = "[class*=st-key-draft-], .st-key-student";
const RESEND = ".st-key-restoring input[type=file]";
const RESEND_PAUSE = 5000;

const stored = (name) => sessionStorage.getItem(`featcore-${name}`) ?? "";
const store = (name, text) => sessionStorage.setItem(`featcore-${name}`, text);
const answers = () => JSON.stringify(JSON.parse(stored("work") || "{}").answers ?? []);

let latest, isInStep, isLeaving, dropped;
let [lost, uploading, resentAt] = [[], 0, 0];

export function receiveBackup(part) {
  latest = part;
  isInStep ||= part.isRestored || !stored("work");
  if (!isInStep) return report();
  store("work", part.work);
  tidyFiles((id) => part.work.includes(id));
  if (!part.wasRefused) resentAt = 0; // a full server is asked again only after a pause
  resend();
}

export function report(more) {
  latest?.send("report", { lost, ...(isInStep ? {} : { work: stored("work") }), ...more });
}

export function noteAnswersDownloaded() {
  store("downloaded", answers());
}

// The server has forgotten this visitor, and every control on the page is dead. Start it afresh.
export function reloadAt(address) {
  isLeaving = true;
  history.replaceState(history.state, "", address);
  location.reload();
}

async function resend() {
  const input = document.querySelector(RESEND);
  if (!input || !latest.wanted.length || uploading || Date.now() - resentAt < RESEND_PAUSE) return;
  resentAt = Date.now();
  const { wanted } = latest;
  const files = await Promise.all(wanted.map(findFile));
  if (files.includes(undefined)) {
    lost = [...lost, ...wanted.filter((_, i) => !files[i]).map(({ id }) => id)];
    return report();
  }
  const transfer = new DataTransfer();
  for (const file of files) transfer.items.add(file);
  input.files = transfer.files;
  input.dispatchEvent(new Event("change", { bubbles: true }));
}

whileIdle(() => latest && (isInStep ? resend() : report()));
onReconnect(() => report({ at: Date.now() })); // the answer shows whether the session is the same

for (const kind of ["change", "drop"]) {
  const keep = ({ target, dataTransfer }) => {
    const files = [...((dataTransfer ?? target).files ?? [])];
    if (!files.length || !target.closest("[data-testid=stFileUploader]") || target.matches(RESEND)) return;
    files.forEach(keepFile);
    dropped = files.length > 1 || lost.length ? files.map(({ name }) => name) : undefined;
  };
  addEventListener(kind, keep, true);
}

// Streamlit shows a refused upload as "AxiosError", and drops the server's reason.
let refusal = "";
const open = XMLHttpRequest.prototype.open;
XMLHttpRequest.prototype.open = function (method, ...rest) {
  if (method.toUpperCase() === "PUT") {
    uploading++;
    // Not at the drop itself: a rerun then can discard the server's reply to Streamlit's uploader.
    if (dropped) report({ dropped, lost: (lost = []) });
    dropped = undefined;
    this.addEventListener("loadend", () => {
      uploading--;
      if (this.status >= 200 && this.status < 300) return;
      refusal = this.status === 503 ? this.responseText : "The upload did not arrive. Add the file again.";
      showRefusal();
    });
  }
  return open.call(this, method, ...rest);
};

function showRefusal() {
  const notice = Object.assign(document.createElement("p"), { className: "queue refusal", role: "alert", textContent: refusal });
  document.querySelector(".refusal")?.remove();
  document.body.append(notice);
  setTimeout(() => notice.remove(), 15000);
}

const draftName = (field) => `draft-${/st-key-\S+/.exec(field.closest(DRAFTS).className)}`;
addEventListener("input", ({ target }) => target.closest?.(DRAFTS) && store(draftName(target), target.value), true);

const filled = new WeakSet();
function fillDrafts() {
  for (const field of document.querySelectorAll(`:is(${DRAFTS}) :is(input[type=text], textarea)`)) {
    const draft = stored(draftName(field));
    // A rerun may empty a field again. A visitor who empties it also empties the draft.
    if (!isInStep || (field.value && (filled.has(field) || field === document.activeElement))) continue;
    filled.add(field);
    if (!draft || field.value === draft) continue;
    // React hears only of values that are set past its own setter.
    Object.getOwnPropertyDescriptor(Object.getPrototypeOf(field), "value").set.call(field, draft);
    field.dispatchEvent(new Event("input", { bubbles: true }));
    setTimeout(() => field.dispatchEvent(new FocusEvent("focusout", { bubbles: true })), 50);
  }
}
whileIdle(fillDrafts);

addEventListener("beforeunload", (event) => {
  if (!isLeaving && !["[]", stored("downloaded")].includes(answers())) event.preventDefault();
});
