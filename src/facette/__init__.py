"""A 3D renderer for Python that needs no GPU, OpenGL, display or compiler."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from facette.errors import Error, FileError, ModelWarning, ShaderError

__all__ = ["Error", "FileError", "ModelWarning", "ShaderError"]

# Each name is imported on first use, so that a program pays only for what it calls.
_HOMES: dict[str, str] = {}

if not TYPE_CHECKING:

    def __getattr__(name: str) -> Any:
        if name not in _HOMES:
            raise AttributeError(f"module 'facette' has no attribute {name!r}")
        globals()[name] = value = getattr(import_module(_HOMES[name]), name)
        return value
