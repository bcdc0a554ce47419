"""Where passes run."""

from importlib import import_module
from typing import Any

from facette.scene import checks

_MODULES = {"cpu": "facette.raster.device", "gpu": "facette.gpu.device"}


def device_of(name: str) -> Any:
    """A module with `run`, as in `facette.raster.device`."""
    return import_module(_MODULES[checks.one_of(*_MODULES)(name, "device")])
