const canvas = figure.querySelector("canvas");
const context = canvas.getContext("2d");
const scratch = document.createElement("canvas").getContext("2d");
let current = 0;

// What to fill with at the picture's own size and, last, when it is enlarged.
async function loaded(paint) {
  if (paint.urls) return Promise.all(paint.urls.map((src) => patternOf(src, paint.box)));
  if (!paint.line) return [paint];
  const gradient = scratch.createLinearGradient(...paint.line);
  paint.colors.forEach((color, i) => gradient.addColorStop(i / (paint.colors.length - 1), color));
  return [gradient];
}

async function patternOf(src, [left, top, width, height]) {
  const image = new Image();
  await new Promise((onload) => Object.assign(image, { onload, src }));
  const pattern = scratch.createPattern(image, "no-repeat");
  pattern.setTransform(new DOMMatrix([width / image.width, 0, 0, height / image.height, left, top]));
  return pattern;
}

for (const layer of film.frames.flatMap((frame) => frame.layers)) {
  for (const shape of [...layer.fills, ...layer.strokes]) shape[0] = new Path2D(shape[0]);
  for (const shape of layer.fills) shape[1] = await loaded(shape[1]);
}

function show(number) {
  const { step, layers } = film.frames[(current = number)];
  const { width, height } = canvas;
  const scale = [(width * step) / film.size[0], 0, 0, (height * step) / film.size[1], 0, 0];
  context.reset();
  for (const { opacity, fills, strokes } of layers) {
    // Shapes never overlap, so adding them fills each shared pixel exactly and leaves no seam.
    scratch.reset();
    scratch.setTransform(...scale);
    scratch.globalCompositeOperation = "lighter";
    for (const [path, paints] of fills) {
      scratch.fillStyle = paints.at(width > film.plainWidth ? -1 : 0);
      scratch.fill(path);
    }
    context.resetTransform();
    context.globalAlpha = opacity;
    context.drawImage(scratch.canvas, 0, 0);

    context.setTransform(...scale);
    Object.assign(context, { globalAlpha: 1, lineJoin: "round" });
    for (const [path, strokeStyle, lineWidth, dashes, rounded] of strokes) {
      Object.assign(context, { strokeStyle, lineWidth, lineCap: rounded ? "round" : "butt" });
      context.setLineDash(dashes);
      context.stroke(path);
    }
  }
  figure.dataset.frame = number;
}

function resize() {
  canvas.width = scratch.canvas.width = Math.round(canvas.clientWidth * devicePixelRatio) || 1;
  canvas.height = scratch.canvas.height = Math.round(canvas.clientHeight * devicePixelRatio) || 1;
  show(current);
}

new ResizeObserver(resize).observe(canvas);
addEventListener("resize", resize);
resize();
if (film.frames.length > 1) play(film.frames.length, show);
