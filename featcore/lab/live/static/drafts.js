// @ts-check
// What a student has typed or chosen, but not yet handed in. Streamlit's server never hears of it.

import { store, stored } from "./storage.js";

const DRAFTS = "[class*=st-key-draft-], .st-key-student";
export const NAME = "draft-st-key-student";

/**
 * Its own, and those of any containers around it.
 * @param {Element | null} field
 * @returns {string[]}
 */
function namesOf(field) {
  const holder = field?.closest(DRAFTS);
  return holder ? [`draft-${/st-key-\S+/.exec(holder.className)}`, ...namesOf(holder.parentElement)] : [];
}

/** @param {EventTarget | null} field */
function keep(field) {
  if (!(field instanceof HTMLInputElement || field instanceof HTMLTextAreaElement)) return;
  for (const name of namesOf(field)) store(name, field.value);
}

const keepOption = () => keep(document.querySelector(`:is(${DRAFTS}) :checked`));
addEventListener("input", ({ target }) => keep(target), true);
// An option can be chosen without an input event.
for (const type of ["keydown", "click"]) addEventListener(type, () => setTimeout(keepOption), true);

const filled = new WeakSet();

export function fillDrafts() {
  for (const field of document.querySelectorAll(`:is(${DRAFTS}) :is(input, textarea)`)) {
    if (!(field instanceof HTMLInputElement || field instanceof HTMLTextAreaElement)) continue;
    const draft = namesOf(field).map(stored).find(Boolean);
    if (field.type !== "radio") fillText(field, draft);
    else if (field.value === draft && !field.closest(DRAFTS)?.querySelector(":checked")) field.click();
  }
}

/** @param {HTMLInputElement | HTMLTextAreaElement} field @param {string | undefined} draft */
function fillText(field, draft) {
  // A rerun may empty a field again. A visitor who empties it also empties the draft.
  if (field.value && (filled.has(field) || field === document.activeElement)) return;
  filled.add(field);
  if (!draft || field.value === draft) return;
  // React hears only of values that are set past its own setter.
  Object.getOwnPropertyDescriptor(Object.getPrototypeOf(field), "value")?.set?.call(field, draft);
  field.dispatchEvent(new Event("input", { bubbles: true }));
  setTimeout(() => field.dispatchEvent(new FocusEvent("focusout", { bubbles: true })), 50);
}
