// Carries out the steps of facette.raster.replay, as gpu/replay.py does on OpenGL.

import { Objects } from "./objects.js";

const UNMASKED = [
  ["depthMask", true],
  ["colorMask", true, true, true, true],
];
const CLEARS = { int32: "clearBufferiv", uint32: "clearBufferuiv" };
const MAX_LAYERS = 256;

// How much of the anti-aliasing a frame may give up: none, the exact places of the samples, or all.
export const Haste = { NONE: 0, SOME: 1, GREAT: 2 };

export class Replayer {
  // The canvas's pixels for each of those in which lines and points are measured.
  pixelRatio = 1;

  #live;
  #haste;
  #size;
  #shift = [0, 0];
  #state;
  #program;
  // WebGL answers queries only after the frame, so peeling goes by what earlier frames needed.
  #layers = 6;
  #queries = [];
  #unanswered = [];

  constructor(gl) {
    this.gl = gl;
    for (const name of [
      "EXT_color_buffer_float",
      "EXT_color_buffer_half_float",
      "EXT_float_blend",
    ]) {
      gl.getExtension(name);
    }
    this.filtersFloats = Boolean(gl.getExtension("OES_texture_float_linear"));
    const clip = gl.getExtension("EXT_clip_control");
    clip?.clipControlEXT(clip.LOWER_LEFT_EXT, clip.ZERO_TO_ONE_EXT);
    this.hasFloatDepth = Boolean(clip);
    gl.disable(gl.DITHER);
    this.objects = new Objects(gl);
  }

  // Draws a recording on the canvas, with `live` uniforms by name. `isDraft` then tells whether
  // haste has made a difference.
  show({ steps, outputs }, live, haste) {
    const { gl, objects } = this;
    [this.#live, this.#haste, this.isDraft] = [live, haste, false];
    objects.resize([gl.drawingBufferWidth, gl.drawingBufferHeight]);
    const before = objects.count;
    this.#run(steps);
    this.#blit(outputs.color, null);
    if (this.#queries.length) this.#unanswered.push(this.#queries.splice(0));
    // Asking for errors waits for the GPU, so it is done only when something is new.
    const error = objects.count > before && gl.getError();
    if (error)
      throw new Error(`WebGL cannot draw this scene here (error 0x${error.toString(16)}).`);
  }

  // The data outputs at a pixel of the recording that was last shown, from the lower left.
  read({ data_steps, outputs: { color, ...data } }, x, y) {
    const { gl } = this;
    this.#run(data_steps);
    const entries = Object.entries(data).map(([name, surface]) => {
      const isFloat = surface.format.dtype === "float32";
      const pixel = isFloat ? new Float32Array(4) : new Int32Array(4);
      gl.bindFramebuffer(gl.FRAMEBUFFER, this.objects.framebuffer(surface));
      gl.readPixels(
        x,
        y,
        1,
        1,
        ...(isFloat ? [gl.RGBA, gl.FLOAT] : [gl.RGBA_INTEGER, gl.INT]),
        pixel,
      );
      return [name, pixel[0]];
    });
    return Object.fromEntries(entries);
  }

  get isWaiting() {
    return this.#unanswered.length > 0;
  }

  // Whether a frame has turned out to lack layers, and should be shown again.
  lackedLayers() {
    const { gl } = this;
    let lacked = false;
    const isAnswered = ({ query }) => gl.getQueryParameter(query, gl.QUERY_RESULT_AVAILABLE);
    while (this.#unanswered[0]?.every(isAnswered)) {
      const queries = this.#unanswered.shift();
      const found = queries.filter(({ query }) => gl.getQueryParameter(query, gl.QUERY_RESULT));
      const [tried, needed] = [queries.at(-1).layer, Math.max(0, ...found.map((q) => q.layer))];
      for (const { query } of queries) gl.deleteQuery(query);
      if (needed > MAX_LAYERS) {
        throw new Error(`More than ${MAX_LAYERS} translucent surfaces lie behind one another.`);
      }
      lacked ||= needed === tried;
      this.#layers = Math.min(needed === tried ? 2 * tried : needed + 2, MAX_LAYERS + 1);
    }
    return lacked;
  }

  #run(steps) {
    for (const step of steps) {
      if (step.kind === "Draw") this.#draw(step);
      else if (step.kind === "Begin") this.#begin(step);
      else if (step.kind === "Copy") this.#blit(step.source, step.destination);
      else if (step.kind === "Jittered") this.#jitter(step);
      else this.#peel(step);
    }
  }

  #jitter({ offsets, steps, sums, multisampled }) {
    const isHasty = this.#haste >= (multisampled.length ? Haste.SOME : Haste.GREAT);
    this.isDraft ||= isHasty;
    if (isHasty) this.#run(multisampled.length ? multisampled : steps);
    for (const offset of offsets) {
      this.#shift = offset;
      this.#run(isHasty ? sums : [...steps, ...sums]);
    }
    this.#shift = [0, 0];
  }

  #peel({ select, merge }) {
    const { gl } = this;
    for (let layer = 1; layer <= this.#layers; layer++) {
      const query = gl.createQuery();
      gl.beginQuery(gl.ANY_SAMPLES_PASSED, query);
      try {
        this.#run(select);
      } finally {
        gl.endQuery(gl.ANY_SAMPLES_PASSED);
      }
      this.#queries.push({ query, layer });
      this.#run(merge);
    }
  }

  #begin({ target, colors, depth }) {
    const { gl, objects } = this;
    gl.bindFramebuffer(gl.FRAMEBUFFER, objects.framebuffer(target));
    this.#size = objects.sizeOf(target.colors[0] ?? target.depth);
    this.#program = null;
    gl.viewport(0, 0, ...this.#size);
    this.#set(UNMASKED);
    this.#writeTo(target.colors.map(() => true));
    for (const [index, color] of colors.entries()) {
      gl[CLEARS[target.colors[index].format.dtype] ?? "clearBufferfv"](gl.COLOR, index, color);
    }
    if (depth !== null) gl.clearBufferfv(gl.DEPTH, 0, [depth]);
  }

  #blit(source, destination) {
    const { gl, objects } = this;
    const whole = [0, 0, ...objects.sizeOf(source)];
    const [from, to] = [source, destination].map((each) => each && objects.framebuffer(each));
    gl.bindFramebuffer(gl.READ_FRAMEBUFFER, from);
    gl.bindFramebuffer(gl.DRAW_FRAMEBUFFER, to);
    gl.blitFramebuffer(...whole, ...whole, gl.COLOR_BUFFER_BIT, gl.NEAREST);
  }

  #draw(step) {
    const { gl, objects } = this;
    const { mode, indices, vertices, instances } = step.geometry;
    if (!vertices || !instances) return;
    const linked = objects.program(step.program);
    if (step.program !== this.#program) this.#use(step.program, linked);
    step.values ??= step.program.uniforms.map((place) => valuesAt(place, step.uniforms.data));
    for (const [index, place] of step.program.uniforms.entries()) {
      if (place.live) continue;
      const values = step.values[index];
      const scaled = place.in_pixels ? values.map((x) => x * this.pixelRatio) : values;
      this.#setUniform(place, linked.locations[index], scaled);
    }
    for (const [unit, [source, parameters]] of step.textures.entries()) {
      gl.activeTexture(gl.TEXTURE0 + unit);
      const { internal } = source.format;
      const usable = this.filtersFloats ? internal : filterable(gl, internal, parameters);
      if (source.kind === "Image") gl.bindTexture(source.target, objects.image(source, usable));
      else if (usable === internal) gl.bindTexture(gl.TEXTURE_2D, objects.surface(source));
      else throw new Error(`This browser cannot filter the floats of "${source.name}".`);
      gl.bindSampler(unit, objects.sampler(parameters));
    }
    this.#set(step.state);
    gl.bindVertexArray(objects.vertexArray(linked, step.geometry));
    if (indices) gl.drawElementsInstanced(mode, vertices, gl.UNSIGNED_INT, 0, instances);
    else gl.drawArraysInstanced(mode, 0, vertices, instances);
  }

  #use(source, { program, locations, clip, shift }) {
    const { gl } = this;
    const [[x, y], [width, height]] = [this.#shift, this.#size];
    this.#program = source;
    gl.useProgram(program);
    gl.uniform4f(
      clip,
      (2 * x) / width,
      (2 * y) / height,
      ...(this.hasFloatDepth ? [1, 0] : [2, -1]),
    );
    gl.uniform2f(shift, x, y);
    this.#writeTo(source.writes);
    for (const [index, place] of source.uniforms.entries()) {
      if (!place.live) continue;
      const numbers = [this.#live[place.live]].flat(2);
      const values = Array.from({ length: place.words }, (_, at) => numbers[at] ?? 0);
      this.#setUniform(place, locations[index], values);
    }
  }

  #setUniform({ setter }, location, values) {
    if (setter.includes("Matrix")) this.gl[setter](location, true, values);
    else this.gl[setter](location, values);
  }

  #writeTo(writes) {
    const { gl } = this;
    gl.drawBuffers(writes.map((isOn, index) => (isOn ? gl.COLOR_ATTACHMENT0 + index : gl.NONE)));
  }

  #set(state) {
    if (state !== this.#state) for (const [name, ...values] of state) this.gl[name](...values);
    this.#state = state;
  }
}

function valuesAt({ setter, start, words }, { buffer }) {
  const Type = setter.endsWith("fv")
    ? Float32Array
    : setter.endsWith("uiv")
      ? Uint32Array
      : Int32Array;
  return new Type(buffer, 4 * start, words);
}

// Without an extension WebGL filters only half floats. It would read whole ones as black.
function filterable(gl, internal, parameters) {
  const halves = { [gl.R32F]: gl.R16F, [gl.RG32F]: gl.RG16F, [gl.RGBA32F]: gl.RGBA16F };
  const isSmooth = ([name, value]) =>
    [gl.TEXTURE_MAG_FILTER, gl.TEXTURE_MIN_FILTER].includes(name) &&
    ![gl.NEAREST, gl.NEAREST_MIPMAP_NEAREST].includes(value);
  return (parameters.some(isSmooth) && halves[internal]) || internal;
}
