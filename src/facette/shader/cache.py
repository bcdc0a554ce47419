"""What the compiler keeps on disk. It is disposable: any trouble with it only costs a compile."""

import hashlib
import os
from collections.abc import Callable
from contextlib import suppress
from functools import cache
from pathlib import Path

from platformdirs import user_cache_path

_CHECKSUM_BYTES = 32
_MAX_ENTRIES = 4000


def folder() -> Path:
    """Raises RuntimeError where there is no home folder."""
    chosen = os.environ.get("FACETTE_CACHE_DIR")
    return Path(chosen) if chosen else user_cache_path("facette", appauthor=False)


def cached(description: str, build: Callable[[], bytes]) -> bytes:
    """What `build` gives. The description must cover all it depends on but facette's source."""
    name = hashlib.sha256(_source_fingerprint() + description.encode()).hexdigest()[:40]
    with suppress(OSError, RuntimeError):
        entry = (folder() / f"{name}.entry").read_bytes()
        # Loaders of code crash on a damaged entry.
        if entry[:_CHECKSUM_BYTES] == _checksum(name, entry[_CHECKSUM_BYTES:]):
            return entry[_CHECKSUM_BYTES:]

    data = build()
    with suppress(OSError, RuntimeError):
        folder().mkdir(mode=0o700, parents=True, exist_ok=True)
        # Other processes see the whole entry or none.
        unfinished = folder() / f"{name}.{os.urandom(4).hex()}.entry"
        unfinished.write_bytes(_checksum(name, data) + data)
        unfinished.replace(folder() / f"{name}.entry")
        if name.startswith("00"):  # now and then, since it takes a look at every entry
            _drop_oldest()
    return data


@cache
def _source_fingerprint() -> bytes:
    fingerprint = hashlib.sha256()
    for place, folders, names in os.walk(Path(__file__).parents[1]):
        folders[:] = sorted(set(folders) - {"__pycache__"})
        for name in sorted(names):
            if name.endswith(".py"):
                with open(f"{place}/{name}", "rb", buffering=0) as file:  # noqa: PTH123
                    fingerprint.update(file.read())
    return fingerprint.digest()


def _checksum(name: str, data: bytes) -> bytes:
    return hashlib.sha256(name.encode() + data).digest()


def _drop_oldest() -> None:
    entries = sorted(folder().glob("*.entry"), key=lambda path: path.stat().st_mtime)
    for entry in entries[:-_MAX_ENTRIES]:
        entry.unlink()
