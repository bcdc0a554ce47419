"""MTL material libraries."""

import math
import re
from pathlib import Path
from typing import Any

import numpy as np

from facette.formats.meshes import printable
from facette.formats.obj import maps
from facette.formats.source import Source
from facette.formats.text import BOM, decode
from facette.scene.material import PBR, BlinnPhong, Material
from facette.scene.texture import Texture

_NUMBER = r"[-+]?(?:\d++\.?\d*+|\.\d++)(?:[eE][-+]?\d+)?"
_OPTION = re.compile(
    rf"-(?:(o|s|t|mm|bm|boost|texres)((?:\s+{_NUMBER}(?=\s)){{1,3}})"
    r"|(blendu|blendv|cc|clamp|imfchan|type|colorspace)\s+(\S+))\s+",
    re.IGNORECASE,
)
_UNSET_COLOR = (0.8, 0.8, 0.8)


class Library:
    """The materials of all MTL files that a model names. Pictures are read only if used."""

    def __init__(self, source: Source, references: list[str]) -> None:
        self._source = source
        self._definitions: dict[str, _Definition] = {}
        self._materials: dict[tuple[str, bool], Material] = {}
        names = [name for line in dict.fromkeys(references) for name in self._names(line)]
        self._complete = bool(names)
        for name in dict.fromkeys(names):
            path = source.find(name, "material library")
            text = None if path is None else source.contents(path, "material library")
            if path is None or text is None:
                self._complete = False
            else:
                self._parse(path, text)
        self._by_lower_case = {name.lower(): one for name, one in self._definitions.items()}

    def material(self, name: str, mapped: bool, colored: bool) -> Material | None:
        """The material for a mesh that may have UVs (`mapped`) and vertex colours."""
        definition = self._definitions.get(name) or self._by_lower_case.get(name.lower())
        if definition is None:
            if self._complete and name.lower() not in ("", "(null)", "none", "default"):
                self._source.warn(f"material {name!r} is not in the material library")
            return None
        if (name, mapped) not in self._materials:
            self._materials[name, mapped] = definition.material(mapped, colored)
        return self._materials[name, mapped]

    def _names(self, line: str) -> list[str]:
        """Spaces may part several files, or be in the name of one."""
        whole = line.strip('"')
        if not whole or self._source.has(whole):
            return [whole] if whole else []
        line = re.split(r"\s#", line)[0]
        names = re.split(r"(?i)(?<=\.mtl)\"?\s+", line)
        return [name.strip().strip('"') for name in names if name.strip()]

    def _parse(self, path: Path, text: bytes) -> None:
        definition = None
        for number, line in enumerate(text.removeprefix(BOM).splitlines(), 1):
            word, argument, *_ = *decode(line).strip().split(maxsplit=1), "", ""
            if word.lower() == "newmtl":
                definition = self._definitions[argument] = _Definition(self._source, path, argument)
            elif definition is not None and argument:
                definition.statements[word.lower()] = (re.split(r"\s#", argument)[0], number)


class _Definition:
    """One `newmtl` and the statements that follow it."""

    def __init__(self, source: Source, path: Path, name: str) -> None:
        self.source, self.path, self.name = source, path, name
        self.statements: dict[str, tuple[str, int]] = {}

    def material(self, mapped: bool, colored: bool) -> Material:
        def texture(word: str) -> Texture | None:
            return self._texture(word) if mapped else None

        base, glow = texture("map_kd"), texture("map_ke")
        settings: dict[str, Any] = {
            "name": printable(self.name),
            "color": self._tint("kd", base, _UNSET_COLOR),
            "texture": maps.with_opacity(base, texture("map_d")),
            "opacity": self._opacity(),
            "emissive": self._tint("ke", glow, (0.0, 0.0, 0.0)),
            "emissive_map": glow,
        }
        if colored and base is None:  # Vertex colours take the place of Kd.
            settings["color"] = "white"
        for word in ("norm", "map_kn", "map_bump", "bump"):
            if (bump := texture(word)) is not None:
                scale = self._options(word)[0].get("bm", [1.0])[0]
                settings |= {"normal_map": maps.as_normal_map(bump), "normal_scale": scale}
                break

        if self.statements.keys() & {"pr", "pm", "map_pr", "map_pm"}:
            rough, metal = texture("map_pr"), texture("map_pm")
            return PBR(
                roughness=1 if rough else _clamp(self._number("pr", 0.5)),
                metallic=1 if metal else _clamp(self._number("pm", 0.0)),
                metallic_roughness_map=maps.metallic_roughness(metal, rough),
                **settings,
            )
        # An exponent of 0 would spread the highlight over everything; writers mean "no highlight".
        shininess = self._number("ns", 32.0)
        if shininess < 1 or self._number("illum", 2) < 2:
            return BlinnPhong(specular="black", **settings)
        gloss = texture("map_ks")
        specular = self._tint("ks", gloss, (0.0, 0.0, 0.0))
        return BlinnPhong(specular=specular, specular_map=gloss, shininess=shininess, **settings)

    def _numbers(self, word: str) -> list[float]:
        """A statement's numbers, or none after a warning if they cannot be read."""
        if word not in self.statements:
            return []
        argument, line = self.statements[word]
        try:
            numbers = [float(one) for one in argument.split() if one not in ("-halo", "xyz")]
            if all(map(math.isfinite, numbers)):
                return numbers
        except ValueError:
            pass
        self.source.warn(
            f"{self.path.name}, line {line}: {argument[:40]!r} is not a list of numbers"
        )
        return []

    def _number(self, word: str, default: float) -> float:
        return [*self._numbers(word), default][0]

    def _tint(self, word: str, texture: Texture | None, default: tuple[float, ...]) -> Any:
        """A colour. Beside a texture, a black or missing one means "just the texture"."""
        color = [_clamp(channel) for channel in self._numbers(word)]
        if texture is not None and not any(color):
            return "white"
        return color[:3] if len(color) >= 3 else color[:1] * 3 or default

    def _opacity(self) -> float:
        if "d" in self.statements:
            return _clamp(self._number("d", 1.0))
        # Tr is transparency, but some writers put the opacity there, and so 1 for what is opaque.
        return 1 - _clamp(self._number("tr", 0.0)) or 1.0

    def _options(self, word: str) -> tuple[dict[str, Any], str]:
        """The options of a texture statement, and the file name that follows them."""
        rest, options = self.statements[word][0].strip(), {}
        while match := _OPTION.match(rest):
            if match[1]:
                numbers = np.nan_to_num(
                    [float(one) for one in match[2].split()], posinf=1, neginf=1
                )
                options[match[1].lower()] = numbers.tolist()
            else:
                options[match[3].lower()] = match[4].lower()
            rest = rest[match.end() :]
        # Some writers put the strength of a bump map last.
        if match := re.search(rf"\s-bm\s+({_NUMBER})$", rest):
            options["bm"], rest = [min(float(match[1]), 1e6)], rest[: match.start()]
        return options, rest.strip().strip('"')

    def _texture(self, word: str) -> Texture | None:
        if word not in self.statements:
            return None
        options, name = self._options(word)
        pixels = self.source.image(name, near=self.path.parent) if name else None
        if pixels is None:
            return None
        scale_u, scale_v = [*options.get("s", []), 1, 1][:2]
        u, v = [*options.get("o", []), 0, 0][:2]
        # The options act on OBJ's UVs, whose v runs the other way.
        transform = np.array([[scale_u, 0, u], [0, scale_v, 1 - scale_v - v], [0, 0, 1]])
        return Texture(
            pixels,
            wrap="clamp" if options.get("clamp") == "on" else "repeat",
            transform=None if (transform == np.eye(3)).all() else transform,
        )


def _clamp(value: float) -> float:
    return min(max(value, 0.0), 1.0)
