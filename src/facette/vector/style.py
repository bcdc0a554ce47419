"""The choices that decide how a scene becomes a Drawing, and the settings that it cannot have."""

from dataclasses import dataclass

from facette.errors import Error
from facette.scene.camera import Camera
from facette.scene.checks import Editable, Field, number, one_of
from facette.scene.material import Material, Mirror, Water
from facette.scene.mesh import Mesh
from facette.scene.scene import Scene


@dataclass(eq=False, kw_only=True)
class Style(Editable):
    """
    Args:
        shading: "smooth" for the picture that the rasterizer gives, "flat" for one colour for each
            face that has no holes in its texture, or "none" for lines alone.
        tolerance: how many 255ths a smooth colour may be off. Faces of a few pixels get more.
        texture_scale: the texels for each pixel in the pictures of textured surfaces.
        cull: "back" or "front" drops that side of every face, whatever its material.
    """

    shading: Field[str] = Field(one_of("smooth", "flat", "none"), "smooth")
    tolerance: Field[float] = Field(number(0.5, 255), 2.0)
    texture_scale: Field[float] = Field(number(0.1, 16), 2.0)
    cull: Field[str | None] = Field(one_of("back", "front", None), None)


def check_view(scene: Scene, camera: Camera) -> None:
    for name in ("shadows", "ground", "ambient_occlusion"):
        if getattr(scene, name):
            raise Error(f"vectors cannot show {name}; pass {name}=False, or render pixels")
    if camera.distortion is not None:
        raise Error("vectors cannot show a camera's distortion; leave it out, or render pixels")


def check_material(mesh: Mesh, material: Material) -> None:
    if isinstance(material, Mirror | Water):
        raise Error(
            f"vectors cannot show the reflection in the {type(material).__name__} of {mesh!r}; "
            "give it another material, or render pixels"
        )
