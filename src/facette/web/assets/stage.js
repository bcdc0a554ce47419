// What both kinds of page share: the canvas, when to draw on it, and the line that reports.

import { Haste, Replayer } from "./replay.js";
import { unpack } from "./unpack.js";

// In milliseconds. Frames are drawn in haste until the last change is this long ago.
const STILL_AFTER = 200;
const SLOW_FRAME = 40;

export const element = (id) => document.getElementById(id);

export function report(text) {
  element("report").textContent = text;
}

// Calls `run(stage, data)` with what the page holds.
export async function start(run) {
  try {
    const data = await unpack(JSON.parse(document.querySelector("[type$=json]").textContent));
    run(new Stage(element("picture"), data.size), data);
  } catch (error) {
    report(error.message);
  }
}

class Stage {
  // The page sets these. `advance(seconds)` says whether anything has moved, and `draw(haste)`
  // shows a recording.
  advance = () => false;
  draw = () => {};
  // In CSS pixels, or as it was given.
  nominalSize;

  #givenSize;
  #isStale = false;
  #isSlow = false;
  #wasTimed = false;
  #changedAt = 0;
  #lastTick = null;
  #isAwake = false;
  #isInView = true;

  constructor(canvas, size) {
    this.canvas = canvas;
    const options = { antialias: false, depth: false, premultipliedAlpha: false };
    const gl = canvas.getContext("webgl2", { ...options, preserveDrawingBuffer: true });
    if (!gl) throw new Error("This page needs WebGL 2, which this browser does not offer.");
    this.replayer = new Replayer(gl);
    canvas.ariaLabel = document.title;

    if (size) {
      const shrunk = `min(${size[0]}px, 100cqw, 100cqh * ${size[0] / size[1]})`;
      Object.assign(canvas.style, { width: shrunk, height: "auto", aspectRatio: size.join("/") });
    }
    this.#givenSize = size;
    this.#fit();
    new ResizeObserver(() => this.redraw()).observe(canvas);
    // Moving to another screen changes the pixels but not the box.
    addEventListener("resize", () => this.redraw());
    new IntersectionObserver((entries) => {
      this.#isInView = entries.at(-1).isIntersecting;
      this.#wake();
    }).observe(canvas);

    canvas.addEventListener("webglcontextlost", (event) => {
      event.preventDefault();
      report("The browser has taken back this view's graphics memory. Reload to see it again.");
    });
    canvas.addEventListener("webglcontextrestored", () => {
      this.replayer = new Replayer(gl);
      report("");
      this.redraw();
    });
  }

  get size() {
    return [this.canvas.width, this.canvas.height];
  }

  redraw() {
    this.#isStale = true;
    this.#changedAt = performance.now();
    this.canvas.ariaBusy = "true";
    this.#wake();
  }

  // A picture of a given size has that many pixels, times those that the screen has to spare.
  #fit() {
    const [canvas, size] = [this.canvas, this.#givenSize];
    const scale = size ? Math.max(1, Math.round(devicePixelRatio)) : devicePixelRatio;
    const sides = size ?? [canvas.clientWidth, canvas.clientHeight];
    const ratio = Math.min(scale, 2);
    const [width, height] = sides.map((side) => Math.max(1, Math.round(side * ratio)));
    [this.nominalSize, this.replayer.pixelRatio] = [sides, ratio];
    if (canvas.width !== width || canvas.height !== height)
      Object.assign(canvas, { width, height });
  }

  #wake() {
    if (this.#isAwake) return;
    this.#isAwake = true;
    requestAnimationFrame((now) => {
      this.#isAwake = false;
      const seconds = (now - (this.#lastTick ?? now)) / 1000;
      this.#lastTick = null;
      if (this.replayer.gl.isContextLost()) return;
      try {
        if (this.#tick(now, seconds)) {
          this.#lastTick = now;
          this.#wake();
        } else this.canvas.ariaBusy = "false";
      } catch (error) {
        report(error.message);
      }
    });
  }

  // Returns whether there is more to do.
  #tick(now, seconds) {
    const { replayer } = this;
    if (this.#wasTimed) this.#isSlow = seconds * 1000 > SLOW_FRAME;
    this.#wasTimed = false;
    const isPlaying = this.#isInView && this.advance(seconds);
    const isMoving = isPlaying || now - this.#changedAt < STILL_AFTER;
    const isDue = replayer.lackedLayers() || this.#isStale || isPlaying;
    if (!isDue && (isMoving || !replayer.isDraft)) return replayer.isDraft || replayer.isWaiting;

    const haste = !isMoving ? Haste.NONE : this.#isSlow ? Haste.GREAT : Haste.SOME;
    const made = replayer.objects.count;
    this.#isStale = false;
    this.#fit();
    this.draw(haste);
    // A frame that compiles or uploads tells nothing about the next.
    this.#wasTimed = haste !== Haste.GREAT && replayer.objects.count === made;
    return true;
  }
}
