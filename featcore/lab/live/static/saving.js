// Putting text on the clipboard, and files in the downloads folder.

export function save(content, name) {
  const href = URL.createObjectURL(new Blob([content]));
  Object.assign(document.createElement("a"), { href, download: name }).click();
  setTimeout(() => URL.revokeObjectURL(href), 60000);
}

// navigator.clipboard does not exist on a classroom's plain http.
export function copy(text) {
  const put = (event) => [event.clipboardData.setData("text/plain", text), event.preventDefault()];
  addEventListener("copy", put, { once: true, capture: true });
  return document.execCommand("copy");
}

// For the buttons of `parts.take_away`.
export function takeAway({ target }) {
  const text = target.closest("[data-take-away]")?.querySelector("pre").textContent;
  if (target.matches("[data-save]")) save(`${text}\n`, target.dataset.save);
  if (target.matches("[data-copy]")) target.textContent = copy(text) ? "Copied" : "Not copied";
}
