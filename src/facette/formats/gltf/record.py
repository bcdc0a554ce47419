"""JSON objects whose members are read by type, so that a wrong one is reported by its path."""

import math
from collections.abc import Mapping
from typing import Any, TypeVar

import numpy as np

from facette.errors import FileError
from facette.formats.source import Source

T = TypeVar("T")

_REQUIRED: Any = object()
_LARGEST_INTEGER = 2**53


class Record:
    """One object of the document. There is one Record for each, so they can be keys.

    A null member counts as absent, as exporters write it for that.
    """

    def __init__(
        self, source: Source, members: dict[str, Any], path: str = "", root: "Record | None" = None
    ) -> None:
        self.source = source
        self.path = path
        self.root = self if root is None else root
        self._members = members
        self._records: dict[str, Record] = {}
        self._lists: dict[str, list[Record]] = {}

    def __contains__(self, key: str) -> bool:
        return self._members.get(key) is not None

    def __len__(self) -> int:
        return len(self._members)

    def keys(self) -> list[str]:
        return [key for key in self._members if key in self]

    @property
    def name(self) -> str:
        name = self._members.get("name")
        return name if isinstance(name, str) else ""

    def fingerprint(self, *keys: str) -> str:
        """A text that is equal for records in which these members are equal."""
        try:
            return repr([self._members.get(key) for key in keys])
        except RecursionError:
            raise self.error("is nested too deeply") from None

    def error(self, cause: str) -> FileError:
        return self.source.error(f"{self.path or 'the document'} {cause}")

    def integer(self, key: str, default: int = _REQUIRED) -> int:
        """A count, an offset or an index."""
        value = self._get(key, default)
        if not _is_count(value):
            raise self._wrong(key, "a whole number that is not negative")
        return int(value)

    def number(self, key: str, default: float = _REQUIRED) -> float:
        value = self._get(key, default)
        if not _is_number(value):
            raise self._wrong(key, "a finite number")
        return float(value)

    def fraction(self, key: str, default: float) -> float:
        """A number, clamped to 0-1."""
        return min(max(self.number(key, default), 0.0), 1.0)

    def numbers(self, key: str, default: tuple[float, ...]) -> np.ndarray:
        return np.array(self.floats(key, default), np.float64)

    def floats(self, key: str, default: tuple[float, ...]) -> tuple[float, ...]:
        """A list as long as `default`, or of any length if that is empty."""
        values = self._get(key, default)
        fits = isinstance(values, list | tuple) and len(default) in (0, len(values))
        if not fits or not all(map(_is_number, values)):
            raise self._wrong(key, f"a list of {len(default) or 'some'} finite numbers")
        return tuple(map(float, values))

    def text(self, key: str, default: str = _REQUIRED) -> str:
        return self._typed(key, default, str, "a string")

    def texts(self, key: str) -> list[str]:
        values = self._typed(key, [], list, "a list of strings")
        if not all(isinstance(value, str) for value in values):
            raise self._wrong(key, "a list of strings")
        return values

    def flag(self, key: str, default: bool = False) -> bool:
        value = self._get(key, default)
        if value not in (True, False):
            raise self._wrong(key, "true or false")
        return bool(value)

    def choice(self, key: str, meanings: Mapping[Any, T], default: int | str = _REQUIRED) -> T:
        """What the member's value means, where only a few values are allowed."""
        value = self._get(key, default)
        if not isinstance(value, int | float | str) or value not in meanings:
            raise self._wrong(key, f"one of {', '.join(map(str, meanings))}")
        return meanings[value]

    def record(self, key: str) -> "Record":
        """A nested object, which is empty (and false) if absent."""
        if key not in self._records:
            members = self._typed(key, {}, dict, "an object")
            self._records[key] = Record(self.source, members, self._path_of(key), self.root)
        return self._records[key]

    def length(self, key: str) -> int:
        """That of `records(key)`, before they are made."""
        return len(self._typed(key, [], list, "a list of objects"))

    def records(self, key: str) -> "list[Record]":
        if key not in self._lists:
            items = self._typed(key, [], list, "a list of objects")
            if not all(isinstance(item, dict) for item in items):
                raise self._wrong(key, "a list of objects")
            self._lists[key] = [
                Record(self.source, item, f"{self._path_of(key)}[{index}]", self.root)
                for index, item in enumerate(items)
            ]
        return self._lists[key]

    def extension(self, name: str) -> "Record":
        return self.record("extensions").record(name)

    def has_extension(self, name: str) -> bool:
        return "extensions" in self and name in self.record("extensions")

    def follow(self, key: str, table: str, owner: "Record | None" = None) -> "Record":
        """The entry that a member indexes in one of the document's lists, or of `owner`'s."""
        return self._entry(key, self.integer(key), table, self.root if owner is None else owner)

    def follow_all(self, key: str, table: str) -> "list[Record]":
        indices = self._typed(key, [], list, "a list of indices")
        if not all(map(_is_count, indices)):
            raise self._wrong(key, "a list of indices")
        return [self._entry(key, int(index), table, self.root) for index in indices]

    def _entry(self, key: str, index: int, table: str, owner: "Record") -> "Record":
        entries = owner.records(table)
        if index >= len(entries):
            raise self.source.error(
                f"{self._path_of(key)} refers to {table}[{index}], "
                f"but there are only {len(entries)}"
            )
        return entries[index]

    def _get(self, key: str, default: Any) -> Any:
        value = self._members.get(key)
        if value is not None:
            return value
        if default is _REQUIRED:
            raise self.error(f"has no {key}")
        return default

    def _typed(self, key: str, default: Any, kind: type[T], wanted: str) -> T:
        value = self._get(key, default)
        if not isinstance(value, kind):
            raise self._wrong(key, wanted)
        return value

    def _path_of(self, key: str) -> str:
        return f"{self.path}.{key}" if self.path else key

    def _wrong(self, key: str, wanted: str) -> FileError:
        import reprlib

        found = reprlib.repr(self._members.get(key))
        return self.source.error(f"{self._path_of(key)} must be {wanted}, not {found}")


def _is_number(value: Any) -> bool:
    if type(value) is int:
        return value.bit_length() < 1000
    return type(value) is float and math.isfinite(value)


def _is_count(value: Any) -> bool:
    return _is_number(value) and 0 <= value <= _LARGEST_INTEGER and value == int(value)
