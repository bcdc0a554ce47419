"""How each class of material is shaded: its surface function, its uniforms and its textures."""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from facette.materials import reflections
from facette.materials.lighting import Lights
from facette.materials.surfaces import (
    Point,
    blinn_phong,
    matt,
    metallic_roughness,
    normal_as_color,
    unlit,
)
from facette.scene.material import (
    PBR,
    BlinnPhong,
    Flat,
    Lit,
    Material,
    Mirror,
    Normals,
    Smooth,
    Water,
)
from facette.scene.shader_material import ShaderMaterial
from facette.shader import Vec4


def _lit_uniforms(material: Lit) -> dict[str, Any]:
    return {
        "normal_scale": material.normal_scale,
        "emissive": np.multiply(material.emissive.linear[:3], material.emissive_strength),
    }


def _blinn_phong_uniforms(material: BlinnPhong) -> dict[str, Any]:
    return _lit_uniforms(material) | {
        "specular": np.array(material.specular.linear[:3]),
        "shininess": material.shininess,
        # The lobe of like width (Walter et al. 2007) has alpha ** 2 = 2 / (shininess + 2).
        "roughness": (2 / (material.shininess + 2)) ** 0.25,
        # The highlight reflects about 8 / (shininess + 8) of even light. The bounds keep a dull
        # material from looking hazy, and a softbox visible in a glossy one.
        "gloss": min(max(8 / (material.shininess + 8), 0.1), 0.25),
    }


def _metallic_roughness_uniforms(material: PBR) -> dict[str, Any]:
    return _lit_uniforms(material) | {
        "metallic": material.metallic,
        "roughness": material.roughness,
        "occlusion_strength": material.occlusion_strength,
    }


def _mirror_uniforms(material: Mirror) -> dict[str, Any]:
    return _lit_uniforms(material) | {"reflectance": material.reflectance}


def _water_uniforms(material: Water) -> dict[str, Any]:
    return _lit_uniforms(material) | {
        "reflectance": material.reflectance,
        "opacity": material.opacity * material.color.alpha,
        "ripple": material.ripple,
        "wavelength": material.wavelength or 0.0,
        "frequency": 1 / material.period,
    }


class Model(NamedTuple):
    """How one class of material is shaded."""

    surface: Callable[[Point, Any, Lights], Vec4]
    uniforms: Callable[[Any], dict[str, Any]]
    slots: tuple[str, ...]
    """The material's settings that hold the textures which `surface` reads."""
    lit: bool
    """Whether it needs normals and lights."""
    custom: bool = False
    """Whether it may discard or read UVs, so that it must run even where no colour is wanted."""


_LIT_SLOTS = ("texture", "normal_map", "emissive_map")

UNLIT = Model(unlit, lambda material: {}, ("texture",), lit=False)
_MATT = Model(matt, lambda material: {}, ("texture",), lit=True)

_MODELS = {
    Material: UNLIT,
    Smooth: _MATT,
    Flat: _MATT,
    Normals: Model(
        normal_as_color, lambda one: {"in_view": one.space == "view"}, ("texture",), lit=True
    ),
    Mirror: Model(reflections.mirror, _mirror_uniforms, _LIT_SLOTS, lit=True),
    Water: Model(reflections.water, _water_uniforms, _LIT_SLOTS, lit=True),
    BlinnPhong: Model(blinn_phong, _blinn_phong_uniforms, (*_LIT_SLOTS, "specular_map"), lit=True),
    PBR: Model(
        metallic_roughness,
        _metallic_roughness_uniforms,
        (*_LIT_SLOTS, "metallic_roughness_map", "occlusion_map"),
        lit=True,
    ),
}


def model_of(material: Material) -> Model:
    if isinstance(material, ShaderMaterial):
        from facette.materials.custom import CustomSurface, own_uniforms

        return Model(CustomSurface.of(material), own_uniforms, ("texture",), lit=True, custom=True)
    return next(_MODELS[kind] for kind in type(material).__mro__ if kind in _MODELS)
