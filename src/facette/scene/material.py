"""How surfaces look. These are settings only; `facette.materials` turns them into shaders."""

from dataclasses import KW_ONLY, dataclass

from facette.scene.checks import (
    Editable,
    Field,
    fraction,
    instance_of,
    non_negative,
    one_of,
    optional,
    positive,
    real,
)
from facette.scene.color import Color, as_color
from facette.scene.texture import Texture, as_texture

_WHITE = Color(1.0, 1.0, 1.0)
_BLACK = Color(0.0, 0.0, 0.0)


@dataclass(eq=False)
class Material(Editable):
    """What all materials share.

    The base colour is the product, in linear light, of `color`, `texture` and the mesh's own
    colours. Alpha is the product of their alphas and `opacity`.

    Args:
        alpha_mode: "opaque" ignores alpha, "mask" drops what is below `alpha_cutoff` and "blend"
            is translucent. None blends if any alpha is below 1.
        cull: the side that is not drawn: "back", "front" or None.
    """

    color: Field[Color] = Field(as_color, _WHITE)
    _: KW_ONLY
    texture: Field[Texture | None] = Field(as_texture, None)
    opacity: Field[float] = Field(fraction, 1.0)
    alpha_mode: Field[str | None] = Field(one_of("opaque", "mask", "blend", None), None)
    alpha_cutoff: Field[float] = Field(non_negative, 0.5)
    cull: Field[str | None] = Field(one_of("back", "front", None), None)
    name: Field[str] = Field(instance_of(str), "")

    @property
    def translucent(self) -> bool:
        """Whether the material's own alpha is below 1 anywhere."""
        if self.opacity * self.color.alpha < 1:
            return True
        return self.texture is not None and self.texture.translucent


@dataclass(eq=False)
class Unlit(Material):
    """A colour that comes out exactly as it went in, whatever the lights."""


@dataclass(eq=False, kw_only=True)
class Lit(Material):
    """What the materials that respond to light share.

    Args:
        normal_map: tangent-space normals, red to the right and green up.
        normal_scale: multiplies the map's x and y.
        emissive: light given off, multiplied by `emissive_map` (sRGB) and `emissive_strength`.
    """

    normal_map: Field[Texture | None] = Field(as_texture, None)
    normal_scale: Field[float] = Field(real, 1.0)
    emissive: Field[Color] = Field(as_color, _BLACK)
    emissive_map: Field[Texture | None] = Field(as_texture, None)
    emissive_strength: Field[float] = Field(non_negative, 1.0)


@dataclass(eq=False, kw_only=True)
class BlinnPhong(Lit):
    """A diffuse colour with a highlight.

    Args:
        specular: the highlight's colour, multiplied by `specular_map` (sRGB).
        shininess: the exponent; a higher one gives a smaller highlight.
    """

    specular: Field[Color] = Field(as_color, Color(0.25, 0.25, 0.25))
    specular_map: Field[Texture | None] = Field(as_texture, None)
    shininess: Field[float] = Field(non_negative, 32.0)


@dataclass(eq=False, kw_only=True)
class PBR(Lit):
    """glTF's metallic-roughness material. The defaults here make a satin plastic.

    Args:
        metallic_roughness_map: green multiplies `roughness`, and blue `metallic`.
        occlusion_map: red dims ambient and environment light, as far as `occlusion_strength`.
    """

    metallic: Field[float] = Field(fraction, 0.0)
    roughness: Field[float] = Field(fraction, 0.5)
    metallic_roughness_map: Field[Texture | None] = Field(as_texture, None)
    occlusion_map: Field[Texture | None] = Field(as_texture, None)
    occlusion_strength: Field[float] = Field(fraction, 1.0)


@dataclass(eq=False)
class Flat(Material):
    """A matt colour that is lit by each face's own normal, however smooth the mesh is."""


@dataclass(eq=False)
class Smooth(Material):
    """A matt colour that is lit by the mesh's normals, with no highlight."""


@dataclass(eq=False, kw_only=True)
class Normals(Material):
    """The normal as a colour: x, y and z from -1 to 1 are red, green and blue.

    Args:
        space: "view" has x to the right, y up and z to the viewer; "world" has the world's axes.
    """

    space: Field[str] = Field(one_of("view", "world"), "view")


@dataclass(eq=False, kw_only=True)
class Mirror(Lit):
    """For a flat mesh, which then shows the scene in front of it, tinted by `color`.

    Args:
        reflectance: the reflection's share. The rest is matt `color`, as on a polished floor.
    """

    reflectance: Field[float] = Field(fraction, 1.0)


@dataclass(eq=False)
class Water(Lit):
    """For a flat mesh, which then reflects the scene in moving ripples, most at a glance.

    Args:
        color: of the water itself. With `opacity` below 1, what is under it shows through.
        reflectance: the reflection's share when looking straight down. Real water has 0.02.
        ripple: the slope of the waves; 0 is still.
        wavelength: of the longest wave, in world units. None is 1/12 of the mesh's diagonal.
        period: the seconds after which the ripples repeat.
    """

    color: Field[Color] = Field(as_color, Color(0.07, 0.25, 0.32))
    _: KW_ONLY
    reflectance: Field[float] = Field(fraction, 0.3)
    ripple: Field[float] = Field(fraction, 0.04)
    wavelength: Field[float | None] = Field(optional(positive), None)
    period: Field[float] = Field(positive, 3.0)
