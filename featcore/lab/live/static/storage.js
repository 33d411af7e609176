// @ts-check
// What this tab keeps as text. It outlasts a reload, unless the browser's storage is full or denied.

const PREFIX = "featcore-";
const ERASED = `${PREFIX}erased`; // in localStorage, which all tabs share: when that last happened

/** @type {Map<string, string>} */
const unkept = new Map();
/** @type {Set<string>} */
const failures = new Set();
let isLeaving = false;

export const warning = Object.assign(document.createElement("p"), {
  className: "not-kept",
  role: "alert",
  hidden: true,
  textContent:
    "This browser’s storage is full or switched off, so your work will not be kept over a reload. " +
    "Download what you need before you leave.",
});

/**
 * Merely to touch the storage can throw.
 * @template T
 * @param {() => T} act
 */
function attempt(act) {
  try {
    return act();
  } catch {
    return undefined;
  }
}

/** @param {string} what @param {boolean} isKept */
export function noteKept(what, isKept) {
  if (isKept) failures.delete(what);
  else failures.add(what);
  warning.hidden = !failures.size;
}

/** @param {string} name */
export const stored = (name) => unkept.get(name) ?? attempt(() => sessionStorage.getItem(PREFIX + name)) ?? "";

/** @param {string} name @param {string} text */
export function store(name, text) {
  if (isLeaving && name !== "tab") return;
  unkept.set(name, text);
  attempt(() => {
    if (text) sessionStorage.setItem(PREFIX + name, text);
    else sessionStorage.removeItem(PREFIX + name);
    unkept.delete(name);
  });
  noteKept("text", !unkept.size);
}

/** @param {string} address */
export function reloadAt(address) {
  isLeaving = true;
  history.replaceState(history.state, "", address);
  location.reload();
}

export const isReloading = () => isLeaving;

/** In every tab, also those that are closed now and reopened later. */
export function eraseTexts() {
  attempt(() => localStorage.setItem(ERASED, String(Date.now())));
  forget();
  reloadAt(location.pathname);
}

function forget() {
  attempt(() => {
    for (const key of Object.keys(sessionStorage)) if (key.startsWith(PREFIX)) sessionStorage.removeItem(key);
  });
}

const erased = attempt(() => localStorage.getItem(ERASED)) ?? "";
if (erased && erased !== stored("erased")) forget();
store("erased", erased);

addEventListener("storage", ({ key, storageArea }) => {
  if (key === ERASED && storageArea === localStorage) reloadAt(location.pathname);
});
