"""The machine that code is compiled for."""

import os
from functools import cache
from typing import NamedTuple

from facette.errors import Error


class Target(NamedTuple):
    triple: str
    cpu: str
    features: str  # as LLVM spells them: "+avx2,-avx512f,..."
    lanes: int

    def has(self, feature: str) -> bool:
        return f"+{feature}" in self.features.split(",")

    @property
    def is_x86(self) -> bool:
        return self.triple.startswith("x86")


def host() -> Target:
    """This machine. `FACETTE_LANES` overrides its lane count, which never changes a result."""
    return _host(os.environ.get("FACETTE_LANES"))


@cache
def _host(lanes: str | None) -> Target:
    from llvmlite import binding

    try:
        features = binding.get_host_cpu_features().flatten()
    except RuntimeError:  # LLVM cannot ask on every system; the CPU's name then implies them
        features = ""
    target = Target(binding.get_process_triple(), binding.get_host_cpu_name(), features, 4)
    if lanes is None:
        return target._replace(
            lanes=16 if target.has("avx512f") else 8 if target.has("avx2") else 4
        )
    if lanes not in ("4", "8", "16"):
        raise Error(f"FACETTE_LANES must be 4, 8 or 16, not {lanes!r}")
    return target._replace(lanes=int(lanes))
