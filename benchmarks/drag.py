"""How closely the Matching page follows a drag over 4,000 matches, against a plain `st.slider`.

python -m benchmarks.drag
"""

import time
from pathlib import Path

import numpy as np
from playwright.sync_api import Browser, Page, WebSocket

from benchmarks.lab import FEATCORE_APP, chromium, serve

PLAIN = (
    "streamlit",
    "run",
    str(Path(__file__).with_name("plain_slider.py")),
    "--server.address=127.0.0.1",
    "--browser.gatherUsageStats=false",
)

# Each time the count changes: how long after the last input was that frame painted?
WATCH = """() => {
  window.delays = [];
  let input, shown;
  for (const kind of ["pointermove", "pointerup"]) {
    addEventListener(kind, ({ timeStamp }) => (input = timeStamp), true);
  }
  new MutationObserver(() => {
    const [kept, since] = [document.querySelector("[data-testid=kept]")?.textContent, input];
    if (kept === shown) return;
    shown = kept;
    const { port1, port2 } = new MessageChannel();  // its message arrives after the paint
    port1.onmessage = () => delays.push(performance.now() - since);
    port2.postMessage(0);
  }).observe(document.body, { childList: true, subtree: true, characterData: true });
}"""


def drag_for_a_second(page: Page, track: str, start: float, end: float, traffic: list[int]) -> None:
    box = page.locator(track).first.bounding_box()
    assert box
    y = box["y"] + box["height"] * 0.6
    page.mouse.move(box["x"] + start * box["width"], y)
    page.mouse.down()
    page.wait_for_timeout(600)
    page.evaluate("delays.length = 0")
    traffic.clear()
    began = time.perf_counter()
    while (elapsed := time.perf_counter() - began) < 1:
        page.mouse.move(box["x"] + (start + elapsed * (end - start)) * box["width"], y)
    updates, while_dragging = page.evaluate("delays.length"), sum(traffic)
    page.mouse.up()
    page.wait_for_timeout(1000)
    median, p95 = np.percentile(page.evaluate("delays"), [50, 95])
    print(
        f"  {updates} updates while dragging; input to paint {median:.0f} ms median, {p95:.0f} ms "
        f"p95; {while_dragging} bytes while dragging, {sum(traffic) - while_dragging} on release"
    )


def measure(browser: Browser, module: tuple[str, ...], query: str, track: str) -> None:
    traffic: list[int] = []

    def count(socket: WebSocket) -> None:
        socket.on("framesent", lambda payload: traffic.append(len(payload)))
        socket.on("framereceived", lambda payload: traffic.append(len(payload)))

    with serve(module=module) as server:
        page = browser.new_page(viewport={"width": 1366, "height": 768})
        page.on("websocket", count)
        page.on("request", lambda request: traffic.append(len(request.url)))
        page.goto(server.url + query)
        page.wait_for_selector(".barlayer")
        page.wait_for_timeout(3000)
        page.evaluate(WATCH)
        for start, end in ((0.3, 0.98), (0.98, 0.6), (0.6, 0.98)):
            drag_for_a_second(page, track, start, end, traffic)
        page.close()


def main() -> None:
    with chromium() as browser:
        print("featcore")
        measure(browser, FEATCORE_APP, "/?method=orb", "[data-slider]")
        print("st.slider with one histogram")
        measure(browser, PLAIN, "/", "[data-testid=stSlider]")


if __name__ == "__main__":
    main()
