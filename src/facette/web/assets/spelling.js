// A camera as Python and as options of the command line. Only numbers go into either.

import { dot, plus, rounded } from "./vectors.js";

const DEGREES = 180 / Math.PI;

function described(camera, size) {
  const { eye, axes, up, distance, orthographic } = camera;
  const lens = camera.lensFor(size);
  const half = orthographic ? 1 / lens[1][1] : distance / lens[1][1];
  const point = (xyz) => xyz.map((x) => rounded(x, Math.min(half, distance)));
  const isUpright = Math.abs(dot(up, axes[0])) < 1e-9 && dot(up, axes[1]) > 0.01;
  return {
    lens,
    eye: point(eye),
    target: point(plus(eye, camera.forward, distance)),
    up: (isUpright ? up : axes[1]).map((x) => rounded(x, 1, 8)),
    fov: Number((2 * Math.atan(half / distance) * DEGREES).toPrecision(8)),
    height: rounded(2 * half, half),
  };
}

export function asPython(camera, size, { time, animation }) {
  const tuple = (items) => `(${items.map((x) => (Array.isArray(x) ? tuple(x) : x)).join(", ")})`;
  const { lens, eye, target, up, fov, height } = described(camera, size);
  const settings = [camera.orthographic ? `height=${height}` : `fov=${fov}`, `size=${tuple(size)}`];
  if (camera.calibrated) settings[0] = `K=${tuple(intrinsics(lens, size))}`;
  for (const name of ["near", "far"])
    if (camera[name] !== null) settings.push(`${name}=${camera[name]}`);

  const matrix = camera.axes.map((row) => [...row, -dot(row, camera.eye)]);
  const pose = camera.rigid
    ? `.look_at(${tuple(eye)}, ${tuple(target)}, up=${tuple(up)}`
    : `(${tuple(matrix)}`;
  const moment = animation === undefined ? "" : `, animation=${animation}`;
  const note = time === undefined ? "" : `  # time=${time}${moment}`;
  return `fc.Camera${pose}, ${settings.join(", ")})${note}`;
}

// Or null, for a camera that the command line cannot describe.
export function asOptions(camera, size, moment) {
  if (camera.calibrated || !camera.rigid) return null;
  const { eye, target, up, fov } = described(camera, size);
  const options = Object.entries({ eye, target, up, fov, size: size.join("x"), ...moment });
  const words = options.map(([name, value]) => `--${name} ${value}`);
  return [...words, ...(camera.orthographic ? ["--orthographic"] : [])].join(" ");
}

function intrinsics([[a, skew, left], [, b, low]], [width, height]) {
  const rows = [
    [a * width, -skew * width, width - 1 - left * width],
    [0, b * height, height - 1 + low * height],
    [0, 0, 2],
  ];
  return rows.map((row) => row.map((x) => rounded(x / 2, 1)));
}
