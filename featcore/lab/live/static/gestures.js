// Mouse, touch and keyboard on the stage: tap, drag to pan, wheel or pinch to zoom.

const TAP_SLOP = 6;
const ARROWS = { ArrowLeft: [0, -1], ArrowRight: [0, 1], ArrowUp: [1, -1], ArrowDown: [1, 1] }; // axis, sign;
const ZOOM_KEYS = { "+": 2, "=": 2, "-": 0.5, 0: 0 };

export function listen(stage, signal) {
  const { element } = stage;
  const pointers = new Map();
  let pane, travelled;

  const locate = (event) => {
    const { left, top } = element.getBoundingClientRect();
    return [event.clientX - left, event.clientY - top];
  };
  const paneAt = (point) => stage.panes.find((each) => each.shows(point));

  element.onpointerdown = (event) => {
    if (!pointers.size) [pane, travelled] = [paneAt(locate(event)), 0];
    else travelled = Infinity;
    if (!pane || event.button) return;
    pointers.set(event.pointerId, locate(event));
    element.setPointerCapture(event.pointerId);
  };

  element.onpointermove = (event) => {
    const [before, now] = [pointers.get(event.pointerId), locate(event)];
    stage.layer.hover?.(now);
    if (!before) return;
    pointers.set(event.pointerId, now);
    const span = (p, q) => Math.hypot(p[0] - q[0], p[1] - q[1]);
    travelled += span(before, now);
    const other = [...pointers.values()].find((each) => each !== now);
    if (other) pane.zoom(span(now, other) / (span(before, other) || 1), other);
    else pane.pan(now[0] - before[0], now[1] - before[1]);
    stage.moved();
  };

  element.onpointerup = (event) => {
    if (pointers.delete(event.pointerId) && travelled < TAP_SLOP) stage.tap(pane, locate(event));
  };
  element.onpointerleave = () => stage.layer.hover?.(null);
  element.onpointercancel = (event) => pointers.delete(event.pointerId);

  const onWheel = (event) => {
    const target = paneAt(locate(event));
    if (!target || (event.deltaY >= 0 && target.camera.zoom === 1)) return; // let the page scroll
    event.preventDefault();
    target.zoom(Math.exp(-event.deltaY / (event.ctrlKey ? 100 : 400)), locate(event));
    stage.moved();
  };
  element.addEventListener("wheel", onWheel, { passive: false, signal });

  element.onkeydown = (event) => {
    const { key } = event;
    if (event.ctrlKey || event.metaKey || event.altKey) return;
    if (key in ZOOM_KEYS) stage.zoom(ZOOM_KEYS[key]);
    else if (key === "Enter") stage.tap(stage.keyboardPane, stage.keyboardPane.cursor);
    else if (key in ARROWS) {
      for (const each of stage.panes) each.steer(ARROWS[key][0], ARROWS[key][1] * (event.shiftKey ? 2 : 24));
      stage.moved();
    } else return;
    event.preventDefault();
  };
}
