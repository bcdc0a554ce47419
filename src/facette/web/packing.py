"""Steps and their arrays as one compressed string, which `assets/unpack.js` reads.

    deflate( length of the JSON, 4 bytes | JSON | the bytes of each array or JPEG in turn )

The JSON is a list of things. Each is stored once, and a later one refers to it as {"@": its index}.
So the poses of an animation cost only what differs between them.
"""

import base64
import dataclasses
import hashlib
import json
import math
import zlib
from collections.abc import Callable, Hashable
from typing import Any

import numpy as np

from facette.errors import Error
from facette.raster.replay.steps import Image, Path, Place
from facette.vector.html.document import MAX_BYTES
from facette.web.photos import as_jpeg, in_half_floats, may_be_photo

MAX_UNPACKED_BYTES = 1_000_000_000

_SAMPLED_ROWS = 16  # One in so many tells how well a texture deflates.
_IN_PIXELS = (("pen", "width"), ("pen", "dashes"))  # They grow on a screen of finer pixels.
_spelled = json.JSONEncoder(separators=(",", ":"), allow_nan=False).encode


class Pack:
    """
    Args:
        live: for the path of a uniform, the name by which the script supplies it, or else None.
        exact_textures: whether to keep photos from becoming JPEG, and panoramas half floats.
    """

    def __init__(self, live: Callable[[Path], str | None], exact_textures: bool = True) -> None:
        self._live, self._exact_textures = live, exact_textures
        self._things: list[str] = []
        self._arrays: list[bytes] = []
        self._size = 0
        self._by_content: dict[Hashable, dict[str, int]] = {}
        self._by_id: dict[int, tuple[Any, Any]] = {}  # It holds each value, so that ids last.
        self.live_names: set[str | None] = set()

    def add(self, value: Any) -> Any:
        """Plain data that stands for the value. A record becomes a thing, its class the `kind`."""
        if isinstance(value, str | int | None):
            return value
        if isinstance(value, float):
            return value if math.isfinite(value) else json.dumps(value)
        if isinstance(value, dict):
            return {key: self.add(each) for key, each in value.items()}
        if id(value) not in self._by_id:
            self._by_id[id(value)] = value, self._stored(value)
        return self._by_id[id(value)][1]

    def text(self, root: dict[str, Any]) -> str:
        """Everything so far, with plain data as the last thing."""
        header = f"[{','.join([*self._things, _spelled(root)])}]".encode()
        squeezer = zlib.compressobj(level=6 if self._size < 20_000_000 else 1)
        parts = [len(header).to_bytes(4, "little"), header, *self._arrays]
        packed = b"".join([*map(squeezer.compress, parts), squeezer.flush()])
        if len(packed) * 4 / 3 > MAX_BYTES:
            raise Error(f"the page would pass the limit of {MAX_BYTES // 10**6} MB")
        return base64.b64encode(packed).decode()

    def _stored(self, value: Any) -> Any:
        if isinstance(value, Image) and not self._exact_textures:
            value = in_half_floats(value)
        if isinstance(value, bytes):
            return self._array(np.frombuffer(value, np.uint32))
        if isinstance(value, np.ndarray):
            return self._array(value)
        fields = self._fields(value)
        thing = [*map(self.add, value)] if fields is None else self.add(fields)
        spelled = _spelled(thing)
        return self._by_content.get(spelled) or self._new(spelled, spelled)

    def _fields(self, value: Any) -> dict[str, Any] | None:
        if dataclasses.is_dataclass(value):
            fields = dict(vars(value))
        elif hasattr(value, "_asdict"):
            fields = value._asdict()
        else:
            return None
        if isinstance(value, Place):
            path = fields.pop("path")
            fields |= {"live": self._live(path), "in_pixels": path in _IN_PIXELS}
            self.live_names.add(fields["live"])
        elif isinstance(value, Image):
            fields["level_count"] = len(value.levels)
            fields["levels"] = (
                self._photo(value) or value.levels[: 1 if value.can_generate else None]
            )
        return {"kind": type(value).__name__, **fields}

    def _photo(self, image: Image) -> list[dict[str, Any]] | None:
        if self._exact_textures or not may_be_photo(image):
            return None
        some_rows = np.ascontiguousarray(image.levels[0][:, ::_SAMPLED_ROWS])
        jpeg = as_jpeg(image, _SAMPLED_ROWS * len(zlib.compress(_planes(some_rows), 1)))
        if jpeg is None:
            return None
        if jpeg not in self._by_content:
            self._grow(image.levels[0].nbytes)
            self._arrays.append(jpeg)
            self._new(
                jpeg, _spelled({"kind": "jpeg", "shape": image.levels[0].shape, "bytes": len(jpeg)})
            )
        return [self._by_content[jpeg]]

    def _array(self, array: np.ndarray) -> dict[str, int]:
        array = np.ascontiguousarray(array)
        key = array.dtype.name, array.shape, hashlib.sha256(array.data).digest()
        if key not in self._by_content:
            self._grow(array.nbytes)
            self._arrays.append(_planes(array))
            self._new(key, _spelled({"kind": "array", "dtype": key[0], "shape": array.shape}))
        return self._by_content[key]

    def _new(self, key: Hashable, spelled: str) -> dict[str, int]:
        self._grow(len(spelled))
        self._things.append(spelled)
        return self._by_content.setdefault(key, {"@": len(self._things) - 1})

    def _grow(self, size: int) -> None:
        self._size += size
        if self._size > MAX_UNPACKED_BYTES:
            raise Error(
                f"a page can hold {MAX_UNPACKED_BYTES // 10**6:,} MB of meshes, textures and poses "
                "before compression, and this scene has more"
            )


def _planes(array: np.ndarray) -> bytes:
    """Bytes that deflate well: steps from row to row, sorted by significance and then by column.

    A step's sign goes to its lowest bit, so that small ones either way have high bytes of zero.
    """
    columns = array.shape[-1] if array.ndim > 1 else 1
    words = array.view(f"i{array.itemsize}").reshape(-1, columns).T
    steps = np.diff(words, prepend=words.dtype.type(0))
    folded = np.ascontiguousarray(steps << 1 ^ steps >> (8 * array.itemsize - 1))
    return folded.view(np.uint8).reshape(-1, array.itemsize).T.tobytes()
