// The visitor's work, kept for as long as the tab lives. `lab/ui/widgets/backup.py` is the other half.

import { onReconnect, whileIdle } from "./connection.js";
import { fillDrafts, NAME } from "./drafts.js";
import { eraseFiles, findFile, hasFile, keepFile, tidyFiles } from "./files.js";
import { eraseTexts, isReloading, store, stored, warning } from "./storage.js";
import { fromBase64 } from "./wire.js";

const RESEND = ".st-key-restoring input[type=file]";
const RESEND_PAUSE = 5000;
const ERASE = "Erase all photos, keys, answers and results that the lab keeps in this browser, in every tab?";

function work() {
  try {
    return { ...JSON.parse(stored("work")) };
  } catch {
    return {};
  }
}
const answers = () => JSON.stringify(work().answers ?? []);

let latest, isInStep, isBehind, dropped, keeping;
let [revision, lost, uploading, resentAt] = [0, [], 0, 0];

export function receiveBackup(part) {
  latest = part;
  part.parentElement.append(warning);
  isInStep ||= part.isRestored || !stored("work");
  if (!isInStep) return report();
  receiveRecord(part.record);
  if (!part.wasRefused) resentAt = 0; // a full server is asked again only after a pause
  resend();
}

export function receiveRecord(news) {
  keeping = Promise.all([keeping, keepRecord(news)]).catch(reportError);
}

// Until a reload would find all the work that has arrived, also what arrives meanwhile.
export async function untilKept() {
  for (let awaited; awaited !== keeping; ) await (awaited = keeping);
}

// From `news` in backup.py. The record's text, and each file that the server made, come only once.
async function keepRecord(news) {
  if (!isInStep || news.revision < revision) return;
  if (news.work === undefined) {
    isBehind ||= news.revision > revision;
    return;
  }
  [revision, isBehind] = [news.revision, false];
  const made = Object.entries(news.made);
  // First the files, so that a reload finds no record that names one in vain.
  for (const [id, content] of made) {
    if (content) await keepFile(new Blob([fromBase64(content)]));
    else isBehind ||= !(await hasFile(id));
  }
  if (revision !== news.revision) return;
  const { student } = work();
  store("work", news.work);
  if (student !== work().student) store(NAME, ""); // a file has brought another
  document.documentElement.classList.toggle("has-work", Boolean(news.work));
  tidyFiles(news.ids);
}

export async function erase() {
  if (!confirm(ERASE)) return;
  await eraseFiles();
  eraseTexts();
}

export function report(more) {
  latest?.send("report", { lost, ...(isInStep ? {} : { work: stored("work") }), ...more });
}

export function noteAnswersDownloaded() {
  store("downloaded", answers());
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

whileIdle(() => {
  if (!isInStep) return report();
  if (isBehind) return report({ lacksPart: Date.now() });
  resend();
  fillDrafts();
});
onReconnect(() => {
  tidyFiles(); // a tab that wakes from a long sleep keeps its files
  report({ at: Date.now() }); // the answer shows whether the session is the same
});

window.earlyFiles?.splice(0).forEach(keepFile); // see `_EARLY_FILES` in backup.py

for (const kind of ["change", "drop"]) {
  const keep = ({ target, dataTransfer }) => {
    window.earlyFiles?.splice(0);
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

addEventListener("beforeunload", (event) => {
  if (!isReloading() && !["[]", stored("downloaded")].includes(answers())) event.preventDefault();
});
