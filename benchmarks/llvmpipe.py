"""The calls of `facette.gl`, carried out by Mesa's llvmpipe, for comparing pictures and times.

    def draw_a_frame(gl):                       # facette.gl, or this module
        program = gl.Program(VERTEX, FRAGMENT)  # GLSL ES text
        corners, target = gl.Buffer(xyz), gl.Framebuffer((640, 480))
        target.clear()
        target.draw(program, {"position": corners}, state=gl.State(depth_test="less"))
        return target.color

Making objects is set-up. A frame then costs what it would in a program written for OpenGL: vertex
arrays are kept, state is set only when it changes, and pixels are read into one array for each
output, which the next read overwrites. Objects last as long as the process.

It needs moderngl, and Debian's libegl1, libegl-mesa0 and libgl1 or their like.
"""

import ctypes
import os
from collections.abc import Callable, Iterator, Mapping, Sequence
from ctypes import c_double, c_float, c_void_p
from functools import cache, partial
from typing import Any

import numpy as np

from facette.gl import Output, State, Stencil
from facette.gl.textures.variant import FILTERS, WRAPS

__all__ = ["Buffer", "Framebuffer", "Output", "Program", "State", "Stencil", "Texture", "context"]


def _numbered(first: int, names: str) -> dict[str, int]:
    return {name: first + index for index, name in enumerate(names.split())}


# OpenGL's enumerants.
MODES = _numbered(0, "points lines line_loop line_strip triangles triangle_strip triangle_fan")
COMPARISONS = _numbered(0x200, "never less equal lequal greater notequal gequal always")
FACTORS = {
    **_numbered(0, "zero one"),
    **_numbered(0x300, "src_color one_minus_src_color src_alpha one_minus_src_alpha dst_alpha"),
    **_numbered(0x305, "one_minus_dst_alpha dst_color one_minus_dst_color src_alpha_saturate"),
    **_numbered(0x8001, "constant_color one_minus_constant_color"),
    **_numbered(0x8003, "constant_alpha one_minus_constant_alpha"),
}
EQUATIONS = _numbered(0x8006, "add min max") | _numbered(0x800A, "subtract reverse_subtract")
STENCIL_OPS = {
    **_numbered(0x1E00, "keep replace incr decr"),
    **_numbered(0x8507, "incr_wrap decr_wrap"),
    "zero": 0,
    "invert": 0x150A,
}
FACES = {"front": 0x404, "back": 0x405, "both": 0x408}
TARGETS = {"2d": 0xDE1, "2d_array": 0x8C1A, "3d": 0x806F, "cube": 0x8513}
WRAP_MODES = {"repeat": 0x2901, "clamp": 0x812F, "mirror": 0x8370}
TYPES = _numbered(0x1400, "int8 uint8 int16 uint16 int32 uint32 float32")
# For each of 1 to 4 channels.
LAYOUTS, INTEGER_LAYOUTS = (0x1903, 0x8227, 0x1907, 0x1908), (0x8D94, 0x8228, 0x8D98, 0x8D99)
INTERNAL_FORMATS = {
    "uint8": (0x8229, 0x822B, 0x8051, 0x8058),
    "uint16": (0x822A, 0x822C, 0x8054, 0x805B),
    "float32": (0x822E, 0x8230, 0x8815, 0x8814),
    "int32": (0x8235, 0x823B, 0x8D83, 0x8D82),
    "uint32": (0x8236, 0x823C, 0x8D71, 0x8D70),
}
SRGB8, SRGB8_ALPHA8, DEPTH32F = 0x8C41, 0x8C43, 0x8CAC
DEPTH24_STENCIL8, DEPTH32F_STENCIL8 = 0x88F0, 0x8CAD
COLOR, DEPTH, STENCIL, STENCIL_INDEX, DEPTH_COMPONENT = 0x1800, 0x1801, 0x1802, 0x1901, 0x1902
CULL_FACE, DEPTH_TEST, STENCIL_TEST, BLEND, SCISSOR_TEST = 0xB44, 0xB71, 0xB90, 0xBE2, 0xC11
POLYGON_OFFSET_FILL, PRIMITIVE_RESTART, CLIP_DISTANCE0 = 0x8037, 0x8D69, 0x3000
PROGRAM_POINT_SIZE, CUBE_MAP_SEAMLESS, FRAMEBUFFER_SRGB, DITHER = 0x8642, 0x884F, 0x8DB9, 0xBD0
ARRAY_BUFFER, ELEMENT_ARRAY_BUFFER, RENDERBUFFER = 0x8892, 0x8893, 0x8D41
FRAMEBUFFER, READ_FRAMEBUFFER, DRAW_FRAMEBUFFER = 0x8D40, 0x8CA8, 0x8CA9
COLOR_ATTACHMENT0, DEPTH_STENCIL_ATTACHMENT, FRAMEBUFFER_COMPLETE = 0x8CE0, 0x821A, 0x8CD5
COLOR_BIT, DEPTH_BIT, STENCIL_BIT = 0x4000, 0x100, 0x400
UNPACK_ALIGNMENT, PACK_ALIGNMENT, FIRST_CUBE_FACE = 0xCF5, 0xD05, 0x8515
MAG_FILTER, MIN_FILTER, WRAP_AXES = 0x2800, 0x2801, (0x2802, 0x2803, 0x8072)
MIN_LOD, MAX_LOD, MAX_LEVEL, SWIZZLE_RGBA = 0x813A, 0x813B, 0x813D, 0x8E46
COMPARE_MODE, COMPARE_FUNC, COMPARE_TO_REFERENCE = 0x884C, 0x884D, 0x884E
NEAREST, NEAREST_MIPMAP_NEAREST, RED, GREEN, CW, CCW = 0x2600, 0x2700, 0x1903, 0x1904, 0x900, 0x901
LOWER_LEFT, NEGATIVE_ONE_TO_ONE, ZERO_TO_ONE = 0x8CA1, 0x935E, 0x935F


class _Functions:
    """OpenGL's functions without their prefix, since moderngl lacks stencil and much else."""

    def __getattr__(self, name: str) -> Any:
        context()
        function = vars(self)[name] = getattr(ctypes.CDLL("libGL.so.1"), f"gl{name}")
        return function


_gl = _Functions()
_bound: dict[str, Any] = {}
_DEFAULT = State()


@cache
def context() -> Any:
    """The one moderngl context, set to WebGL's defaults. Raises where there is no llvmpipe."""
    import moderngl

    os.environ["LIBGL_ALWAYS_SOFTWARE"] = "1"
    made = moderngl.create_context(standalone=True, backend="egl")  # type: ignore[arg-type]
    if "llvmpipe" not in (renderer := made.info["GL_RENDERER"]):
        raise RuntimeError(f"OpenGL runs on {renderer}, not llvmpipe")
    for capability in PROGRAM_POINT_SIZE, CUBE_MAP_SEAMLESS, FRAMEBUFFER_SRGB:
        made.enable_direct(capability)
    made.disable_direct(DITHER)
    return made


def _changes(what: str, value: Any) -> bool:
    changed, _bound[what] = _bound.get(what) != value, value
    return changed


def _switch(capability: int, on: Any) -> None:
    (_gl.Enable if on else _gl.Disable)(capability)


def _new(kind: str) -> int:
    name = ctypes.c_uint()
    getattr(_gl, f"Gen{kind}s")(1, ctypes.byref(name))
    return name.value


def _check() -> None:
    if error := _gl.GetError():
        raise RuntimeError(f"OpenGL error {error:#x}")


def _pointer(array: np.ndarray) -> c_void_p:
    return array.ctypes.data_as(c_void_p)


def _in_32_bits(data: Any) -> np.ndarray:
    array = np.asarray(data)
    return np.ascontiguousarray(array, f"{array.dtype.kind}{min(array.itemsize, 4)}")


def _formats(dtype: np.dtype, channels: int) -> tuple[int, int, int]:
    """The internal format, the layout and the type of such pixels."""
    layouts = INTEGER_LAYOUTS if dtype.name in ("int32", "uint32") else LAYOUTS
    return INTERNAL_FORMATS[dtype.name][channels - 1], layouts[channels - 1], TYPES[dtype.name]


class Program:
    """`clip_distances` is how many the vertex shader writes; they make it desktop GLSL."""

    def __init__(self, vertex: str, fragment: str, clip_distances: int = 0) -> None:
        sources = [s if "#version" in s else f"#version 100\n{s}" for s in (vertex, fragment)]
        if clip_distances:
            sources = [each.replace("#version 300 es", "#version 330 core") for each in sources]
            sources = [each.replace("#extension GL_EXT_clip_cull", "//") for each in sources]
        self.linked = context().program(*(each.lstrip() for each in sources))
        self.clip_distances = clip_distances
        self.vertex_arrays: dict[Any, int] = {}
        self._uniforms = {name: self.linked[name] for name in self.linked}
        self._sent: dict[str, Any] = {}
        self._textures: dict[str, Texture] = {}

    def use(self, uniforms: Mapping[str, Any]) -> None:
        """A uniform that is the same object as last time is not sent again."""
        if _changes("program", self):
            _gl.UseProgram(self.linked.glo)
            for index in range(8):
                _switch(CLIP_DISTANCE0 + index, index < self.clip_distances)
        for name, value in uniforms.items():
            if self._sent.get(name) is not value:
                self._sent[name] = value
                if type(value) is np.ndarray:
                    self._send(name, value)
                else:
                    for leaf in _leaves({name: value}):
                        self._send(*leaf)
        for unit, texture in enumerate(self._textures.values()):
            _gl.BindTextureUnit(unit, texture.name)

    def _send(self, name: str, value: Any) -> None:
        if (uniform := self._uniforms.get(name)) is not None:
            if type(value) is Texture:
                self._textures[name] = value
                value = list(self._textures).index(name)
            array = np.asarray(value, "i4" if uniform.fmt[-1] in "iI" else "f4")
            uniform.write((array.swapaxes(-1, -2) if uniform.matrix else array).tobytes())


def _leaves(uniforms: Mapping[str, Any], prefix: str = "") -> Iterator[tuple[str, Any]]:
    for name, value in uniforms.items():
        if isinstance(value, dict):
            yield from _leaves(value, f"{prefix}{name}.")
        elif isinstance(value, list) and isinstance(value[0], dict):
            yield from _leaves({f"{name}[{i}]": each for i, each in enumerate(value)}, prefix)
        else:
            yield prefix + name, value


class Buffer:
    def __init__(self, array: Any, *, divisor: int = 0, normalized: bool = False) -> None:
        array = _in_32_bits(array)
        self.array = np.ascontiguousarray(array.swapaxes(1, 2)) if array.ndim == 3 else array
        self.divisor, self.normalized = divisor, normalized
        self.type = TYPES[array.dtype.name]
        self.name = context().buffer(self.array).glo
        # Looking for restarts takes llvmpipe time, so it is asked to only where there are any.
        bits = array.view(f"u{array.itemsize}")
        self.restarts = array.dtype.kind != "f" and bits.max() == np.iinfo(bits.dtype).max

    def attach(self, attribute: Any) -> None:
        shape, stride = self.array.shape[1:], self.array.strides[0]
        columns, rows = (1, 1, *shape)[-2:]
        _gl.BindBuffer(ARRAY_BUFFER, self.name)
        for column in range(columns):
            location, start = attribute.location + column, c_void_p(column * stride // columns)
            if attribute.shape == "f":
                _gl.VertexAttribPointer(location, rows, self.type, self.normalized, stride, start)
            else:
                _gl.VertexAttribIPointer(location, rows, self.type, stride, start)
            _gl.VertexAttribDivisor(location, self.divisor)
            _gl.EnableVertexAttribArray(location)


class Texture:
    def __init__(
        self,
        pixels: Any,
        filter: str = "trilinear",
        wrap: str | Sequence[str] = "repeat",
        *,
        target: str = "2d",
        mag_filter: str | None = None,
        srgb: bool = False,
        compare: str | None = None,
        mipmaps: Sequence[Any] | None = None,
        min_lod: float = -1000,
        max_lod: float = 1000,
    ) -> None:
        self.name, kind = _new("Texture"), TARGETS[target]
        _gl.BindTexture(kind, self.name)
        _gl.PixelStorei(UNPACK_ALIGNMENT, 1)
        axes = 2 if target == "2d" else 3
        for level, each in enumerate([pixels, *(mipmaps or ())]):
            array = _in_32_bits(each)
            if array.ndim == axes:
                _gl.TexParameteriv(kind, SWIZZLE_RGBA, _pointer(np.array([RED] * 3 + [1], "i4")))
                array = array[..., None]
            internal, *layout = _formats(array.dtype, array.shape[-1])
            if srgb:
                internal = {3: SRGB8, 4: SRGB8_ALPHA8}[array.shape[-1]]
            if compare:
                internal, layout[0] = DEPTH32F, DEPTH_COMPONENT
            images = enumerate(array, FIRST_CUBE_FACE) if target == "cube" else [(kind, array)]
            for place, image in images:
                store = _gl.TexImage2D if image.ndim == 3 else _gl.TexImage3D
                store(place, level, internal, *image.shape[-2::-1], 0, *layout, _pointer(image))

        within, between = FILTERS[filter]
        minifying = (NEAREST_MIPMAP_NEAREST if between else NEAREST) + (within == "linear")
        wraps = [wrap] * 3 if isinstance(wrap, str) else wrap
        parameters = {
            MIN_FILTER: minifying + 2 * (between == "linear"),
            MAG_FILTER: NEAREST + ((mag_filter or within) == "linear"),
            MIN_LOD: min_lod,
            MAX_LOD: max_lod,
            MAX_LEVEL: 1000 if mipmaps is None else len(mipmaps),
            COMPARE_MODE: COMPARE_TO_REFERENCE if compare else 0,
            COMPARE_FUNC: COMPARISONS[compare or "lequal"],
            **{axis: WRAP_MODES[WRAPS[name]] for axis, name in zip(WRAP_AXES, wraps, strict=False)},
        }
        for parameter, value in parameters.items():
            _gl.TexParameterf(kind, parameter, c_float(value))
        if between and mipmaps is None:
            _gl.GenerateMipmap(kind)
        _check()


class Framebuffer:
    """Depth has 24 bits, with which llvmpipe is fastest, unless `float_depth` is set."""

    def __init__(
        self,
        size: tuple[int, int],
        samples: int = 1,
        outputs: Mapping[str, Any] | None = None,
        float_depth: bool = False,
    ) -> None:
        self.size, self._arrays, self._internal_formats = size, {}, []
        for name, output in (outputs or {"color": "rgba8"}).items():
            format = output.format if isinstance(output, Output) else output
            letters, _, number = format.replace("srgb8_alpha", "rgba").partition("32")
            dtype = np.dtype({"": "u1", "f": "f4", "i": "i4", "ui": "u4"}[number])
            channels = len(letters.rstrip("8"))
            self._arrays[name] = np.empty((*size[::-1], channels), dtype)
            internal = SRGB8_ALPHA8 if format == "srgb8_alpha8" else _formats(dtype, channels)[0]
            self._internal_formats.append(internal)
        depth = DEPTH32F_STENCIL8 if float_depth else DEPTH24_STENCIL8
        self._resolved = self._attachments(0, depth)
        self._drawn = self._attachments(samples, depth) if samples > 1 else self._resolved

    def _attachments(self, samples: int, depth: int) -> int:
        name = _new("Framebuffer")
        _bound.pop("state", None)
        _gl.BindFramebuffer(FRAMEBUFFER, name)
        colors = dict(enumerate(self._internal_formats, COLOR_ATTACHMENT0))
        for attachment, format in {**colors, DEPTH_STENCIL_ATTACHMENT: depth}.items():
            _gl.BindRenderbuffer(RENDERBUFFER, storage := _new("Renderbuffer"))
            _gl.RenderbufferStorageMultisample(RENDERBUFFER, samples, format, *self.size)
            _gl.FramebufferRenderbuffer(FRAMEBUFFER, attachment, RENDERBUFFER, storage)
        _gl.DrawBuffers(len(colors), _pointer(np.array(list(colors), "i4")))
        assert _gl.CheckFramebufferStatus(FRAMEBUFFER) == FRAMEBUFFER_COMPLETE
        return name

    def clear(self, color: Any = (0, 0, 0, 0), depth: Any = 1.0, stencil: Any = 0) -> None:
        self._use(_DEFAULT)
        colors = color if isinstance(color, Mapping) else dict.fromkeys(self._arrays, color)
        for index, (name, array) in enumerate(self._arrays.items()):
            if (value := colors.get(name)) is not None:
                suffix = {"int32": "i", "uint32": "ui"}.get(array.dtype.name, "f")
                value = np.resize(np.asarray(value, "f4" if suffix == "f" else array.dtype), 4)
                getattr(_gl, f"ClearBuffer{suffix}v")(COLOR, index, _pointer(value))
        _gl.ClearDepth(c_double(depth or 0))
        _gl.ClearStencil(stencil or 0)
        _gl.Clear(DEPTH_BIT * (depth is not None) | STENCIL_BIT * (stencil is not None))

    def draw(
        self,
        program: Program,
        attributes: Mapping[str, Any],
        indices: Any = None,
        mode: str = "triangles",
        uniforms: Mapping[str, Any] | None = None,
        instances: int = 1,
        state: State | None = None,
        count: int | None = None,
    ) -> Callable[[], None]:
        """Returns the bare call of OpenGL that draws the same again."""
        self._use(state or _DEFAULT)
        program.use(uniforms or {})
        indices = None if indices is None else _as_buffer(indices)
        buffers = [each if type(each) is Buffer else Buffer(each) for each in attributes.values()]
        if (key := (indices, *attributes, *buffers)) not in program.vertex_arrays:
            program.vertex_arrays[key] = _new("VertexArray")
            _gl.BindVertexArray(program.vertex_arrays[key])
            _gl.BindBuffer(ELEMENT_ARRAY_BUFFER, indices.name if indices else 0)
            for name, buffer in zip(attributes, buffers, strict=True):
                if name in set(program.linked):
                    buffer.attach(program.linked[name])
        _gl.BindVertexArray(program.vertex_arrays[key])

        if indices:
            if _changes("restart", indices.restarts):
                _switch(PRIMITIVE_RESTART, indices.restarts)
            unsigned = indices.type | 1
            count = indices.array.size if count is None else count
            call = partial(_gl.DrawElementsInstanced, MODES[mode], count, unsigned, None, instances)
        else:
            if count is None:
                count = min(len(each.array) for each in buffers if not each.divisor)
            call = partial(_gl.DrawArraysInstanced, MODES[mode], 0, count, instances)
        call()
        return call

    def _use(self, state: State) -> None:
        if _changes("state", (state.key, self)):
            _gl.BindFramebuffer(FRAMEBUFFER, self._drawn)
            _set_state(state, self.size)

    @property
    def color(self) -> np.ndarray:
        return self[next(iter(self._arrays))]

    @property
    def depth(self) -> np.ndarray:
        depths = np.empty(self.size[::-1], np.float32)
        return self._read(depths, DEPTH_BIT, DEPTH_COMPONENT)

    @property
    def stencil(self) -> np.ndarray:
        return self._read(np.empty(self.size[::-1], np.uint8), STENCIL_BIT, STENCIL_INDEX)

    def __getitem__(self, name: str) -> np.ndarray:
        array, attachment = self._arrays[name], COLOR_ATTACHMENT0 + list(self._arrays).index(name)
        for framebuffer in {self._drawn, self._resolved}:
            _gl.NamedFramebufferReadBuffer(framebuffer, attachment)
        if self._drawn != self._resolved:
            _gl.NamedFramebufferDrawBuffer(self._resolved, attachment)
        pixels = self._read(array, COLOR_BIT, _formats(array.dtype, array.shape[2])[1])
        return pixels[..., 0] if array.shape[2] == 1 else pixels

    def _read(self, array: np.ndarray, bit: int, layout: int) -> np.ndarray:
        whole = 0, 0, *self.size
        if self._drawn != self._resolved:
            self._use(_DEFAULT)
            _gl.BlitNamedFramebuffer(self._drawn, self._resolved, *whole, *whole, bit, NEAREST)
        _gl.BindFramebuffer(READ_FRAMEBUFFER, self._resolved)
        _gl.PixelStorei(PACK_ALIGNMENT, 1)
        _gl.ReadPixels(*whole, layout, TYPES[array.dtype.name], _pointer(array))
        _check()
        return array[::-1]


def _as_buffer(data: Any) -> Buffer:
    return data if isinstance(data, Buffer) else Buffer(data)


def _set_state(state: State, size: tuple[int, int]) -> None:
    _gl.Viewport(*(state.viewport or (0, 0, *size)))
    _gl.DepthRange(*map(c_double, state.depth_range))
    from_zero = state.clip_depth == "zero_to_one"
    _gl.ClipControl(LOWER_LEFT, ZERO_TO_ONE if from_zero else NEGATIVE_ONE_TO_ONE)
    _gl.FrontFace(CCW if state.front_face == "ccw" else CW)
    _gl.LineWidth(c_float(state.line_width))
    _gl.DepthMask(state.depth_write)
    _gl.ColorMask(*state.color_mask)
    _gl.PolygonOffset(*map(c_float, state.polygon_offset))
    _switch(POLYGON_OFFSET_FILL, any(state.polygon_offset))
    _switch(SCISSOR_TEST, state.scissor)
    _switch(CULL_FACE, state.cull)
    _switch(DEPTH_TEST, state.depth_test)
    _switch(BLEND, state.blend)
    _switch(STENCIL_TEST, state.stencil or state.back_stencil)
    if state.scissor:
        _gl.Scissor(*state.scissor)
    if state.cull:
        _gl.CullFace(FACES[state.cull])
    if state.depth_test:
        _gl.DepthFunc(COMPARISONS[state.depth_test])
    if state.blend:
        equations = (state.blend_equation * 2)[:2]
        _gl.BlendFuncSeparate(*[FACTORS[each] for each in (*state.blend, *state.blend)[:4]])
        _gl.BlendEquationSeparate(*[EQUATIONS[each] for each in equations])
        _gl.BlendColor(*map(c_float, state.blend_color))
    for side, stencil in ("front", state.stencil), ("back", state.back_stencil or state.stencil):
        stencil, face = stencil or Stencil(), FACES[side]
        operations = stencil.fail, stencil.depth_fail, stencil.depth_pass
        _gl.StencilFuncSeparate(
            face, COMPARISONS[stencil.test], stencil.reference, stencil.read_mask
        )
        _gl.StencilOpSeparate(face, *[STENCIL_OPS[each] for each in operations])
        _gl.StencilMaskSeparate(face, stencil.write_mask)
