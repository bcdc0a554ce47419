"""Which other files a model may name, and where they are found.

A model is not trusted: it reaches only regular files under its own folder, under a `textures`
folder beside that, or under a root that the user gives. It never reaches the network.
"""

import os
import re
import time
import unicodedata
from collections.abc import Iterator
from functools import lru_cache
from pathlib import Path, PurePosixPath

_URL = re.compile(r"[a-z][a-z0-9+.-]+://", re.IGNORECASE)
_FILE_URL = re.compile(r"^file:(//(localhost)?)?(/(?=[a-z]:))?", re.IGNORECASE)
_ABSOLUTE = re.compile(r"/|[a-z]:", re.IGNORECASE)
_ROOT_HINT = "give a folder that holds it as `root` (--root)"
# The coarsest step of a file system's dates. A folder can change twice within one.
_FILE_CLOCK_SECONDS = 2


class Unavailable(Exception):
    """A named file cannot be used. The message completes a sentence about that file."""


class Resources:
    """Resolves the names in one model. `folder` is None for a model that is not on disk."""

    def __init__(self, folder: Path | None, root: Path | None) -> None:
        self.asked: dict[tuple[str, Path | None], None] = {}
        """The arguments of each `find`, which tell what else a model depends on."""
        self._listings: dict[Path, dict[str, str]] = {}
        own, given = (None if path is None else _real(path) for path in (folder, root))
        self._folder = own or given
        self._allowed = [path for path in (own, given) if path]
        if own:
            # Left unresolved, so that a link named `textures` opens up nothing elsewhere.
            self._allowed.append(self._child(own.parent, "textures"))
        # An absolute name may spell these folders as the user did, through links.
        self._spellings = [_lexical(path) for path in (folder, root) if path] + self._allowed

    def find(self, reference: str, near: Path | None = None) -> Path:
        """The file that `reference` means, relative to the folder `near` or else the model's."""
        self.asked[reference, near] = None
        name = _FILE_URL.sub("", reference.strip().replace("\\", "/"))
        remote = _URL.match(name) is not None
        barred = False
        for candidate in self._candidates(name, near, remote):
            # The first test touches no disk, so a name such as //server/share is never looked up.
            top = next((top for top in self._spellings if _seems_under(candidate, top)), None)
            if top is None:
                barred = True
            elif found := self._in_any_case(top, candidate.parts[len(top.parts) :]):
                if not any(found.is_relative_to(folder) for folder in self._allowed):
                    barred = True
                elif found.is_file():
                    return found
        if remote:
            raise Unavailable(
                f"is a web address, which is never fetched; save it beside the model, "
                f"or {_ROOT_HINT}"
            )
        if self._folder is None:
            raise Unavailable(f"cannot be found, as the model has no folder; {_ROOT_HINT}")
        if barred:
            raise Unavailable(f"is outside the model's folder; to allow it, {_ROOT_HINT}")
        raise Unavailable("was not found")

    def _candidates(self, name: str, near: Path | None, remote: bool) -> Iterator[Path]:
        if self._folder is None or "\0" in name:
            return
        homes = [near, self._folder] if near else [self._folder]
        if _ABSOLUTE.match(name):
            yield _lexical(Path(name)) if Path(name).is_absolute() else Path(name)
        elif not remote:
            yield from (_lexical(home / name) for home in homes)
        # Exporters often keep the path from the author's machine while the file travels along.
        base = PurePosixPath(name).name
        if base != "..":
            for home in (*homes, self._folder / "textures", *self._allowed[1:]):
                yield home / base

    def _in_any_case(self, top: Path, parts: tuple[str, ...]) -> Path | None:
        """The real path of what exists under `top`, whatever the letter case of `parts`."""
        found = top
        for part in parts:
            found = self._child(found, part)
            if not os.path.lexists(found):
                return None
        return _real(found) if os.path.exists(found) else None  # noqa: PTH110 (never raises)

    def _child(self, folder: Path, name: str) -> Path:
        if os.path.lexists(folder / name):
            return folder / name
        if folder not in self._listings:
            self._listings[folder] = _listing(folder)
        return folder / self._listings[folder].get(_folded(name), name)


def _listing(folder: Path) -> dict[str, str]:
    """A folder's names by their folded forms. The many models of a collection share these."""
    try:
        changed = folder.stat().st_mtime
        is_settled = time.time() - changed > _FILE_CLOCK_SECONDS
        return (_names_as_of if is_settled else _names_as_of.__wrapped__)(folder, changed)
    except OSError:
        return {}


@lru_cache(maxsize=16)
def _names_as_of(folder: Path, changed: float) -> dict[str, str]:
    names = sorted((path.name for path in folder.iterdir()), reverse=True)
    return {_folded(name): name for name in names}


def _folded(name: str) -> str:
    """A name without its letter case, or macOS's way of storing accents."""
    return unicodedata.normalize("NFC", name).casefold()


def _seems_under(path: Path, folder: Path) -> bool:
    start = path.parts[: len(folder.parts)]
    return list(map(_folded, start)) == list(map(_folded, folder.parts))


def _lexical(path: Path) -> Path:
    return Path(os.path.abspath(path))  # noqa: PTH100 (drops ".." without following links)


def _real(path: Path) -> Path:
    return Path(os.path.realpath(path))
