"""What every reader is given: the model's bytes, the files that it names, and a way to complain."""

import io
import os
import stat
from collections.abc import Callable, Hashable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO, Any, BinaryIO, TypeVar
from urllib.parse import unquote

import numpy as np

from facette.errors import Error, FileError
from facette.formats.limits import MAX_TEXTURE_PIXELS, inflation_limit
from facette.formats.resources import Resources, Unavailable
from facette.images import ImageTooLarge, read_image
from facette.images.files import PathLike
from facette.images.reading import pixel_count

T = TypeVar("T")

_PIXELS_ON_TRUST = 1 << 25  # decoded before a model's total is known
_STAND_IN = np.broadcast_to(np.uint8(255), (1, 1, 4))


class Source:
    """One model being read."""

    def __init__(
        self, file: BinaryIO, name: str, resources: Resources, scene: int | str | None = None
    ) -> None:
        self.file = file
        """The model's bytes, seekable."""
        self.name = name
        """What messages call the model."""
        self.scene = scene
        """Which of the file's scenes the user asked for."""
        self.size = file.seek(0, os.SEEK_END)
        self.warnings: dict[str, None] = {}
        """An ordered set, which the user sees only if the model loads."""
        self.resources = resources
        self._images: dict[Hashable, np.ndarray | None] = {}
        self._decoded: dict[bytes, np.ndarray] = {}
        self._pixels = 0
        self._is_counting = self._has_stand_ins = False
        self._stored_bytes = self.size
        self._unpacked_bytes = 0
        file.seek(0)

    @property
    def stem(self) -> str:
        return Path(self.name).stem

    def read(self, size: int = -1) -> bytes:
        """The whole model, or its first `size` bytes."""
        self.file.seek(0)
        return self.file.read(size)

    def error(self, cause: str, line: int | None = None) -> FileError:
        """The exception for a fault in the model."""
        return FileError(f"{self.name}{'' if line is None else f', line {line}'}: {cause}")

    def warn(self, cause: str) -> None:
        """Tell the user, once, about a part that is left out."""
        self.warnings[f"{self.name}: {cause}"] = None

    def reserve(self, size: int, what: str) -> None:
        """Account for `size` bytes about to be unpacked; refuse more than the files can justify."""
        self._unpacked_bytes += size
        limit = inflation_limit(self._stored_bytes)
        if self._unpacked_bytes > limit:
            raise self.error(
                f"{what} would inflate the model to {self._unpacked_bytes:,} bytes; "
                f"the limit for {self._stored_bytes:,} bytes of input is {limit:,}"
            )

    def find(
        self, reference: str, what: str, *, near: Path | None = None, uri: bool = False
    ) -> Path | None:
        """A file that the model names, or None after a warning about this `what` ("texture").

        `near` is a folder to look in first. A `uri` may be percent-encoded.
        """
        try:
            return self._find(reference, near, uri)
        except Unavailable as reason:
            self.warn(f"{what} {_shown(reference)} {reason}")
            return None

    def has(self, reference: str, near: Path | None = None) -> bool:
        """Whether `find` would succeed, without a warning if not."""
        try:
            self.resources.find(reference, near)
        except Unavailable:
            return False
        return True

    def contents(self, path: Path, what: str) -> bytes | None:
        """The bytes of a file from `find`, or None after a warning."""
        try:
            return path.read_bytes()
        except OSError as error:
            self.warn(f"{what} {_shown(path.name)} cannot be read: {error.strerror}")
            return None

    def required(self, uri: str, what: str) -> bytes:
        """The bytes of a named file without which there is no model."""
        try:
            data = self._find(uri, None, uri=True).read_bytes()
        except Unavailable as reason:
            raise self.error(f"{what} {_shown(uri)} {reason}") from None
        except OSError as error:
            raise self.error(f"{what} {_shown(uri)} cannot be read: {error.strerror}") from error
        self._stored_bytes += len(data)
        return data

    def image(
        self, reference: str, *, near: Path | None = None, uri: bool = False
    ) -> np.ndarray | None:
        """A picture file that the model names, as read-only uint8 RGBA, or None after a warning."""
        path = self.find(reference, "texture", near=near, uri=uri)
        if path is None:
            return None
        if path not in self._images:
            data = self.contents(path, "texture")
            self._images[path] = None if data is None else self.decode(data, _shown(reference))
        return self._images[path]

    def decode(self, data: bytes, label: str) -> np.ndarray | None:
        """A picture's bytes as read-only uint8 RGBA, or None after a warning."""
        name = f"texture {label}"
        try:
            count = pixel_count(data, name)
        except FileError as error:
            self._leave_out(error)
            return None
        self.count_pixels(count)
        if self._is_counting and self._pixels > _PIXELS_ON_TRUST:
            self._has_stand_ins = True
            return _STAND_IN
        if data in self._decoded:
            return self._decoded[data]
        try:
            pixels = read_image(data, name, upright=False)
        except FileError as error:
            self._leave_out(error)
            return None
        pixels.flags.writeable = False
        if self._is_counting:
            self._decoded[data] = pixels
        return pixels

    def with_pictures(self, build: Callable[[], T]) -> T:
        """What `build` makes, without decoding much for a model that passes the texture limit.

        After the first few, pictures are counted by their headers and `build` gets stand-ins.
        If they all fit, it runs again with the real ones. Of nested calls, only the inner repeats.
        """
        before = self._pixels, self._stored_bytes, self._unpacked_bytes
        self._is_counting = True
        built = build()
        self._is_counting = False
        if not self._has_stand_ins:
            return built
        del built
        self._has_stand_ins = False
        self._pixels, self._stored_bytes, self._unpacked_bytes = before
        self._images.clear()
        self.file.seek(0)
        return build()

    def count_pixels(self, count: int) -> None:
        """Account for a picture that the model keeps."""
        self._pixels += count
        if self._pixels > MAX_TEXTURE_PIXELS:
            raise self.error(f"the textures pass the limit of {MAX_TEXTURE_PIXELS:,} pixels")

    def _leave_out(self, error: FileError) -> None:
        """Warn of a picture that cannot be read. One that is too large ends the model."""
        if isinstance(error, ImageTooLarge):
            raise self.error(str(error)) from error
        self.warn(str(error))

    def _find(self, reference: str, near: Path | None, uri: bool) -> Path:
        # Some exporters leave a percent sign in a name unescaped.
        if uri and "%" in reference and not self.has(reference, near):
            reference = unquote(reference)
        return self.resources.find(reference, near)


@contextmanager
def open_source(
    model: PathLike | IO[Any], root: PathLike | None = None, scene: int | str | None = None
) -> Iterator[Source]:
    """A Source for a path, or for a file object from its current position."""
    if root is not None and not (isinstance(root, str | os.PathLike) and Path(root).is_dir()):
        raise Error(f"root must be an existing folder, not {root!r}")
    root_folder = None if root is None else Path(root)
    if isinstance(model, str | os.PathLike):
        name = os.fspath(model)
        with _open_regular_file(name) as file:
            yield Source(file, name, Resources(Path(name).parent, root_folder), scene)
        return

    given_name = getattr(model, "name", None)
    name = os.fspath(given_name) if isinstance(given_name, str | os.PathLike) else "<file object>"
    try:
        data = model.read()
    except (OSError, ValueError) as error:
        hint = "; open it in binary mode" if isinstance(error, UnicodeError) else ""
        raise FileError(f"{name}: cannot read: {error}{hint}") from error
    file = io.BytesIO(data.encode(errors="replace") if isinstance(data, str) else data)
    folder = Path(name).parent if _is_open_on(model, name) else None
    yield Source(file, name, Resources(folder, root_folder), scene)


def _open_regular_file(name: str) -> BinaryIO:
    path = Path(name)
    try:
        mode = path.stat().st_mode
        if stat.S_ISREG(mode):
            return path.open("rb")
    except (OSError, ValueError) as error:
        if "://" in name:
            raise FileError(f"{name}: models are not fetched from the network") from error
        cause = getattr(error, "strerror", None) or error
        raise FileError(f"{name}: cannot read: {cause}") from error
    kind = "folder" if stat.S_ISDIR(mode) else "device or a pipe"
    raise FileError(f"{name}: this is a {kind}, not a model file")


def _is_open_on(file: IO[Any], name: str) -> bool:
    """Whether `name` is where the file really is. An upload's or archive member's name is not."""
    try:
        return os.path.samestat(os.fstat(file.fileno()), Path(name).stat())
    except (AttributeError, OSError, ValueError):
        return False


def _shown(reference: str) -> str:
    """A name from a file, quoted, on one line and of bounded length."""
    printable = "".join(letter if letter.isprintable() else "?" for letter in reference[-200:])
    return f"'{printable}'"
