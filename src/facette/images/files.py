"""Writing files whole or not at all."""

import os
from collections.abc import Collection, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import BinaryIO, TypeAlias

from facette.errors import FileError

PathLike: TypeAlias = str | os.PathLike[str]


def check_destination(path: PathLike, extensions: Collection[str]) -> str:
    """The lower-case extension of a path that can be written. Call it before long work."""
    if not isinstance(path, str | os.PathLike):
        raise FileError(f"the place to write must be a path, not {type(path).__name__}")
    path = Path(path)
    extension = path.suffix.lower()
    if extension not in extensions:
        cause = f"cannot write {extension} here" if extension else "the name has no extension"
        raise FileError(f"{path}: {cause}; use one of {', '.join(extensions)}")
    with _reporting(path):
        if not path.parent.is_dir():
            raise FileError(f"{path}: the folder {path.parent} does not exist")
        if path.exists() and not path.is_file():
            raise FileError(f"{path}: this is a folder or a device, not a file")
    return extension


@contextmanager
def whole_file(path: PathLike) -> Iterator[BinaryIO]:
    """A binary file that takes the place of `path` only if the block ends without an error."""
    with _reporting(path):
        # Writing through a symbolic link keeps the link, as a plain open() would.
        target = Path(os.path.realpath(path))
        temporary = target.with_name(f".facette-{os.urandom(6).hex()}.part")
        try:
            with temporary.open("xb") as file:
                yield file
            with suppress(OSError):  # there may be no earlier file, or no permissions to keep
                temporary.chmod(target.stat().st_mode & 0o777)
            temporary.replace(target)
        except BaseException:
            with suppress(OSError):
                temporary.unlink()
            raise


@contextmanager
def _reporting(path: PathLike) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise FileError(f"{path}: cannot write: {error.strerror or error}") from error
