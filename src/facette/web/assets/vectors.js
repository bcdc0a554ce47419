// Vectors are arrays of doubles, and a matrix is an array of its rows.

export const dot = (a, b) => a.reduce((sum, x, i) => sum + x * b[i], 0);
export const scaled = (a, factor) => a.map((x) => x * factor);
export const plus = (a, b, factor = 1) => a.map((x, i) => x + b[i] * factor);
export const minus = (a, b) => plus(a, b, -1);
export const cross = ([x, y, z], [u, v, w]) => [y * w - z * v, z * u - x * w, x * v - y * u];

// The sum of the rows, each times its weight.
export const mixed = (weights, rows) =>
  rows.reduce((sum, row, i) => plus(sum, row, weights[i]), [0, 0, 0]);

// Rodrigues' formula, for an axis of unit length.
export function turned(a, axis, angle) {
  const [cos, sin] = [Math.cos(angle), Math.sin(angle)];
  return mixed([cos, sin, dot(axis, a) * (1 - cos)], [a, cross(axis, a), axis]);
}

// Without the digits that are lost beside a length of `scale`.
export function rounded(number, scale, digits = 6) {
  const places = Math.max(0, digits - Math.floor(Math.log10(scale)));
  return (places > 100 ? number : Number(number.toFixed(places))) + 0;
}
