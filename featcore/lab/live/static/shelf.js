// @ts-check
// The last few views, with their markup and charts, and which choices led to each.

const KEPT = 16; // more than `mount_once` in mounts.py counts on
const CONTROL = /st-key-control-(\S+)/;

/** @typedef {{ id: string, built?: { destroy(): void } }} Part */
/** @typedef {{ link: string, record: { revision: number } }} State */

/** @type {Map<string, Part>} */
export const shelf = new Map();
/** @type {Map<string, string>} */
const outcomes = new Map();

/** @param {Part} part */
export function shelve(part) {
  shelf.delete(part.id);
  shelf.set(part.id, part);
  for (const oldest of [...shelf.values()].slice(0, -KEPT)) {
    oldest.built?.destroy();
    shelf.delete(oldest.id);
  }
  for (const [situation, id] of outcomes) if (!shelf.has(id)) outcomes.delete(situation);
}

/**
 * All that decides a view, with one list's choice given by its label, since only Python knows its value.
 * @param {State} state @param {Element} list @param {string} label
 */
function situation({ link, record }, list, label) {
  const name = CONTROL.exec(list.closest("[class*=st-key-control-]")?.className ?? "")?.[1];
  const others = [...new URLSearchParams(link)].filter(([each]) => each !== name && !each.startsWith("threshold."));
  return JSON.stringify([location.pathname, record.revision, others.sort(), name, label]);
}

/** @param {State} state @param {string} id of the view that Python has shown for it */
export function noteOutcome(state, id) {
  for (const list of document.querySelectorAll("[class*=st-key-control-] [role=combobox][aria-expanded=false]")) {
    if (list instanceof HTMLInputElement) outcomes.set(situation(state, list, list.value), id);
  }
}

/**
 * Calls `show` at once when a list's option leads to a view on the shelf. Python's answer takes longer.
 * @param {() => State | undefined} current @param {(part: Part) => void} show
 */
export function onKnownChoice(current, show) {
  /** @param {(list: Element) => Element | null | undefined} optionOf */
  function chosen(optionOf) {
    const [state, list] = [current(), document.querySelector("[role=combobox][aria-expanded=true]")];
    const label = list && optionOf(list)?.textContent;
    const part = state && list && label && shelf.get(outcomes.get(situation(state, list, label)) ?? "");
    if (part) show(part);
  }
  const pointed = (/** @type {Event} */ { target }) => chosen(() => (target instanceof Element ? target.closest("[role=option]") : null));
  const marked = (/** @type {Element} */ list) => document.getElementById(list.getAttribute("aria-activedescendant") ?? "");
  addEventListener("pointerup", (event) => event.button === 0 && pointed(event), true);
  addEventListener("keydown", ({ key }) => key === "Enter" && chosen(marked), true);
}
