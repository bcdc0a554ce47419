"""The user's own function as a surface function."""

from collections.abc import Callable
from dataclasses import dataclass, field
from types import SimpleNamespace
from typing import Any
from weakref import WeakKeyDictionary

import numpy as np

from facette.gl.uniforms import Layouts
from facette.materials import maps
from facette.materials.display import as_rgba, decode_srgb, encode_srgb
from facette.materials.lighting import Lights
from facette.materials.surfaces import Point, base_color, matt_light
from facette.scene.checks import Editable, count_edits
from facette.scene.shader_material import ShaderMaterial, Uniforms
from facette.scene.texture import Texture
from facette.shader import Value, Vec4, clamp, float_, vec2, vec3, vec4
from facette.shader.fingerprint import fingerprint
from facette.shader.frontend import trace_fragment
from facette.shader.statements import traceable
from facette.shader.tracer import Mistake
from facette.shader.values import as_value

_VARYINGS = {"position": vec3, "normal": vec3, "to_eye": vec3, "uv": vec2, "color": vec4}


class _Names(SimpleNamespace):
    def __getattr__(self, name: str) -> Any:
        if name.startswith("__"):
            raise AttributeError(name)
        raise Mistake(
            f"a material's shader has no '{name}' here; there are: {', '.join(vars(self))}"
        )


@dataclass(frozen=True)
class CustomSurface:
    """Two are equal if their functions trace alike, so that they share compiled programs."""

    traced: str
    names: tuple[str, ...]
    has_alpha: bool
    discards: bool
    differentiates: bool
    fragment: Callable[[Any, Any], Any] = field(compare=False)

    @classmethod
    def of(cls, material: ShaderMaterial) -> "CustomSurface":
        watch = GlobalsWatch.of(material)
        edits = count_edits([watch, material.uniforms])
        if watch.traced is None or watch.traced[0] != edits:
            watch.traced = edits, cls._traced(material)
        return watch.traced[1]

    @classmethod
    def _traced(cls, material: ShaderMaterial) -> "CustomSurface":
        """This traces the function alone, which reports its mistakes and shows what it returns."""
        sizes = []

        def finish(result: Any) -> Vec4:
            color = as_rgba(result)
            sizes.append(as_value(result).type.size)
            return color

        def alone(f: Any, u: Any) -> Any:
            inputs = {name: f[name] for name in (*_VARYINGS, "coord", "front_facing")}
            return material.fragment(
                _Names(**inputs, lit=lambda color: as_value(color) * f.light), u
            )

        layouts = Layouts({"time": 0.0, **own_uniforms(material)["own"]})
        shader = trace_fragment(alone, _VARYINGS | {"light": float_}, layouts, finish)
        uses = bool(shader.nodes("discard")), bool(shader.nodes("derivative"))
        return cls(repr(shader), tuple(material.uniforms), sizes[0] == 4, *uses, material.fragment)

    def __call__(self, point: Point, material: Any, lights: Lights | None) -> Vec4:
        def lit(color: Any) -> Value:
            given = as_rgba(color)
            rgb = given.rgb
            if lights is not None:
                rgb = encode_srgb(matt_light(decode_srgb(rgb), point.normal, lights))
            return vec4(rgb, given.a) if as_value(color).type.size == 4 else rgb

        site, base = point.site, base_color(point)
        f = _Names(
            position=site.position + site.u.view.eye_fine + site.u.view.eye_coarse,
            normal=point.normal,
            to_eye=point.to_eye,
            uv=site.uvs[-1] if site.uvs else vec2(0),
            color=vec4(encode_srgb(base.rgb), base.a),
            coord=site.coord,
            front_facing=site.front_facing,
            lit=lit,
        )
        u = _Names(time=site.u.time, **{name: material.own[name] for name in self.names})
        result = traceable(self.fragment)(f, u)
        color = clamp(as_rgba(result), 0, 1)
        return vec4(decode_srgb(color.rgb), color.a if self.has_alpha else base.a)


class GlobalsWatch(Editable):
    """Counts it as an edit when a global, a closure or a helper of a function has changed."""

    def __init__(self, function: Callable[..., Any]) -> None:
        self._function, self._seen, self._changes = function, fingerprint(function), 0
        self.traced: tuple[int, CustomSurface] | None = None

    @classmethod
    def of(cls, material: ShaderMaterial) -> "GlobalsWatch":
        """One for the material and its copies, which share their uniforms."""
        watch = _watches.get(material.uniforms)
        if watch is None or watch._function is not material.fragment:
            watch = _watches[material.uniforms] = cls(material.fragment)
        return watch

    @property
    def version(self) -> int:  # type: ignore[override]
        if (seen := fingerprint(self._function)) != self._seen:
            self._seen, self._changes = seen, self._changes + 1
        return self._changes


_watches: WeakKeyDictionary[Uniforms, GlobalsWatch] = WeakKeyDictionary()


def own_uniforms(material: ShaderMaterial) -> dict[str, Any]:
    return {"own": {name: _as_uniform(value) for name, value in material.uniforms.items()}}


def _as_uniform(value: Any) -> Any:
    if isinstance(value, Texture):
        return maps.uploaded(value, srgb=False)
    return np.array(value) if hasattr(value, "linear") else value  # a Color is a vec4
