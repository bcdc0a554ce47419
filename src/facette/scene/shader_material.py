"""A material that is the user's own function."""

from collections.abc import Callable, Iterator, Mapping, MutableMapping
from dataclasses import dataclass
from typing import Any

import numpy as np

from facette.errors import Error
from facette.scene.checks import Editable, Field, private
from facette.scene.material import Material


class Uniforms(MutableMapping[str, Any], Editable):
    """A dict whose changes are noticed. Its arrays are read-only copies."""

    __eq__, __hash__ = object.__eq__, object.__hash__

    def __init__(self, values: Mapping[str, Any]) -> None:
        self._values: dict[str, Any] = {}
        self.update(values)

    def __getitem__(self, name: str) -> Any:
        return self._values[name]

    def __iter__(self) -> Iterator[str]:
        return iter(self._values)

    def __len__(self) -> int:
        return len(self._values)

    def __repr__(self) -> str:
        return repr(self._values)

    def __setitem__(self, name: str, value: Any) -> None:
        if not isinstance(name, str) or name == "time":
            raise Error(f"a uniform cannot be called {name!r}; `u.time` is the time of the frame")
        if isinstance(value, np.ndarray):
            value = private(value, value.dtype)
        self._values[name] = tuple(value) if isinstance(value, list) else value
        self.version += 1

    def __delitem__(self, name: str) -> None:
        del self._values[name]
        self.version += 1


def _function(value: Any, name: str) -> Callable[[Any, Any], Any]:
    if not callable(value):
        raise Error(f"{name} must be a function such as fragment(f, u), not {type(value).__name__}")
    return value


def _uniforms(value: Any, name: str) -> Uniforms:
    if not isinstance(value, Mapping | None):
        raise Error(f"{name} must be a dict, not {type(value).__name__}")
    return Uniforms(value or {})


@dataclass(eq=False, init=False)
class ShaderMaterial(Material):
    """A surface coloured by `fragment(f, u)`, which returns sRGB as a grey level, vec3 or vec4.

    A vec4 is translucent, unless `alpha_mode` says otherwise. The function may `discard()`.

    `f` has `position`, `normal` and `to_eye` in the world, `uv`, `coord` and `front_facing`;
    `color`, which is the material's and the mesh's colours and texture; and `lit(color)`, which
    shades a colour as a matt surface in the scene's light. `u` has `time` and the `uniforms`.

    Args:
        uniforms: numbers, vectors, matrices, arrays and Textures, by name.
    """

    fragment: Field[Callable[[Any, Any], Any]] = Field(_function, None)
    uniforms: Field[Uniforms] = Field(_uniforms, None)

    def __init__(
        self, fragment: Any, uniforms: Mapping[str, Any] | None = None, **settings: Any
    ) -> None:
        for name, value in {"fragment": fragment, "uniforms": uniforms, **settings}.items():
            self._assign(name, value)

    def __getstate__(self) -> dict[str, Any]:
        from facette.shader.portable import Portable

        return {**vars(self), "fragment": Portable(self.fragment)}

    def __setstate__(self, state: dict[str, Any]) -> None:
        super().__setstate__({**state, "fragment": state["fragment"].value})
