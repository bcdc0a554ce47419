"""Carrying out steps."""

from collections.abc import Sequence
from ctypes import byref, c_float, c_uint, c_void_p

import numpy as np

from facette.gpu.context import Context
from facette.gpu.objects import COLOR_ATTACHMENT, FRAMEBUFFER, TEXTURE_2D, Linked, Objects
from facette.gpu.objects import attachments as attachments_of
from facette.raster.replay import enumerants as GL
from facette.raster.replay.steps import (
    Attribute,
    Begin,
    Calls,
    Copy,
    Draw,
    Image,
    Jittered,
    Peeled,
    Program,
    Step,
    Surface,
    Target,
)

_READ_FRAMEBUFFER, _DRAW_FRAMEBUFFER, _COLOR_BIT = 0x8CA8, 0x8CA9, 0x4000
_COLOR, _DEPTH, _TEXTURE0 = 0x1800, 0x1801, 0x84C0
_ARRAY_BUFFER, _ELEMENT_ARRAY_BUFFER = 0x8892, 0x8893
_ANY_SAMPLES_PASSED, _QUERY_RESULT = 0x8C2F, 0x8866
_UNMASKED = (("depthMask", True), ("colorMask", True, True, True, True))
_TYPES = {"f": GL.TYPES["float32"], "i": GL.TYPES["int32"], "u": GL.TYPES["uint32"]}
_CLEARS = {"int32": "clearBufferiv", "uint32": "clearBufferuiv"}


class Replayer:
    def __init__(self, context: Context) -> None:
        self.context, self._gl, self.objects = context, context.gl, Objects(context)
        self._query = self._gl.new("Queries")
        self._size, self._shift = (1, 1), (0.0, 0.0)
        self._state: Calls = ()
        self._program: Program | None = None
        self._enabled: set[int] = set()

    def run(self, steps: Sequence[Step]) -> None:
        for step in steps:
            match step:
                case Draw():
                    self._draw(step)
                case Begin():
                    self._begin(step)
                case Copy():
                    self._copy(step)
                case Jittered():
                    try:
                        for offset in step.offsets:
                            self._shift = offset
                            self.run([*step.steps, *step.sums])
                    finally:
                        self._shift = (0.0, 0.0)
                case Peeled():
                    while self._passes_any(step.select):
                        self.run(step.merge)

    def read(self, surface: Surface) -> np.ndarray:
        """Of shape (height, width, channels), with the bottom row first."""
        (width, height), (_, layout, dtype, channels) = (
            self.objects.size_of(surface),
            surface.format,
        )
        pixels = np.empty((height, width, channels), dtype)
        self._gl.bindFramebuffer(FRAMEBUFFER, self.objects.framebuffer(Target((surface,))))
        address = c_void_p(pixels.ctypes.data)
        self._gl.readPixels(0, 0, width, height, layout, GL.TYPES[dtype], address)
        self.context.check()
        return pixels

    def _passes_any(self, steps: Sequence[Step]) -> bool:
        self._gl.beginQuery(_ANY_SAMPLES_PASSED, self._query)
        try:
            self.run(steps)
        finally:
            self._gl.endQuery(_ANY_SAMPLES_PASSED)
        passed = c_uint()
        self._gl.getQueryObjectuiv(self._query, _QUERY_RESULT, byref(passed))
        self.context.check()  # Draws that fail could leave the same layer for ever.
        return bool(passed.value)

    def _begin(self, step: Begin) -> None:
        gl, target = self._gl, step.target
        gl.bindFramebuffer(FRAMEBUFFER, self.objects.framebuffer(target))
        self._size, self._program = self.objects.size_of(attachments_of(target)[0][1]), None
        gl.viewport(0, 0, *self._size)
        self._set(_UNMASKED)
        self._write_to([True] * len(target.colors))
        for index, (surface, color) in enumerate(zip(target.colors, step.colors, strict=False)):
            dtype = surface.format.dtype
            values = np.array(color, dtype if dtype in _CLEARS else "float32").tobytes()
            getattr(gl, _CLEARS.get(dtype, "clearBufferfv"))(_COLOR, index, values)
        if step.depth is not None:
            gl.clearBufferfv(_DEPTH, 0, byref(c_float(step.depth)))

    def _copy(self, step: Copy) -> None:
        gl, whole = self._gl, (0, 0, *self.objects.size_of(step.source))
        source, destination = (self.objects.framebuffer(Target((each,))) for each in step)
        gl.bindFramebuffer(_READ_FRAMEBUFFER, source)
        gl.bindFramebuffer(_DRAW_FRAMEBUFFER, destination)
        self._write_to([True])
        gl.blitFramebuffer(*whole, *whole, _COLOR_BIT, GL.FILTER_MODES["nearest"])

    def _draw(self, step: Draw) -> None:
        gl, objects = self._gl, self.objects
        mode, attributes, indices, vertices, instances = step.geometry
        if not vertices or not instances:
            return
        linked = objects.program(step.program)
        if step.program is not self._program:
            self._use(step.program, linked)
        for setter, start, end in linked.uniforms:
            setter(step.uniforms[start:end])
        for unit, (source, parameters) in enumerate(step.textures):
            gl.activeTexture(_TEXTURE0 + unit)
            if isinstance(source, Image):
                gl.bindTexture(source.target, objects.image(source))
            else:
                gl.bindTexture(TEXTURE_2D, objects.surface(source))
            gl.bindSampler(unit, objects.sampler(parameters))
        self._set(step.state)
        self._feed(attributes, linked)
        if indices is None:
            gl.drawArraysInstanced(mode, 0, vertices, instances)
        else:
            gl.bindBuffer(_ELEMENT_ARRAY_BUFFER, objects.buffer(indices))
            gl.drawElementsInstanced(mode, vertices, GL.TYPES["uint32"], None, instances)

    def _use(self, program: Program, linked: Linked) -> None:
        self._program, (x, y), (width, height) = program, self._shift, self._size
        self._gl.useProgram(linked.name)
        clip = 2 * x / width, 2 * y / height, 1.0, 0.0
        self._gl.uniform4f(linked.clip, *map(c_float, clip))
        self._gl.uniform2f(linked.shift, c_float(x), c_float(y))
        self._write_to(program.writes)

    def _feed(self, attributes: Sequence[Attribute], linked: Linked) -> None:
        gl, used = self._gl, set()
        for name, rows, divisor, order in attributes:
            if (first := linked.attributes.get(name, -1)) < 0:
                continue
            gl.bindBuffer(_ARRAY_BUFFER, self.objects.buffer(rows, order))
            columns, components = (1, 1, *rows.shape[1:])[-2:]
            type, stride = _TYPES[rows.dtype.kind], 4 * columns * components
            for column in range(columns):
                location, start = first + column, c_void_p(4 * components * column)
                if rows.dtype.kind == "f":
                    gl.vertexAttribPointer(location, components, type, 0, stride, start)
                else:
                    gl.vertexAttribIPointer(location, components, type, stride, start)
                gl.vertexAttribDivisor(location, divisor)
                used.add(location)
        for location in used ^ self._enabled:
            (gl.enableVertexAttribArray if location in used else gl.disableVertexAttribArray)(
                location
            )
        self._enabled = used

    def _write_to(self, writes: Sequence[bool]) -> None:
        buffers = [(COLOR_ATTACHMENT + index) * is_on for index, is_on in enumerate(writes)]
        self._gl.drawBuffers(len(buffers), (c_uint * len(buffers))(*buffers))

    def _set(self, state: Calls) -> None:
        if state is not self._state:
            self._state = state
            for name, *values in state:
                getattr(self._gl, name)(*[c_float(v) if type(v) is float else v for v in values])
