// Two things that Streamlit's frame leaves undone.

const QUESTION = ".st-key-question";
const isNarrow = matchMedia("(width < 768px)");

// On a phone the sidebar covers the page, so it closes once it has done its job.
function closeSidebar({ target, type }) {
  const isDone = type === "click" ? target.closest("a[href]") : target.type === "file";
  if (!isNarrow.matches || !isDone || !target.closest("[data-testid=stSidebar]")) return;
  setTimeout(() => document.querySelector("[data-collapsed=false] [data-testid=stSidebarCollapseButton] button")?.click(), 300);
}

// Check and Next replace the control that has the focus. It goes to the one that takes its place.
// While Tab moves the focus, the body has it too, but the control that had it is still there.
let focused;
const changes = new MutationObserver(() => {
  if (document.activeElement !== document.body || (focused.isConnected && !focused.disabled)) return;
  const controls = document.querySelectorAll(`${QUESTION} :is(input, textarea, button:not([data-testid=stForm] *))`);
  [...controls].find((each) => !each.closest("[data-stale=true]") && each.offsetParent)?.focus({ preventScroll: true });
});

export function mendFrame() {
  for (const type of ["click", "change"]) addEventListener(type, closeSidebar, true);
  for (const type of ["focusin", "pointerdown"]) {
    addEventListener(type, ({ target }) => {
      const question = target.closest?.(QUESTION);
      if (type === "focusin") focused = target;
      if (question && type === "focusin") changes.observe(question, { childList: true, subtree: true, attributes: true });
      else if (!question) changes.disconnect();
    });
  }
}
