"""Facts about a scene."""

from typing import Any

from facette.api.subjects import scene_of
from facette.scene.texture import Texture


def describe(scene: Any) -> dict[str, Any]:
    """Counts, measures and names, as plain data that JSON can hold.

    Counts take in every place where a mesh appears, and measures are in world units.
    """
    scene = scene_of(scene)
    placed = scene.objects.ids_by_mesh()
    materials = {mesh.material for mesh in placed if mesh.material is not None}
    settings = [value for material in materials for value in vars(material).values()]
    bounds = scene.bounds

    def count(kind: str) -> int:
        return sum(mesh.face_count * len(ids) for mesh, ids in placed.items() if mesh.kind == kind)

    return {
        "objects": len(scene.objects),
        "meshes": len(placed),
        "vertices": sum(len(mesh.vertices) * len(ids) for mesh, ids in placed.items()),
        "faces": count("triangles"),
        "triangles": scene.triangle_count,
        "lines": count("lines"),
        "points": count("points"),
        "area": scene.area,
        "bounds": None if bounds is None else bounds.tolist(),
        "size": None if bounds is None else (bounds[1] - bounds[0]).tolist(),
        "up": scene.up.tolist(),
        "materials": len(materials),
        "textures": len({id(value.pixels) for value in settings if isinstance(value, Texture)}),
        "lights": len(scene.lights),
        "cameras": [camera.name for camera in scene.cameras],
        "animations": [{"name": one.name, "duration": one.duration} for one in scene.animations],
    }
