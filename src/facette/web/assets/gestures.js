// Moves a camera by mouse, touch and keys.

import { minus, plus, scaled } from "./vectors.js";

const CLICK_PIXELS = 4;
const KEY_TURN = Math.PI / 24;
const ARROWS = { ArrowLeft: [-1, 0], ArrowRight: [1, 0], ArrowUp: [0, 1], ArrowDown: [0, -1] };
const KEY_ZOOMS = { "+": 1.2, "=": 1.2, "-": 1 / 1.2, _: 1 / 1.2 };

// `actions` has `click(place)`, `doubleClick(place)` and a function for each further key.
export function steer(stage, camera, actions) {
  const { canvas } = stage;
  const pointers = new Map();
  let travelled = 0;

  const sides = () => [canvas.clientWidth, canvas.clientHeight];
  const pixelOf = (event) => [event.offsetX, event.offsetY];
  const placeOf = ([x, y]) => [(2 * x) / canvas.clientWidth - 1, 1 - (2 * y) / canvas.clientHeight];
  const on = (type, handle) => canvas.addEventListener(type, handle, { passive: false });

  // The middle of the fingers, and how far apart they are.
  function grip() {
    const [one, other = one] = pointers.values();
    return { middle: scaled(plus(one, other), 0.5), gap: Math.hypot(...minus(one, other)) };
  }

  on("pointerdown", (event) => {
    canvas.setPointerCapture(event.pointerId);
    canvas.focus({ preventScroll: true });
    pointers.set(event.pointerId, pixelOf(event));
    travelled = pointers.size > 1 ? Infinity : 0;
  });

  on("pointermove", (event) => {
    if (!pointers.has(event.pointerId)) return;
    const before = grip();
    const [x, y] = minus(pixelOf(event), pointers.get(event.pointerId));
    // A hand that shakes while it clicks moves nothing.
    if (!travelled && Math.hypot(x, y) < CLICK_PIXELS) return;
    travelled += Math.hypot(x, y);
    pointers.set(event.pointerId, pixelOf(event));
    const { middle, gap } = grip();
    if (pointers.size > 1 || event.buttons > 1 || event.shiftKey || event.ctrlKey) {
      camera.pan(placeOf(before.middle), placeOf(middle), stage.size);
      if (gap && before.gap) camera.zoom(gap / before.gap, placeOf(middle), stage.size);
    } else {
      const perPixel = Math.PI / Math.min(...sides());
      camera.orbit(-x * perPixel, y * perPixel);
    }
    stage.redraw();
  });

  on("lostpointercapture", (event) => pointers.delete(event.pointerId));
  on("pointerup", (event) => {
    if (pointers.delete(event.pointerId) && !travelled && event.button === 0) {
      actions.click(placeOf(pixelOf(event)));
    }
  });
  on("dblclick", (event) => actions.doubleClick(placeOf(pixelOf(event))));
  on("contextmenu", (event) => event.preventDefault());

  on("wheel", (event) => {
    // Inside another page, the wheel scrolls that until this one has been clicked.
    if (window !== window.top && !document.hasFocus()) return;
    event.preventDefault();
    const pixels = event.deltaY * (event.deltaMode ? 30 : 1);
    // A pinch on a touchpad comes as small turns of the wheel with Ctrl.
    const steps = Math.max(-1, Math.min(pixels / (event.ctrlKey ? 100 : 600), 1));
    camera.zoom(Math.exp(-steps), placeOf(pixelOf(event)), stage.size);
    stage.redraw();
  });

  addEventListener("keydown", (event) => {
    const { key, target } = event;
    const [arrow, action] = [ARROWS[key], actions.keys[key]];
    const isTaken =
      target.matches("select") || (target.matches("input, button") && !/^\S$/.test(key));
    if (event.ctrlKey || event.metaKey || event.altKey || isTaken) return;
    if (arrow && event.shiftKey) camera.pan([0, 0], scaled(arrow, 0.1), stage.size);
    else if (arrow) camera.orbit(...scaled(arrow, -KEY_TURN));
    else if (KEY_ZOOMS[key]) camera.zoom(KEY_ZOOMS[key], [0, 0], stage.size);
    else if (action) action();
    else return;
    event.preventDefault();
    stage.redraw();
  });
}
