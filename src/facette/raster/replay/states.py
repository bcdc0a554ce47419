"""A `gl.State` as calls."""

from functools import cache
from typing import Any

from facette import gl
from facette.errors import Error
from facette.raster.replay import enumerants as GL
from facette.raster.replay.steps import Calls

_DEFAULT = gl.State()
_NOT_REPLAYED = ("stencil", "back_stencil", "depth_range", "viewport", "scissor")


@cache
def calls(state: gl.State, corners: int) -> Calls:
    """They set all that any other state's calls may have changed."""
    for name in _NOT_REPLAYED + ("line_width",) * (corners == 2):
        if getattr(state, name) != getattr(_DEFAULT, name):
            raise Error(f"only the CPU can draw with {name}={getattr(state, name)!r}")
    switches = {
        GL.DEPTH_TEST: state.depth_test,
        GL.CULL_FACE: state.cull,
        GL.BLEND: state.blend,
        GL.POLYGON_OFFSET_FILL: any(state.polygon_offset),
    }
    result: list[tuple[Any, ...]] = [
        *(("enable" if is_on else "disable", switch) for switch, is_on in switches.items()),
        ("frontFace", GL.WINDINGS[state.front_face]),
        ("depthMask", state.depth_write),
        ("colorMask", *state.color_mask),
    ]
    if state.depth_test:
        result.append(("depthFunc", GL.COMPARISONS[state.depth_test]))
    if state.cull:
        result.append(("cullFace", GL.FACES[state.cull]))
    if any(state.polygon_offset):
        result.append(("polygonOffset", *state.polygon_offset))
    if state.blend:
        factors = [GL.FACTORS[name] for name in (state.blend * 2)[:4]]
        equations = [GL.EQUATIONS[name] for name in (tuple(state.blend_equation) * 2)[:2]]
        result += [
            ("blendFuncSeparate", *factors),
            ("blendEquationSeparate", *equations),
            ("blendColor", *state.blend_color),
        ]
    return tuple(result)
