"""A 3MF object's mesh: one Mesh for its coloured triangles, and one for each texture."""

from xml.etree.ElementTree import Element

import numpy as np

from facette.formats.threemf.properties import PLAIN, Group, Properties, whole_number
from facette.formats.threemf.tables import Table, Tables, as_indices, stack
from facette.geometry.surface import split_vertices
from facette.scene.checks import frozen
from facette.scene.material import PBR
from facette.scene.mesh import Mesh


def read_meshes(part: Element, tables: Tables, properties: Properties) -> list[Mesh]:
    """The meshes of an <object> that has a <mesh>."""
    name = part.get("name", "")
    vertices = frozen(stack(tables.columns(part.find("mesh/vertices")), ("x", "y", "z"), "vertex"))
    table = tables.columns(part.find("mesh/triangles"))
    faces = frozen(
        as_indices(stack(table, ("v1", "v2", "v3"), "triangle"), len(vertices), "vertices")
    )
    if not len(faces):
        return []
    if "pid" not in part.attrib and "pid" not in table:
        return [Mesh(vertices, faces, name=name)]

    # By material: runs of triangles, their entries, and the values that those index.
    batches: dict[PBR | None, list[tuple[np.ndarray, np.ndarray, np.ndarray]]] = {}
    group_ids, entries = _assigned(part, table, len(faces))
    order = np.argsort(group_ids, kind="stable")
    ids, starts = np.unique(group_ids[order], return_index=True)
    for id, members in zip(ids, np.split(order, starts[1:]), strict=True):
        group = None if id < 0 else properties.group(int(id))
        if group is None:
            group, entries[members] = Group(PLAIN), 0
        chosen = as_indices(entries[members], len(group.values), f"entries in group {id:.0f}")
        used, chosen = np.unique(chosen, return_inverse=True)
        run = members, chosen.reshape(-1, 3), group.values[used]
        batches.setdefault(group.material, []).append(run)

    normals = None
    if len(batches) > 1:  # made while the surface is whole, so that no seam shows between parts
        surface = Mesh(vertices, faces).surface()
        vertices, faces, normals = surface.take(vertices), surface.triangles, surface.normals
    whole = Mesh(vertices, faces, normals=normals, name=name)
    meshes = []
    for material, runs in batches.items():
        members, chosen, values = _joined(runs)
        meshes.append(_painted(whole.replace(faces=faces[members]), chosen, values, material))
    return meshes


def _assigned(part: Element, table: Table, count: int) -> tuple[np.ndarray, np.ndarray]:
    """Each triangle's group (or -1) and its three entries, with the object's as the default."""
    missing = np.full(count, np.nan)
    own_id, p1, p2, p3 = (table.get(key, missing) for key in ("pid", "p1", "p2", "p3"))
    default_id = whole_number(part, "pid") if "pid" in part.attrib else -1
    default_entry = whole_number(part, "pindex") if "pindex" in part.attrib else 0
    inherits = np.isnan(p1)
    group_ids = np.where(np.isfinite(own_id) & ~inherits, own_id, float(default_id))
    p1 = np.where(inherits, float(default_entry), p1)
    flat = inherits | np.isnan(p2) | np.isnan(p3)
    return group_ids, np.column_stack([p1, np.where(flat, p1, p2), np.where(flat, p1, p3)])


def _joined(runs: list[tuple[np.ndarray, np.ndarray, np.ndarray]]) -> tuple[np.ndarray, ...]:
    """Several runs as one, with the triangles back in the file's order."""
    members, entries, values = zip(*runs, strict=True)
    offsets = np.cumsum([0, *map(len, values[:-1])])
    shifted = np.concatenate([run + offset for run, offset in zip(entries, offsets, strict=True)])
    triangles = np.concatenate(members)
    order = np.argsort(triangles, kind="stable")
    return triangles[order], shifted[order], np.concatenate(values)


def _painted(mesh: Mesh, entries: np.ndarray, values: np.ndarray, material: PBR | None) -> Mesh:
    """`mesh` with the colours, or the UVs for `material`, that its corners' entries index."""
    if material is None and len(values) == 1:
        return mesh.replace(color=values[0])
    if material is None and (entries == entries[:, :1]).all():
        return mesh.replace(face_colors=values[entries[:, 0]])
    faces, sources, chosen = split_vertices(mesh.triangles, entries)
    return mesh.replace(
        vertices=mesh.vertices[sources],
        faces=faces,
        normals=None if mesh.normals is None else mesh.normals[sources],
        material=material,
        **{"vertex_colors" if material is None else "uvs": values[chosen]},
    )
