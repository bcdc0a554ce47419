// A camera that moves, and its uniforms, which are those of raster/view.py.
//
// A `place` is a point of the canvas, from -1 to 1 rightwards and upwards.

import { cross, dot, minus, mixed, plus, scaled, turned } from "./vectors.js";

export class Camera {
  // `settings` come from `_camera` in web/scenes.py. `box` holds all that is drawn.
  constructor(settings, box) {
    this.home = settings;
    this.box = box;
    this.reset();
  }

  reset() {
    Object.assign(this, this.home, { magnification: 1 });
  }

  get forward() {
    return scaled(this.axes[2], -1);
  }

  // The depth of the pivot.
  get distance() {
    return dot(minus(this.pivot, this.eye), this.forward);
  }

  // The first two rows of the projection. A canvas of another shape shows more, never less.
  lensFor([width, height]) {
    const stretch = width / height / this.aspect;
    const factors = stretch > 1 ? [1 / stretch, 1] : [1, stretch];
    return this.lens.map((row, i) => scaled(row, factors[i] * this.magnification));
  }

  pointAt([x, y], size, depth = this.distance) {
    const [[a, skew, left], [, b, low]] = this.lensFor(size);
    const w = this.orthographic ? 1 : depth;
    const above = (y * w + low * depth) / b;
    const across = (x * w + left * depth - skew * above) / a;
    return plus(this.eye, mixed([across, above, -depth], this.axes));
  }

  // In radians, to the right and upwards. It stops straight above and below the pivot.
  orbit(right, rise) {
    const [, above, back] = this.axes;
    const elevation = Math.atan2(dot(back, this.up), Math.abs(dot(above, this.up)));
    const allowed = Math.max(-Math.PI / 2, Math.min(elevation + rise, Math.PI / 2)) - elevation;
    const hinge = cross(back, above);
    this.#turn(scaled(hinge, 1 / Math.hypot(...hinge)), allowed);
    this.#turn(this.up, right);
  }

  // Carries what is at one place to another.
  pan(from, to, size) {
    this.#move(minus(this.pointAt(from, size), this.pointAt(to, size)));
  }

  // Makes things larger by a factor, keeping what is at a place there.
  zoom(factor, place, size) {
    const fixed = this.pointAt(place, size);
    const span = Math.hypot(...minus(this.pointAt([0, 1], size), this.pointAt([0, 0], size)));
    const share = span / factor / (Math.hypot(...minus(...this.box)) || 1);
    if (factor > 1 ? share < 1e-6 : share > 1e4) return;
    const nearer = (point) => plus(fixed, minus(point, fixed), 1 / factor);
    if (this.orthographic) {
      this.magnification *= factor;
      this.#move(minus(fixed, this.pointAt(place, size)));
    } else this.eye = nearer(this.eye);
    this.pivot = this.orthographic ? this.pointAt([0, 0], size) : nearer(this.pivot);
  }

  // Brings a point to the middle, and orbits around it from now on.
  centre(point, size) {
    this.pivot = point;
    this.eye = plus(this.eye, minus(point, this.pointAt([0, 0], size)));
  }

  uniforms(size, hasFloatDepth) {
    const { axes, eye, forward, orthographic } = this;
    const [scale, offset] = this.#depthRow(...this.#range(hasFloatDepth));
    const coarse = eye.map(Math.fround);
    return {
      "view.clip_from_world": [
        ...this.lensFor(size).map((row) => [...mixed(row, axes), 0]),
        [...scaled(axes[2], scale), offset],
        orthographic ? [0, 0, 0, 1] : [...forward, 0],
      ],
      "view.eye_coarse": coarse,
      "view.eye_fine": minus(eye, coarse),
      "view.eye": orthographic ? [...axes[2], 0] : [0, 0, 0, 1],
      "view.forward": forward,
      "view.view_from_world": axes,
      "view.size": size,
      "view.point_size": Math.max(2, Math.round(Math.min(...size) / 200)),
    };
  }

  #turn(axis, angle) {
    this.axes = this.axes.map((row) => turned(row, axis, angle));
    this.eye = plus(this.pivot, turned(minus(this.eye, this.pivot), axis, angle));
  }

  #move(offset) {
    this.eye = plus(this.eye, offset);
    this.pivot = plus(this.pivot, offset);
  }

  // The near and the far plane. Without clip control, depth is as good as 24-bit fixed point,
  // whose precision goes with the distance of the near plane.
  #range(hasFloatDepth) {
    const [low, high] = this.box;
    const half = scaled(minus(high, low), 0.5);
    const middle = dot(minus(plus(low, half), this.eye), this.forward);
    const slack = 0.01 * (2 * Math.max(...half) + Math.abs(middle)) || 1;
    const reach = dot(half, this.forward.map(Math.abs)) + slack;
    const [first, last] = [middle - reach, middle + reach];
    if (this.orthographic)
      return [Math.max(first, this.near ?? 0), Math.min(last, this.far ?? last)];
    const nearest = hasFloatDepth ? 2 ** -40 : Math.max(first / 2, this.distance / 256);
    return [this.near !== null && this.near > first ? this.near : nearest, this.far];
  }

  #depthRow(near, far) {
    if (far === null) return [0, near];
    if (far <= near) return [0, -1];
    const scale = (this.orthographic ? 1 : near) / (far - near);
    return [scale, far * scale];
  }
}
