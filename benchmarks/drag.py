"""How closely the Matching page follows a drag over 4,000 matches.

python -m benchmarks.drag
"""

import time

import numpy as np
from playwright.sync_api import Page, WebSocket

from benchmarks.lab import chromium, serve

# A message posted from an animation frame arrives once that frame has been painted.
WATCH = """() => {
  window.delays = [];
  window.updates = 0;
  new MutationObserver(() => window.updates++)
    .observe(document.querySelector("[data-testid=kept]"), { childList: true });
  addEventListener("pointermove", ({ timeStamp }) => requestAnimationFrame(() => {
    const { port1, port2 } = new MessageChannel();
    port1.onmessage = () => window.delays.push(performance.now() - timeStamp);
    port2.postMessage(0);
  }));
}"""


def drag_for_a_second(page: Page, start: float, end: float, traffic: list[int]) -> None:
    box = page.get_by_role("slider", name="Threshold").bounding_box()
    assert box
    y = box["y"] + box["height"] / 2
    page.mouse.move(box["x"] + start * box["width"], y)
    page.mouse.down()
    page.wait_for_timeout(200)
    page.evaluate("delays.length = updates = 0")
    traffic.clear()
    began = time.perf_counter()
    while (elapsed := time.perf_counter() - began) < 1:
        page.mouse.move(box["x"] + (start + elapsed * (end - start)) * box["width"], y)
    updates, delays = page.evaluate("[updates, delays]")
    while_dragging = sum(traffic)
    page.mouse.up()
    page.wait_for_timeout(1000)
    print(
        f"{start:.2f} to {end:.2f}: {updates} updates, input to paint "
        f"{np.median(delays):.0f} ms median, {np.percentile(delays, 95):.0f} ms p95; "
        f"{while_dragging} bytes while dragging, {sum(traffic) - while_dragging} on release"
    )


def main() -> None:
    traffic: list[int] = []

    def count(socket: WebSocket) -> None:
        socket.on("framesent", lambda payload: traffic.append(len(payload)))
        socket.on("framereceived", lambda payload: traffic.append(len(payload)))

    with serve() as server, chromium() as browser:
        page = browser.new_page(viewport={"width": 1366, "height": 768})
        page.on("websocket", count)
        page.on("request", lambda request: traffic.append(len(request.url)))
        page.goto(server.url + "/?method=orb")
        page.wait_for_selector(".barlayer")
        page.wait_for_timeout(1500)
        page.evaluate(WATCH)
        for start, end in ((0.3, 0.99), (0.99, 0.6), (0.6, 0.99)):
            drag_for_a_second(page, start, end, traffic)


if __name__ == "__main__":
    main()
