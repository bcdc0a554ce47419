"""Compiled kernels on disk. The cache is disposable: any trouble with it only costs a compile."""

import hashlib
import os
from contextlib import suppress
from functools import cache
from pathlib import Path

import llvmlite
from platformdirs import user_cache_path

_CHECKSUM_BYTES = 32
_MAX_ENTRIES = 2000


def folder() -> Path:
    chosen = os.environ.get("FACETTE_CACHE_DIR")
    return Path(chosen) if chosen else user_cache_path("facette", appauthor=False)


@cache
def _compiler_fingerprint() -> bytes:
    """Covers all source that a kernel could be traced from or compiled by."""
    fingerprint = hashlib.sha256(llvmlite.__version__.encode())
    for path in sorted(Path(__file__).parents[1].rglob("*.py")):
        fingerprint.update(path.read_bytes())
    return fingerprint.digest()


def name_for(description: str) -> str:
    return hashlib.sha256(_compiler_fingerprint() + description.encode()).hexdigest()[:40]


def _checksum(name: str, code: bytes) -> bytes:
    return hashlib.sha256(name.encode() + code).digest()


def read(name: str) -> bytes | None:
    try:
        entry = (folder() / f"{name}.kernel").read_bytes()
    except (OSError, RuntimeError):  # the latter: there is no home folder
        return None
    # LLVM's loader crashes on a damaged object.
    checksum, code = entry[:_CHECKSUM_BYTES], entry[_CHECKSUM_BYTES:]
    return code if checksum == _checksum(name, code) else None


def write(name: str, code: bytes) -> None:
    with suppress(OSError, RuntimeError):
        folder().mkdir(mode=0o700, parents=True, exist_ok=True)
        # Other processes see the whole entry or none.
        unfinished = folder() / f"{name}.{os.urandom(4).hex()}.kernel"
        unfinished.write_bytes(_checksum(name, code) + code)
        unfinished.replace(folder() / f"{name}.kernel")
        entries = list(folder().glob("*.kernel"))
        if len(entries) > _MAX_ENTRIES:
            for entry in sorted(entries, key=lambda path: path.stat().st_mtime)[
                : _MAX_ENTRIES // 2
            ]:
                entry.unlink()
