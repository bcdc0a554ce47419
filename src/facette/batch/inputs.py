"""Finding the models of a batch, and a name for each that no other has."""

import os
import re
import unicodedata
from collections.abc import Iterable, Iterator
from itertools import chain, count
from pathlib import Path, PurePosixPath
from typing import Any, NamedTuple

from facette.errors import Error, FileError
from facette.formats import READERS

# File systems allow 255 bytes, and an extension and a number may follow.
_NAME_BYTES = 200


class Input(NamedTuple):
    path: Path
    """Absolute, and with a link to a file left as it is, since textures lie beside the link."""
    label: PurePosixPath
    """The path below the folder in which it was found, or else its bare name."""


class Entry(NamedTuple):
    """A model that an output folder knows."""

    name: str
    path: str
    from_output: str
    """Its path relative to the output folder."""


def find_models(given: Any, output: Path) -> list[Input]:
    """Files as they are, the models in folders, and what .txt files list. Each comes once."""
    found: dict[Path, Input] = {}
    for entry in given if isinstance(given, Iterable) and not isinstance(given, str) else [given]:
        if not isinstance(entry, str | os.PathLike):
            raise Error(f"models must be paths of files or folders, not {type(entry).__name__}")
        is_list = Path(entry).suffix.lower() == ".txt" and not Path(entry).is_dir()
        for path in _listed(Path(entry)) if is_list else [Path(entry)]:
            for model in _models(path, output):
                found.setdefault(model.path, model)
    if not found:
        raise Error(f"found no models; they end in {', '.join(f'.{end}' for end in READERS)}")
    return list(found.values())


def _listed(path: Path) -> list[Path]:
    """A path on each line, relative to the list and perhaps in quotes. "# " starts a remark."""
    try:
        lines = path.read_text("utf-8-sig", "surrogateescape").split("\n")
    except OSError as error:
        raise FileError(f"{path}: cannot read: {error.strerror}") from error
    if any("\0" in line for line in lines):
        raise FileError(f"{path}: a list of models must be UTF-8 text with a path on each line")
    entries = (line.strip().removeprefix('"').removesuffix('"') for line in lines)
    return [path.parent / entry for entry in entries if entry and not entry.startswith("# ")]


def _models(path: Path, output: Path) -> Iterator[Input]:
    if not os.path.isdir(path):  # noqa: PTH112 (never raises)
        yield Input(Path(os.path.realpath(path.parent), path.name), PurePosixPath(path.name))
        return

    def refuse(error: OSError) -> None:
        raise FileError(f"{error.filename}: cannot read: {error.strerror}") from error

    top = path.resolve()
    for folder, folders, names in os.walk(top, onerror=refuse):
        # A dataset holds models too, and macOS leaves a hidden twin beside each file.
        folders[:] = sorted(f for f in folders if f[0] != "." and Path(folder, f) != output)
        if Path(folder) == output / "models":
            names = [name for name in names if not re.fullmatch(r"obj_\d{6,}\.ply", name)]
        below = PurePosixPath(Path(folder).relative_to(top).as_posix())
        for name in sorted(names):
            if name[0] != "." and name.rpartition(".")[2].lower() in READERS.keys() - {name}:
                yield Input(Path(folder, name), below / name)


def with_names(inputs: list[Input], earlier: list[Entry], output: Path) -> list[Entry]:
    """The entries of earlier runs, and after them one for each new input.

    The first `part.stl` is "part". Later ones are "part-stl", "part-stl-2" and so on.
    """
    entries, given = list(earlier), {str(path) for path, _ in inputs}
    known, taken = {each.path for each in earlier}, {_folded(each.name) for each in earlier}
    absent = {each.from_output: at for at, each in enumerate(earlier) if each.path not in given}
    numbers: dict[str, Iterator[int]] = {}
    for path, label in inputs:
        if str(path) in known:
            continue
        from_output = os.path.relpath(path, output) if path.drive == output.drive else str(path)
        if (at := absent.get(from_output)) is not None:  # It has moved along with the output.
            entries[at] = entries[at]._replace(path=str(path))
            continue
        stem = os.fsencode(label.stem)[:_NAME_BYTES].decode(errors="ignore").lstrip(".")
        plain = str(label.parent / (stem or "model"))
        typed = f"{plain}-{label.suffix[1:9].lower()}".removesuffix("-")
        numbered = (f"{typed}-{n}" for n in numbers.setdefault(_folded(typed), count(2)))
        name = next(n for n in chain([plain, typed], numbered) if _folded(n) not in taken)
        entries.append(Entry(name, str(path), from_output))
        taken.add(_folded(name))
    return entries


def _folded(name: str) -> str:
    """Names that some file system takes for the same are the same."""
    return unicodedata.normalize("NFC", name).casefold()
