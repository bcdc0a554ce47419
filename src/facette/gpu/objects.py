"""The OpenGL objects behind the steps. Each is freed after what it was made from."""

import weakref
from collections.abc import Callable
from ctypes import c_float, c_void_p
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from facette.errors import Error, ShaderError
from facette.gpu.context import Context
from facette.raster.passes import scaled_size
from facette.raster.replay import enumerants as GL
from facette.raster.replay.steps import Image, Parameters, Program, Surface, Target

FRAMEBUFFER, COLOR_ATTACHMENT, TEXTURE_2D = 0x8D40, 0x8CE0, GL.TARGETS["2d"]

_RENDERBUFFER, _DEPTH_ATTACHMENT, _COMPLETE = 0x8D41, 0x8D00, 0x8CD5
_FIRST_CUBE_FACE, _MAX_LEVEL = 0x8515, 0x813D
_MAX_SURFACES = 64


class Linked(NamedTuple):
    name: int
    uniforms: list[tuple[Callable[..., None], int, int]]
    """A function that takes a uniform's bytes, and where they start and end."""
    clip: int
    shift: int
    attributes: dict[str, int]


class Objects:
    def __init__(self, context: Context) -> None:
        self._context, self._gl = context, context.gl
        self._made: dict[tuple[int, ...], Any] = {}
        self._unused: list[tuple[int, ...]] = []
        self._samplers: dict[Parameters, int] = {}
        self._surfaces: dict[Surface, int] = {}
        self._framebuffers: dict[Target, int] = {}
        self.frame_size = (0, 0)

    def start_frame(self, size: tuple[int, int]) -> None:
        # An id can come back, but not before the weak reference has told of its last owner's end.
        while self._unused:
            if made := self._made.pop(self._unused.pop(), None):
                made[1]()
        if size != self.frame_size or len(self._surfaces) > _MAX_SURFACES:
            while self._framebuffers:
                self._gl.delete("Framebuffers", self._framebuffers.popitem()[1])
            while self._surfaces:
                surface, name = self._surfaces.popitem()
                self._gl.delete("Renderbuffers" if surface.samples > 1 else "Textures", name)
        self.frame_size = size

    def _kept(self, make: Callable[..., tuple[Any, Callable[[], None]]], *sources: Any) -> Any:
        """What `make(*sources)` gave, with the function that frees it when one of them ends."""
        key = tuple(map(id, sources))
        if key not in self._made:
            thing, free = make(*sources)
            watches = [weakref.ref(each, lambda _: self._unused.append(key)) for each in sources]
            self._made[key] = thing, free, watches
        return self._made[key][0]

    def buffer(self, rows: np.ndarray, order: np.ndarray | None = None) -> int:
        return self._kept(self._buffer, *((rows,) if order is None else (rows, order)))

    def _buffer(self, rows: np.ndarray, order: np.ndarray | None = None) -> tuple[int, Any]:
        data = (
            np.ascontiguousarray(rows) if order is None else rows.take(order, axis=0, mode="clip")
        )
        buffer = self._context.moderngl.buffer(data)
        return buffer.glo, buffer.release

    def program(self, program: Program) -> Linked:
        return self._kept(self._linked, program)

    def _linked(self, program: Program) -> tuple[Linked, Any]:
        gl, context = self._gl, self._context
        sources = [program.vertex, program.fragment]
        if not context.reads_glsl_es:
            version = f"#version {context.moderngl.version_code} core"
            sources = [source.replace("#version 300 es", version) for source in sources]
        try:
            linked = context.moderngl.program(*sources)
        except Exception as error:  # moderngl's own class, whose module has moved between releases
            log = " ".join(str(error).replace("=", "").split())
            raise ShaderError(f"the GPU ({context.name}) cannot run a shader: {log}") from None

        def location(name: str) -> int:
            return gl.getUniformLocation(linked.glo, name.encode())

        gl.useProgram(linked.glo)
        for unit, name in enumerate(program.samplers):
            gl.uniform1i(location(name), unit)
        uniforms: list[Any] = [
            (
                partial(getattr(gl, setter), location(name), length, *[1] * ("Matrix" in setter)),
                4 * start,
                4 * (start + words),
            )
            for name, setter, length, start, words, _ in program.uniforms
        ]
        attributes = {name: gl.getAttribLocation(linked.glo, name.encode()) for name in linked}
        host = location("host_clip"), location("host_shift")
        return Linked(linked.glo, uniforms, *host, attributes), linked.release

    def image(self, image: Image) -> int:
        return self._kept(self._uploaded, image)

    def _uploaded(self, image: Image) -> tuple[int, Any]:
        gl, target, (internal, layout, dtype, _) = self._gl, image.target, image.format
        self._check_size("a texture", image.levels[0].shape[2:0:-1])
        gl.bindTexture(target, name := gl.new("Textures"))
        gl.texParameteri(target, _MAX_LEVEL, len(image.levels) - 1)
        for level, texels in enumerate(map(np.ascontiguousarray, image.levels)):
            if target in (TEXTURE_2D, GL.TARGETS["cube"]):
                first = target if target == TEXTURE_2D else _FIRST_CUBE_FACE
                store, parts = gl.texImage2D, list(enumerate(texels, first))
            else:
                store, parts = gl.texImage3D, [(target, texels)]
            for place, part in parts:
                sides, address = part.shape[-2::-1], c_void_p(part.ctypes.data)
                store(place, level, internal, *sides, 0, layout, GL.TYPES[dtype], address)
        return name, partial(gl.delete, "Textures", name)

    def sampler(self, parameters: Parameters) -> int:
        if parameters not in self._samplers:
            name = self._samplers[parameters] = self._gl.new("Samplers")
            for parameter, value in parameters:
                self._gl.samplerParameterf(name, parameter, c_float(value))
        return self._samplers[parameters]

    def size_of(self, surface: Surface) -> tuple[int, int]:
        return scaled_size(surface.size, self.frame_size)

    def surface(self, surface: Surface) -> int:
        if surface not in self._surfaces:
            gl, size, (internal, layout, dtype, _) = self._gl, self.size_of(surface), surface.format
            self._check_size("a picture", size)
            if surface.samples > 1:
                gl.bindRenderbuffer(_RENDERBUFFER, name := gl.new("Renderbuffers"))
                gl.renderbufferStorageMultisample(_RENDERBUFFER, surface.samples, internal, *size)
            else:
                gl.bindTexture(TEXTURE_2D, name := gl.new("Textures"))
                gl.texParameteri(TEXTURE_2D, _MAX_LEVEL, 0)
                gl.texImage2D(TEXTURE_2D, 0, internal, *size, 0, layout, GL.TYPES[dtype], None)
            self._surfaces[surface] = name
        return self._surfaces[surface]

    def framebuffer(self, target: Target) -> int:
        """Making one leaves it bound."""
        if target not in self._framebuffers:
            gl = self._gl
            gl.bindFramebuffer(FRAMEBUFFER, name := gl.new("Framebuffers"))
            for attachment, surface in attachments(target):
                storage = self.surface(surface)
                if surface.samples > 1:
                    gl.framebufferRenderbuffer(FRAMEBUFFER, attachment, _RENDERBUFFER, storage)
                else:
                    gl.framebufferTexture2D(FRAMEBUFFER, attachment, TEXTURE_2D, storage, 0)
            if not target.colors:
                gl.drawBuffer(0)
                gl.readBuffer(0)
            self._context.check()
            if gl.checkFramebufferStatus(FRAMEBUFFER) != _COMPLETE:
                names = ", ".join(repr(surface.name) for _, surface in attachments(target))
                raise Error(f"the GPU ({self._context.name}) cannot draw into {names}")
            self._framebuffers[target] = name
        return self._framebuffers[target]

    def _check_size(self, what: str, size: tuple[int, ...]) -> None:
        if max(size) > (limit := self._context.max_side):
            raise Error(
                f"{what} of {size[0]}x{size[1]} is too large for the GPU ({self._context.name}), "
                f"whose limit is {limit} on a side"
            )


def attachments(target: Target) -> list[tuple[int, Surface]]:
    depth = [(_DEPTH_ATTACHMENT, target.depth)] if target.depth else []
    return [*enumerate(target.colors, COLOR_ATTACHMENT), *depth]
