"""The libraries of the extra `shards`."""

from importlib import import_module
from types import ModuleType

from facette.errors import Error


def library(name: str) -> ModuleType:
    try:
        return import_module(name)
    except ImportError as error:
        raise Error("shards need the extra 'shards': pip install 'facette[shards]'") from error
