"""glTF's materials as facette's."""

from typing import Any

from facette.formats.gltf.record import Record
from facette.formats.gltf.specular_glossiness import as_metallic_roughness
from facette.formats.gltf.textures import Textures
from facette.scene.color import Color
from facette.scene.material import PBR, Material, Unlit

_ALPHA_MODES = {"OPAQUE": "opaque", "MASK": "mask", "BLEND": "blend"}

# How much of what is behind it fully transmissive glass lets through, as plain blending.
_GLASS_CLARITY = 0.7


class Materials:
    """Builds each material once."""

    def __init__(self, textures: Textures) -> None:
        self._textures = textures
        self._built: dict[Record, Material] = {}

    def material(self, record: Record) -> Material:
        if record not in self._built:
            self._built[record] = self._build(record)
        return self._built[record]

    def _build(self, material: Record) -> Material:
        texture = self._textures.texture
        settings: dict[str, Any] = {
            "alpha_mode": material.choice("alphaMode", _ALPHA_MODES, "OPAQUE"),
            "alpha_cutoff": max(material.number("alphaCutoff", 0.5), 0),
            "cull": None if material.flag("doubleSided") else "back",
            "name": material.name,
        }
        if material.has_extension("KHR_materials_unlit"):
            return Unlit(**self._base_color(material), **settings)

        if material.has_extension("KHR_materials_pbrSpecularGlossiness"):
            legacy = material.extension("KHR_materials_pbrSpecularGlossiness")
            settings |= as_metallic_roughness(legacy, self._textures)
        else:
            surface = material.record("pbrMetallicRoughness")
            settings |= self._base_color(material) | {
                "metallic": surface.fraction("metallicFactor", 1),
                "roughness": surface.fraction("roughnessFactor", 1),
                "metallic_roughness_map": texture(surface.record("metallicRoughnessTexture")),
            }

        # Glass that is drawn opaque hides what it covers, such as a clock's face.
        glass = material.extension("KHR_materials_transmission")
        if settings["alpha_mode"] == "opaque" and "transmissionTexture" not in glass:
            metallic = 0 if settings.get("metallic_roughness_map") else settings["metallic"]
            if transmitted := glass.fraction("transmissionFactor", 0) * (1 - metallic):
                settings |= {"alpha_mode": "blend", "opacity": 1 - _GLASS_CLARITY * transmitted}

        normal, occlusion = material.record("normalTexture"), material.record("occlusionTexture")
        return PBR(
            normal_map=texture(normal),
            normal_scale=normal.number("scale", 1),
            occlusion_map=texture(occlusion),
            occlusion_strength=occlusion.fraction("strength", 1),
            **self._emission(material),
            **settings,
        )

    def _base_color(self, material: Record) -> dict[str, Any]:
        surface = material.record("pbrMetallicRoughness")
        return {
            "color": Color.from_linear(surface.numbers("baseColorFactor", (1, 1, 1, 1))),
            "texture": self._textures.texture(surface.record("baseColorTexture")),
        }

    def _emission(self, material: Record) -> dict[str, Any]:
        glow = self._textures.texture(material.record("emissiveTexture"))
        if glow is None and "emissiveTexture" in material:
            return {}  # without its map, the whole surface would glow
        factor = material.numbers("emissiveFactor", (0, 0, 0))
        strength = material.extension("KHR_materials_emissive_strength")
        # Before that extension, exporters wrote factors above 1.
        excess = max(factor.max(), 1)
        return {
            "emissive": Color.from_linear(factor / excess),
            "emissive_map": glow,
            "emissive_strength": max(strength.number("emissiveStrength", 1), 0) * excess,
        }
