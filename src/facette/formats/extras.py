"""Libraries that only some files need."""

from importlib import import_module
from types import ModuleType

from facette.formats.source import Source


def import_extra(source: Source, module: str, *, extra: str, needed_for: str) -> ModuleType:
    """An optional library, or an error that says how to install it."""
    try:
        return import_module(module)
    except ImportError as error:
        cause = f"{needed_for} needs the extra '{extra}': pip install 'facette[{extra}]'"
        raise source.error(cause) from error
