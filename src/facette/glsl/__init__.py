"""GLSL ES 1.00 and 3.00 as shaders of the same IR as Python's, and any shader as GLSL ES 3.00."""

import re
from typing import TYPE_CHECKING, Any

from facette.shader.stage import Shader

if TYPE_CHECKING:
    from facette.glsl.backend import emit, emit_program

__all__ = ["emit", "emit_program", "surround", "trace"]

# Only comments may come before it.
_VERSION = re.compile(r"(?:\s|//[^\r\n]*|/\*.*?\*/)*+(#[ \t]*version\b[^\r\n/]*)", re.DOTALL)


def trace(source: str, stage: str, name: str | None = None) -> Shader:
    """The shader of a "vertex" or "fragment" stage. Errors give `name` as its file."""
    from facette.glsl.frontend.program import trace_source

    return trace_source(source, stage, name or f"the {stage} shader")


def surround(
    source: str, name: str, prelude: str = "", epilogue: str = "", version: int = 100
) -> str:
    """One source made of three, whose errors still give `name` and the lines of the middle one.

    `version`, 100 or 300, applies unless `source` states its own.
    """
    source, name = source.removeprefix("\ufeff"), re.sub(r'["\r\n]', "'", name)
    first_line = "#version 300 es" if version == 300 else ""
    if stated := _VERSION.match(source):
        first_line, source = stated[1], source[: stated.start(1)] + source[stated.end(1) :]
    return "\n".join([
        first_line,
        f'#line 1 "the code before {name}"', prelude,
        f'#line 1 "{name}"', source, "",
        *([f'#line 1 "the code after {name}"', epilogue] if epilogue else []),
    ])  # fmt: skip


if not TYPE_CHECKING:

    def __getattr__(name: str) -> Any:
        """The back end loads on first use."""
        if name not in __all__:
            raise AttributeError(f"module 'facette.glsl' has no attribute {name!r}")
        from facette.glsl import backend

        return getattr(backend, name)
