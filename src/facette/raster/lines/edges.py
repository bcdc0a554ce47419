"""Lines along the edges of a surface, and where clip planes cut it.

They give a colour and nothing else, not even depth. `edge_shaders` tells how they are drawn.
"""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import cache
from typing import Any

import numpy as np

from facette import gl
from facette.materials.appearance import side_without_edges
from facette.raster.lines import inked
from facette.raster.lines.edge_shaders import Pen, program
from facette.raster.lines.pens import ink, is_dense
from facette.raster.lines.sight import NEEDS_DEPTHS
from facette.raster.lines.stored import fans, instance_attributes, padded, vertex_tables
from facette.raster.passes import Draw
from facette.raster.shaders import Variant
from facette.raster.tables import table
from facette.scene.edges import chosen_edges
from facette.scene.effects import Linework
from facette.scene.mesh import Mesh


def unpainted(faces: Draw, linework: Linework) -> Draw:
    """A wireframe's faces, which still give the data outputs. They may hide what is behind."""
    hides = linework.hidden_lines is not None
    return faces._replace(state=replace(faces.state, blend=("zero", "one"), sort=not hides))


def among_translucent(lines: Sequence[Draw]) -> tuple[list[Draw], list[Draw]]:
    """Draws for before the translucent surfaces, and draws to be sorted with them.

    Sorting needs the depth test, which fails where a line that is in sight dips into an opaque
    surface. The first draws paint just those samples.
    """
    dipping = [
        draw._replace(state=_state("less")) for draw in lines if NEEDS_DEPTHS in draw.uniforms
    ]
    return dipping, [draw._replace(state=_state("gequal", sort=True)) for draw in lines]


def edge_draws(
    mesh: Mesh, linework: Linework, variant: Variant, faces: Draw
) -> Iterator[tuple[bool, Draw]]:
    """The lines on a draw of a mesh's own vertices, each with whether it is of the hidden ones."""
    is_dashed = linework.hidden_lines == "dashed"
    for is_cut, indices, source in _sources(mesh, linework, variant, faces):
        is_plain = is_dense(source.get("fixed", 0) * faces.instances, linework) and not is_dashed
        for hidden in (True, False) if is_dashed else (False,):
            own = {
                "vertices": vertex_tables(faces),
                "pen": gl.UniformBlock(source | ink(linework, hidden)),
            }
            draw = faces._replace(
                program=program(Pen(variant, is_cut, hidden, by_middle=not is_plain)),
                attributes=instance_attributes(faces),
                indices=indices,
                uniforms={**faces.uniforms, **own, **({} if is_plain else {NEEDS_DEPTHS: True})},
                state=_state("gequal" if is_plain else None),
            )
            yield hidden, draw


def _sources(
    mesh: Mesh, linework: Linework, variant: Variant, faces: Draw
) -> Iterator[tuple[bool, gl.Buffer, dict[str, Any]]]:
    """The edges and then each plane's cut, as quads and the uniforms that say where those go."""
    if linework.lines and not inked.suits(mesh, linework, faces.instances):
        edges, culled = chosen_edges(mesh, linework), _culled_winding(mesh, linework, faces.state)
        if len(edges.corners):
            corners, indices = _quads(mesh, "edges", edges.corners)
            yield False, indices, {"corners": corners, "fixed": edges.fixed, "culled": culled}
    for plane in range(variant.planes) if {"boundaries", "edges"} & set(linework.lines) else ():
        corners, indices = _quads(mesh, "triangles", mesh.triangles)
        yield True, indices, {"corners": corners, "plane": plane}


def _quads(mesh: Mesh, name: str, corners: np.ndarray) -> tuple[gl.Texture, gl.Buffer]:
    """A table of vertex numbers, and a quad for each of its rows. They are kept with the mesh."""
    kept: dict[str, Any] = mesh.cached("line quads", dict)
    if (entry := kept.get(name)) is None or entry[0] is not corners:
        entry = kept[name] = corners, table(padded(corners.astype(np.int32))), fans(len(corners), 4)
    return entry[1], entry[2]


def _culled_winding(mesh: Mesh, linework: Linework, state: gl.State) -> float:
    """1 if counter-clockwise faces take their edges with them, -1 if clockwise ones do, or 0."""
    if (side := side_without_edges(mesh, linework)) is None:
        return 0.0
    return 1.0 if (side == "front") == (state.front_face == "ccw") else -1.0


@cache
def _state(depth_test: str | None, sort: bool = False) -> gl.State:
    return gl.State(
        depth_test=depth_test,
        depth_write=False,
        clip_depth="zero_to_one",
        blend=("one", "one_minus_src_alpha"),
        sort=sort,
    )
