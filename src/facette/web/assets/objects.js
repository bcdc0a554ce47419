// The WebGL objects behind the steps of facette.raster.replay. Each is made when first needed.

const TYPE_NAMES = {
  uint8: "UNSIGNED_BYTE",
  int32: "INT",
  uint32: "UNSIGNED_INT",
  float32: "FLOAT",
};

function kept(map, key, make) {
  if (!map.has(key)) map.set(key, make());
  return map.get(key);
}

export class Objects {
  #made = new Map();
  #surfaces = new Map();
  #framebuffers = new Map();
  #frameSize = [0, 0];

  constructor(gl) {
    this.gl = gl;
    gl.pixelStorei(gl.UNPACK_ALIGNMENT, 1);
  }

  // It grows whenever something new has been made.
  get count() {
    return this.#made.size + this.#surfaces.size;
  }

  resize(size) {
    if (`${size}` === `${this.#frameSize}`) return;
    for (const framebuffer of this.#framebuffers.values()) this.gl.deleteFramebuffer(framebuffer);
    for (const [{ samples }, storage] of this.#surfaces) {
      this.gl[samples > 1 ? "deleteRenderbuffer" : "deleteTexture"](storage);
    }
    this.#framebuffers.clear();
    this.#surfaces.clear();
    this.#frameSize = size;
  }

  sizeOf({ size }) {
    return Array.isArray(size) ? size : this.#frameSize.map((side) => Math.ceil(side * size));
  }

  program(source) {
    return kept(this.#made, source, () => {
      const { gl } = this;
      const program = gl.createProgram();
      const shaders = ["vertex", "fragment"].map((stage) => {
        const shader = gl.createShader(gl[`${stage.toUpperCase()}_SHADER`]);
        gl.shaderSource(shader, source[stage]);
        gl.compileShader(shader);
        gl.attachShader(program, shader);
        return shader;
      });
      gl.linkProgram(program);
      if (!gl.getProgramParameter(program, gl.LINK_STATUS)) {
        const logs = [...shaders.map((s) => gl.getShaderInfoLog(s)), gl.getProgramInfoLog(program)];
        throw new Error(`This browser cannot run one of the shaders. ${logs.join(" ")}`);
      }
      const find = (name) => gl.getUniformLocation(program, name);
      gl.useProgram(program);
      for (const [unit, name] of source.samplers.entries()) gl.uniform1i(find(name), unit);
      const locations = source.uniforms.map(({ name }) => find(name));
      const [clip, shift] = [find("host_clip"), find("host_shift")];
      return { program, locations, clip, shift, vertexArrays: new Map() };
    });
  }

  vertexArray({ program, vertexArrays }, geometry) {
    return kept(vertexArrays, geometry, () => {
      const { gl } = this;
      const vertexArray = gl.createVertexArray();
      gl.bindVertexArray(vertexArray);
      for (const { name, rows, divisor, order } of geometry.attributes) {
        const first = gl.getAttribLocation(program, name);
        if (first < 0) continue;
        this.#bindBuffer(gl.ARRAY_BUFFER, rows, order);
        const [columns, components] = [1, 1, ...rows.shape.slice(1)].slice(-2);
        const [type, stride] = [gl[TYPE_NAMES[rows.dtype]], 4 * columns * components];
        for (let column = 0; column < columns; column++) {
          const [at, start] = [first + column, 4 * components * column];
          if (type === gl.FLOAT) gl.vertexAttribPointer(at, components, type, false, stride, start);
          else gl.vertexAttribIPointer(at, components, type, stride, start);
          gl.vertexAttribDivisor(at, divisor);
          gl.enableVertexAttribArray(at);
        }
      }
      if (geometry.indices) this.#bindBuffer(gl.ELEMENT_ARRAY_BUFFER, geometry.indices);
      return vertexArray;
    });
  }

  // WebGL keeps indices and attributes in separate buffers, even if they are the same array.
  #bindBuffer(target, rows, order) {
    const { gl } = this;
    const uses = kept(this.#made, rows, () => new Map());
    const buffer = kept(uses, order ?? target, () => {
      const created = gl.createBuffer();
      gl.bindBuffer(target, created);
      gl.bufferData(target, order ? spread(rows, order.data) : rows.data, gl.STATIC_DRAW);
      return created;
    });
    gl.bindBuffer(target, buffer);
  }

  // `internal` is the format in which to keep it.
  image(image, internal) {
    return kept(this.#made, image, () => {
      const { gl } = this;
      const { target, levels, format } = image;
      const layout = [0, format.layout, gl[TYPE_NAMES[format.dtype]]];
      const texture = gl.createTexture();
      this.#checkSize(levels[0].shape.slice(1, 3));
      gl.bindTexture(target, texture);
      gl.texParameteri(target, gl.TEXTURE_MAX_LEVEL, image.level_count - 1);
      for (const [level, { shape, data }] of levels.entries()) {
        const [depth, height, width] = shape;
        const sides = [level, internal, width, height];
        if (target === gl.TEXTURE_2D) gl.texImage2D(target, ...sides, ...layout, data);
        else if (target !== gl.TEXTURE_CUBE_MAP)
          gl.texImage3D(target, ...sides, depth, ...layout, data);
        else {
          for (let face = 0; face < 6; face++) {
            const start = (face * data.length) / 6;
            gl.texImage2D(gl.TEXTURE_CUBE_MAP_POSITIVE_X + face, ...sides, ...layout, data, start);
          }
        }
      }
      if (levels.length < image.level_count) gl.generateMipmap(target);
      return texture;
    });
  }

  sampler(parameters) {
    return kept(this.#made, parameters, () => {
      const sampler = this.gl.createSampler();
      for (const [name, value] of parameters) this.gl.samplerParameterf(sampler, name, value);
      return sampler;
    });
  }

  surface(surface) {
    return kept(this.#surfaces, surface, () => {
      const { gl } = this;
      const [size, { samples, format }] = [this.sizeOf(surface), surface];
      this.#checkSize(size);
      if (samples > 1) {
        const storage = gl.createRenderbuffer();
        gl.bindRenderbuffer(gl.RENDERBUFFER, storage);
        gl.renderbufferStorageMultisample(gl.RENDERBUFFER, samples, format.internal, ...size);
        return storage;
      }
      const texture = gl.createTexture();
      gl.bindTexture(gl.TEXTURE_2D, texture);
      gl.texStorage2D(gl.TEXTURE_2D, 1, format.internal, ...size);
      return texture;
    });
  }

  // Of a target, or of one surface alone. Making one leaves it bound.
  framebuffer(target) {
    return kept(this.#framebuffers, target, () => {
      const { gl } = this;
      const framebuffer = gl.createFramebuffer();
      gl.bindFramebuffer(gl.FRAMEBUFFER, framebuffer);
      const parts = (target.colors ?? [target]).map((each, i) => [gl.COLOR_ATTACHMENT0 + i, each]);
      if (target.depth) parts.push([gl.DEPTH_ATTACHMENT, target.depth]);
      for (const [place, surface] of parts) {
        const storage = this.surface(surface);
        if (surface.samples > 1)
          gl.framebufferRenderbuffer(gl.FRAMEBUFFER, place, gl.RENDERBUFFER, storage);
        else gl.framebufferTexture2D(gl.FRAMEBUFFER, place, gl.TEXTURE_2D, storage, 0);
      }
      if (gl.checkFramebufferStatus(gl.FRAMEBUFFER) !== gl.FRAMEBUFFER_COMPLETE) {
        throw new Error(`This browser cannot draw into "${parts[0][1].name}".`);
      }
      return framebuffer;
    });
  }

  #checkSize(sides) {
    const limit = this.gl.getParameter(this.gl.MAX_TEXTURE_SIZE);
    if (Math.max(...sides) > limit) {
      throw new Error(
        `A texture of ${sides.join("x")} is beyond this browser's limit of ${limit}.`,
      );
    }
  }
}

function spread({ data, shape }, order) {
  const width = data.length / shape[0];
  const rows = new data.constructor(order.length * width);
  for (let row = 0, to = 0; row < order.length; row++) {
    for (let word = 0; word < width; word++) rows[to++] = data[order[row] * width + word];
  }
  return rows;
}
