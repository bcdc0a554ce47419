"""Shader functions in pickles: also lambdas, closures and those of a notebook."""

import io
import linecache
import marshal
import pickle
from dataclasses import dataclass
from types import CodeType
from typing import Any

import cloudpickle


@dataclass(frozen=True)
class Portable:
    """Holds functions in a pickled state. Those that cannot be imported travel by value.

    A branch is traced from source text, so theirs goes with them.
    """

    value: Any

    def __reduce__(self) -> tuple[Any, ...]:
        pickler = _Pickler(file := io.BytesIO())
        pickler.dump(self.value)
        return _arrived, (file.getvalue(), pickler.sources)

    def __deepcopy__(self, memo: Any) -> "Portable":
        return self


class _Pickler(cloudpickle.Pickler):
    def __init__(self, file: io.BytesIO) -> None:
        super().__init__(file)
        self.sources: dict[str, list[str]] = {}

    def reducer_override(self, value: Any) -> Any:
        if isinstance(value, CodeType):
            self.sources[value.co_filename] = linecache.getlines(value.co_filename)
            # Newer cloudpickles drop the file's name, by which the source is found.
            return marshal.loads, (marshal.dumps(value),)
        return super().reducer_override(value)


def _arrived(data: bytes, sources: dict[str, list[str]]) -> Portable:
    for name, lines in sources.items():
        if lines and not linecache.getlines(name):
            linecache.cache[name] = (0, None, lines, name)
    return Portable(pickle.loads(data))
