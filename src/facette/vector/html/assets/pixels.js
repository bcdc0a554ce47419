const cells = [...figure.querySelector(".facette-pixels").children];
const packed = Uint8Array.from(atob(film.rgba), (letter) => letter.charCodeAt(0));
const stream = new Blob([packed]).stream().pipeThrough(new DecompressionStream("deflate"));
const colors = new DataView(await new Response(stream).arrayBuffer());
const colorAt = (frame, index) => colors.getUint32(4 * (frame * cells.length + index));

let shown = 0;
play(film.count, (frame) => {
  cells.forEach((cell, index) => {
    const color = colorAt(frame, index);
    if (color === colorAt(shown, index)) return;
    cell.style.backgroundColor = `#${color.toString(16).padStart(8, "0")}`;
  });
  figure.dataset.frame = shown = frame;
});
