"""The materials of COLLADA's common profile. Their colours are taken as sRGB."""

from typing import Any
from xml.etree.ElementTree import Element

import numpy as np

from facette.formats.dae.document import Document
from facette.scene.material import BlinnPhong, Material, Unlit
from facette.scene.texture import Texture

_MODELS = ("phong", "blinn", "lambert", "constant")
_WRAPS = {"MIRROR": "mirror", "CLAMP": "clamp", "BORDER": "clamp"}
_LUMINANCE = (0.212671, 0.715160, 0.072169)


def read_material(
    document: Document, material: Element, uv_sets: dict[str | None, int] | None
) -> Material | None:
    """A <material>. `uv_sets` maps `texcoord` names to the mesh's sets; None if it has none."""
    instance = material.find("instance_effect")
    effect = document.required("effect", None if instance is None else instance.get("url"))
    if effect is None:
        return None
    models = [one for one in effect.findall("profile_COMMON/technique/*") if one.tag in _MODELS]
    if not models:
        return None
    name = material.get("name") or material.get("id", "")
    return _Effect(document, effect, models[0], uv_sets).material(name)


class _Effect:
    def __init__(
        self,
        document: Document,
        effect: Element,
        model: Element,
        uv_sets: dict[str | None, int] | None,
    ) -> None:
        self._document, self._effect, self._model, self._uv_sets = document, effect, model, uv_sets
        self._parameters = {one.get("sid"): one for one in effect.iter("newparam")}

    def material(self, name: str) -> Material:
        model = self._model
        common: dict[str, Any] = {"opacity": self._opacity(), "name": name}
        glow = self._texture(model.find("emission"))
        if model.tag == "constant":
            return Unlit(self._color("emission", 1.0), texture=glow, **common)

        shine = self._texture(model.find("specular"))
        shininess = self._value("shininess", 1)
        exponent = 0.0 if shininess is None else float(shininess[0])
        bumps = self._effect.findall(".//extra//bump")
        normal_maps = [bump for bump in bumps if bump.get("bumptype") != "HEIGHTFIELD"]
        return BlinnPhong(
            self._color("diffuse", 1.0 if model.find("diffuse/texture") is not None else 0.8),
            texture=self._texture(model.find("diffuse")),
            emissive=self._color("emission", float(glow is not None)),
            emissive_map=glow,
            specular=self._color("specular", float(shine is not None)) * (exponent > 0),
            specular_map=shine,
            # Up to 1, the number is a glossiness and not an exponent.
            shininess=exponent if exponent > 1 else 1 + 127 * max(exponent, 0),
            normal_map=self._normal_map(normal_maps[0]) if normal_maps else None,
            **common,
        )

    def _opacity(self) -> float:
        slot, amount = self._model.find("transparent"), self._value("transparency", 1)
        color = self._value("transparent", 3)
        if slot is not None and color is None:
            return 1.0  # a picture, whose alpha is normally that of the diffuse one
        mode = "A_ONE" if slot is None else slot.get("opaque", "A_ONE")
        color = np.ones(4) if color is None else np.append(color, [1])
        level = color[:3] @ _LUMINANCE if mode.startswith("RGB") else color[3]
        level = float(np.clip(level * (1 if amount is None else amount[0]), 0, 1))
        opacity = 1 - level if mode.endswith("ZERO") else level
        # Several exporters mean the opposite by these numbers, and none means "invisible".
        return opacity if opacity > 1e-3 else 1.0

    def _color(self, slot: str, default: float) -> np.ndarray:
        color = self._value(slot, 3)
        return np.full(3, default) if color is None else color[:3].clip(0, 1)

    def _value(self, slot: str, least_count: int) -> np.ndarray | None:
        """The numbers of a slot, given in place or as a parameter."""
        holder = self._model.find(slot)
        if holder is not None and (reference := holder.find("param")) is not None:
            holder = self._parameters.get(reference.get("ref"))
        for value in () if holder is None else holder:
            if value.tag.startswith(("color", "float")):
                numbers = np.nan_to_num(self._document.numbers(value), posinf=0, neginf=0)
                return numbers if len(numbers) >= least_count else None
        return None

    def _normal_map(self, bump: Element) -> Texture | None:
        """Height maps and normal maps share this slot. Only the latter are blue."""
        texture = self._texture(bump)
        if texture is None:
            return None
        red, _, blue = texture.pixels[::8, ::8, :3].mean(axis=(0, 1))
        return texture if blue > red + 40 else None

    def _texture(self, slot: Element | None) -> Texture | None:
        """Follows texture -> sampler -> surface -> image, where exporters skip any of the steps."""
        use = None if slot is None else slot.find("texture")
        if use is None or self._uv_sets is None:
            return None
        name = use.get("texture", "")
        sampler = self._parameters.get(name, Element("newparam"))
        name = (sampler.findtext("*/source") or name).strip()
        name = self._parameters.get(name, sampler).findtext("*/init_from") or name
        if (instance := sampler.find("*/instance_image")) is not None:
            name = instance.get("url", "")
        image = self._document.required("image", name)
        if image is None:
            return None
        path = image.findtext("init_from/ref") or image.findtext("init_from") or ""
        pixels = self._document.source.image(path.strip(), uri=True)
        if pixels is None:
            return None
        wraps = [sampler.findtext(f"*/wrap_{axis}", "").strip() for axis in "st"]
        return Texture(
            pixels,
            filter="nearest" if sampler.findtext("*/magfilter") == "NEAREST" else "linear",
            wrap=tuple(_WRAPS.get(wrap, "repeat") for wrap in wraps),
            uv_set=self._uv_sets.get(use.get("texcoord"), 0),
        )
