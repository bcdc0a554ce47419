"""A fragment shader on every pixel, as one draw that any device can carry out.

Size, time and mouse enter only through `live_uniforms`, so a host can animate the draw. Its colour
has straight alpha.
"""

import re
from collections.abc import Callable, Hashable, Mapping
from contextlib import suppress
from functools import lru_cache, partial
from typing import Any, NamedTuple

import numpy as np

from facette import gl
from facette.errors import Error
from facette.gl.uniforms import Layouts
from facette.materials.display import as_rgba
from facette.raster.covering import COVERING_TRIANGLE
from facette.raster.passes import Draw, Pass, Target
from facette.shader import Vec4, vec2, vec4
from facette.shader.fingerprint import fingerprint
from facette.shader.frontend import trace_fragment
from facette.shader.stage import Shader
from facette.shader.textures import glsl_type
from facette.shader.tracer import Mistake

CHANNELS = tuple(f"iChannel{number}" for number in range(4))
MEANINGS = {
    "resolution": "size", "u_resolution": "size", "iResolution": "resolution",
    "time": "time", "u_time": "time", "iTime": "time", "iGlobalTime": "time",
    "mouse": "pointer", "u_mouse": "pointer", "iMouse": "mouse",
    "frame": "frame", "u_frame": "frame", "iFrame": "frame",
    "u_date": "date", "iDate": "date", "iChannelTime": "times",
}  # fmt: skip
"""What each uniform that changes stands for."""

_STATE = gl.State()
_TARGETS = {"color": Target(gl.Output("rgba8"), None)}
_MAX_PROGRAMS = 64

_SHADERTOY_INPUTS = {
    "iResolution": "vec3", "iTime": "float", "iTimeDelta": "float",
    "iFrame": "int", "iFrameRate": "float", "iMouse": "vec4", "iDate": "vec4",
    "iSampleRate": "float", "iChannelTime": "float[4]", "iChannelResolution": "vec3[4]",
}  # fmt: skip
_SHADERTOY_MACROS = {
    "HW_PERFORMANCE": "1",
    # Shaders from the time of WebGL 1 use these.
    "iGlobalTime": "iTime",
    "texture2D": "texture",
    "textureCube": "texture",
}
_SHADERTOY_MAIN = """
out vec4 facette_color;
void main() {
    vec4 facette_image = vec4(0, 0, 0, 1);
    mainImage(facette_image, gl_FragCoord.xy);
    facette_color = vec4(facette_image.rgb, 1);
}"""
_COMMENT = re.compile(r"//[^\r\n]*|/\*.*?(?:\*/|\Z)", re.DOTALL)


class Glsl(NamedTuple):
    text: str
    name: str  # for errors


def live_uniforms(
    size: tuple[int, int], time: float, mouse: tuple[float, ...], frame: int, fps: float
) -> dict[str, Any]:
    """What changes from frame to frame, by its Python, Book of Shaders and Shadertoy names.

    `mouse` is a position and the place of the last click, as in `iMouse`.
    """
    resolution = np.array([*size, 1.0])
    changing = {
        "size": resolution[:2], "resolution": resolution, "pointer": mouse[:2], "mouse": mouse,
        "time": time, "times": (time,) * 4, "frame": frame,
        # The calendar stands still, so that a picture is the same on every run.
        "date": (2000.0, 0.0, 1.0, time),
    }  # fmt: skip
    steady = {"u_delta": 1 / fps, "iTimeDelta": 1 / fps, "iFrameRate": fps, "iSampleRate": 44100.0}
    return {name: changing[meaning] for name, meaning in MEANINGS.items()} | steady


_LIVE = live_uniforms((1, 1), 0.0, (0.0,) * 4, 0, 1.0)


def covering_draw(fragment: Callable[[Any, Any], Any] | Glsl, uniforms: Mapping[str, Any]) -> Draw:
    """The draw for a shader. A function is traced now, with its globals as they stand."""
    for name in uniforms.keys() & _LIVE.keys():
        raise Error(f"the uniform '{name}' is built in; it follows size, time, mouse and frame")
    if isinstance(fragment, Glsl):
        textures = {name: each for name, each in uniforms.items() if isinstance(each, gl.Texture)}
        channels = tuple(textures[name].layout if name in textures else None for name in CHANNELS)
        program, needs = _glsl_program(fragment, channels)
        uniforms = {**_resolutions(textures), **uniforms}
        for name, kind in needs.items():
            if name not in uniforms and name not in _LIVE:
                raise Error(
                    f"{fragment.name} reads the {kind} {name}; pass {kind}s={{'{name}': ...}}, "
                    f"or --{kind} {name}=... to the command"
                )
    else:
        program = _python_program(fragment, uniforms)
    return Draw(program, COVERING_TRIANGLE, None, "triangles", uniforms, 1, _STATE)


def passes_of(draw: Draw) -> list[Pass]:
    """The frame of a covering draw. Discarded pixels are transparent."""
    return [Pass("frame", _TARGETS, [draw])]


def _vertex(varyings: tuple[str, ...], v: Any, u: Any) -> tuple[Vec4, dict[str, Any]]:
    return vec4(v.position, 0, 1), dict.fromkeys(varyings, v.position * 0.5 + 0.5)


def _program(fragment: Shader) -> gl.Program:
    """Hosts have many names for the position from 0 to 1, so every varying gets it."""
    varyings = tuple(each.name for each in fragment.attrs("input") if each.role == "varying")
    return gl.Program(partial(_vertex, varyings), fragment)


def _python_program(fragment: Callable[[Any, Any], Any], uniforms: Mapping[str, Any]) -> gl.Program:
    # GLSL's spellings are left out, or a message that lists the uniforms would drown in them.
    known = {name: _LIVE[name] for name in ("resolution", "time", "mouse", "frame")}
    layouts, summary = Layouts({**known, **uniforms}), fingerprint(fragment)
    memo = {} if summary is None else _memo((summary, tuple(uniforms)))
    if "traced" in memo:
        program, seen = memo["traced"]
        with suppress(Mistake):  # tracing reports it with a line
            if all(layouts[name] == layout for name, layout in seen.items()):
                return program
    shader = trace_fragment(fragment, {"uv": vec2}, layouts, as_rgba)
    program = _memo(repr(shader)).setdefault("program", _program(shader))
    memo["traced"] = program, layouts.seen
    return program


@lru_cache(maxsize=2 * _MAX_PROGRAMS)
def _memo(key: Hashable) -> dict[str, Any]:
    """A place for what is known about a function's fingerprint, or about a traced shader."""
    return {}


@lru_cache(maxsize=_MAX_PROGRAMS)
def _glsl_program(source: Glsl, channels: tuple[Any, ...]) -> tuple[gl.Program, dict[Any, str]]:
    """The program, and for each plain name that it reads, "texture" or "uniform"."""
    from facette import glsl

    text, code = source.text, _COMMENT.sub(" ", source.text)
    if re.search(r"\bmainImage\b", code) and not re.search(r"\bvoid\s+main\s*\(", code):
        prelude = _shadertoy_prelude(code, channels)
        text = glsl.surround(text, source.name, prelude, _SHADERTOY_MAIN, version=300)
    shader = glsl.trace(text, "fragment", source.name)
    kinds = {lookup.sampler.path: "texture" for lookup in shader.attrs("texture")}
    kinds |= {uniform.path: "uniform" for uniform in shader.attrs("uniform")}
    return _program(shader), {path[0]: kind for path, kind in kinds.items() if len(path) == 1}


def _shadertoy_prelude(code: str, channels: tuple[Any, ...]) -> str:
    """Shadertoy's inputs, less any that the source declares for itself."""
    types = _SHADERTOY_INPUTS | {
        name: glsl_type(*layout) if layout else "sampler2D"
        for name, layout in zip(CHANNELS, channels, strict=True)
    }
    declared = set(re.findall(r"\w+", " ".join(re.findall(r"\buniform\b([^;]*)", code))))
    defined = set(re.findall(r"\b(?:define|float|vec4)\s+(\w+)", code))
    lines = [f"#define {a} {b}" for a, b in _SHADERTOY_MACROS.items() if a not in defined]
    lines += [f"uniform {type} {name};" for name, type in types.items() if name not in declared]
    return "\n".join(lines)


def _resolutions(textures: Mapping[str, gl.Texture]) -> dict[str, Any]:
    sizes = [(*textures[name].size, 1)[:3] if name in textures else (0, 0, 0) for name in CHANNELS]
    return {
        "iChannelResolution": np.array(sizes, float),
        **{f"{name}Resolution": texture.size[:2] for name, texture in textures.items()},
    }
