// The usual way to draw with clip-path: a div for each face, which a script projects, sorts,
// shades and restyles in every frame. `triangles` holds corners that reach 1 from the middle.
const divs = triangles.map(() => {
  const div = document.body.appendChild(document.createElement("div"));
  div.style.cssText = "position:absolute;inset:0";
  return div;
});

function frame(now) {
  const [sin, cos] = [Math.sin(now / 500), Math.cos(now / 500)];
  triangles.forEach((corners, index) => {
    const [a, b, c] = corners.map(([x, y, z]) => [x * cos + z * sin, y, z * cos - x * sin]);
    const [u, v] = [b, c].map((corner) => corner.map((value, axis) => value - a[axis]));
    const normal = [0, 1, 2].map((i) => u[(i + 1) % 3] * v[(i + 2) % 3] - u[(i + 2) % 3] * v[(i + 1) % 3]);
    const shade = 40 + (200 * Math.abs(normal[2])) / Math.hypot(...normal);
    const places = [a, b, c].map(([x, y]) => `${50 + 40 * x}% ${50 - 40 * y}%`);
    Object.assign(divs[index].style, {
      clipPath: `polygon(${places})`,
      zIndex: Math.round(1000 * (a[2] + b[2] + c[2] + 6)),
      backgroundColor: `rgb(${shade} ${shade} ${shade})`,
    });
  });
  requestAnimationFrame(frame);
}
requestAnimationFrame(frame);
