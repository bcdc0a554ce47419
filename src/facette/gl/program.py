"""A vertex and a fragment shader, and their linking for the types of a draw's data."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from itertools import accumulate, groupby
from typing import Any

from facette.errors import Error, ShaderError
from facette.gl.stages.embedding import Bindings
from facette.gl.stages.vertex import Attribute
from facette.gl.textures import Texture
from facette.gl.uniforms import ADDRESS, Layouts, Misfit, Slot, SlotGroup, find_texture, pack_groups
from facette.gl.vertex_array import Stream, VertexArray
from facette.shader.frontend import ArrayOf, trace_fragment, trace_vertex
from facette.shader.stage import Input, Shader

Source = Callable[[Any, Any], Any] | str | Shader
_MAX_LINKS = 32


class Program:
    """Two shaders, each a Python function or GLSL ES source text.

    GLSL is checked at once. A Python shader takes its types from the data, so it is traced at
    the first draw with each combination of them; its globals are read then.
    """

    def __init__(self, vertex: Source, fragment: Source) -> None:
        self.vertex, self.fragment = vertex, fragment
        self._compiled = {
            stage: _from_glsl(stage, source)
            for stage, source in (("vertex", vertex), ("fragment", fragment))
            if not callable(source)
        }
        self.reads_depth_range = any(
            uniform.path[0] == "gl_DepthRange"
            for shader in self._compiled.values()
            for uniform in shader.attrs("uniform")
        )
        self._links: dict[Any, list[Link]] = {}

    def __reduce__(self) -> tuple[Any, ...]:
        return Program, (self.vertex, self.fragment)

    def bind(
        self, vertices: VertexArray, uniforms: Mapping[str, Any]
    ) -> tuple[Link, bytes, tuple[Texture, ...]]:
        """The link that suits the data, that data as its kernels read it, and its textures."""
        links = self._links.get(vertices.key, ())
        for link in links:
            try:
                return link.pack(vertices.addresses, uniforms)
            except Misfit:
                if len(self._compiled) == 2:
                    raise
        link = self._link(vertices.streams, uniforms)
        packed = link.pack(vertices.addresses, uniforms)
        self._links[vertices.key] = [link, *links][:_MAX_LINKS]
        return packed

    def _link(self, streams: tuple[Stream, ...], uniforms: Mapping[str, Any]) -> Link:
        types = {stream.name: stream.type for stream in streams}
        layouts = Layouts(uniforms)
        vertex = self._compiled.get("vertex") or trace_vertex(self.vertex, types, layouts)
        varyings = {str(o.name): type for o, type in vertex.outputs.items() if o.role == "varying"}
        fragment = self._compiled.get("fragment") or trace_fragment(
            self.fragment, varyings, layouts
        )

        for input in fragment.attrs("input"):
            if input.role == "varying" and varyings.get(input.name) is not input.type:
                written = varyings.get(input.name, "no such varying")
                raise ShaderError(
                    f"the fragment shader reads {input.type} {input.name}, but the vertex shader "
                    f"writes {written}"
                )
        lengths = {n: each.length for n, each in layouts.seen.items() if isinstance(each, ArrayOf)}
        exact = [s for s in (vertex, fragment) if s.stage not in self._compiled]
        return Link(vertex, fragment, streams, lengths, exact)


def _from_glsl(stage: str, source: Any) -> Shader:
    if isinstance(source, Shader):
        return source
    if not isinstance(source, str):
        raise Error(
            f"the {stage} shader must be a function or GLSL text, not {type(source).__name__}"
        )
    from facette import glsl

    return glsl.trace(source, stage, f"{stage} shader")


class Link:
    """Both stages traced, and the layout of a draw's data: addresses first, then uniforms."""

    def __init__(
        self,
        vertex: Shader,
        fragment: Shader,
        streams: tuple[Stream, ...],
        lengths: dict[str, int],
        exact: list[Shader],
    ) -> None:
        self.vertex, self.fragment, self._lengths = vertex, fragment, [*lengths.items()]
        self.pipelines: dict[Any, Any] = {}
        self.kernels: dict[Any, Any] = {}

        self.attributes = {
            input.name: _attribute(input, streams)
            for input in vertex.attrs("input")
            if input.role == "attribute"
        }

        shaders = (vertex, fragment)
        self.samplers = list(dict.fromkeys(t.sampler for s in shaders for t in s.attrs("texture")))
        uniforms = [uniform for shader in shaders for uniform in shader.attrs("uniform")]
        self.slots = {
            uniform: Slot(uniform, is_exact=any(uniform in each.attrs("uniform") for each in exact))
            for uniform in sorted(uniforms, key=lambda uniform: uniform.path[0])
        }
        sizes = [ADDRESS.size] * len(self.samplers) + [slot.size for slot in self.slots.values()]
        starts = accumulate(sizes, initial=ADDRESS.size * len(streams))
        self.offsets: dict[Any, int] = dict(
            zip([*self.samplers, *self.slots], starts, strict=False)
        )
        self._groups = [
            SlotGroup(str(name), [self.slots[uniform] for uniform in group])
            for name, group in groupby(self.slots, lambda uniform: uniform.path[0])
        ]

    def pack(
        self, addresses: bytes, uniforms: Mapping[str, Any]
    ) -> tuple[Link, bytes, tuple[Texture, ...]]:
        for name, length in self._lengths:
            if not hasattr(uniforms.get(name), "__len__") or len(uniforms[name]) != length:
                raise Misfit(f"the uniform '{name}' has changed its length")
        textures: tuple[Texture, ...] = ()
        for sampler in self.samplers:
            textures += (find_texture(uniforms, sampler),)
            addresses += ADDRESS.pack(textures[-1].address)
        return self, pack_groups(addresses, self._groups, uniforms), textures

    def bindings(self, shader: Shader, textures: Sequence[Texture]) -> Bindings:
        """Where `pack` puts what one shader reads."""
        offsets = self.offsets
        variants = {s: each.variant for s, each in zip(self.samplers, textures, strict=True)}
        return Bindings(
            {uniform: offsets[uniform] for uniform in shader.attrs("uniform")},
            {t.sampler: (offsets[t.sampler], variants[t.sampler]) for t in shader.attrs("texture")},
        )


def _attribute(input: Input, streams: tuple[Stream, ...]) -> Attribute:
    names = [stream.name for stream in streams]
    if input.name not in names:
        given = ", ".join(names) or "none"
        raise Error(f"the vertex shader needs the attribute '{input.name}'; there are: {given}")
    _, type, divisor = streams[names.index(input.name)]
    wrong_shape = (type.is_matrix or input.type.is_matrix) and type is not input.type
    if wrong_shape or (type.is_float and not input.type.is_float):
        raise Error(f"the attribute '{input.name}' must be {input.type}, not {type}")
    return Attribute(ADDRESS.size * names.index(input.name), type, divisor)
