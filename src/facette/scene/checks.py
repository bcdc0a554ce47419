"""Turning what users pass into checked, read-only values.

A check takes a value and the name to blame, and returns the value in its stored form.
"""

import math
from collections.abc import Callable, Iterable
from numbers import Real
from typing import Any, Generic, TypeVar

import numpy as np
from numpy.typing import DTypeLike

from facette.errors import Error

T = TypeVar("T")
Check = Callable[[Any, str], T]


def frozen(array: np.ndarray) -> np.ndarray:
    """Give up writing to an array, so that scene objects can keep it without a copy."""
    link: Any = array
    while isinstance(link, np.ndarray):
        link.setflags(write=False)
        link = link.base
    return array


def private(array: np.ndarray, dtype: DTypeLike) -> np.ndarray:
    """A contiguous array that nobody can write to: this one if it is that already."""
    link: Any = array
    while isinstance(link, np.ndarray) and not link.flags.writeable:
        link = link.base
    immutable = link is None or isinstance(link, bytes)
    with np.errstate(over="ignore", invalid="ignore"):
        copy = None if immutable and array.flags.aligned else True
        return frozen(np.array(array, dtype, order="C", copy=copy))


def numbers(
    value: Any, name: str, *shapes: tuple[int | None, ...], integers: bool = False
) -> np.ndarray:
    """`value` as an array of one of the shapes, if any are given. None matches any length."""
    try:
        array = np.asarray(value)
    except (ValueError, TypeError):
        raise Error(f"{name} must be an array of numbers with rows of equal length") from None
    if array.size and array.dtype.kind not in ("iu" if integers else "iuf"):
        found = array.dtype if array.ndim else repr(value)
        raise Error(f"{name} must hold {'integers' if integers else 'numbers'}, not {found}")
    for shape in shapes:
        if array.shape == (0,) and shape[:1] == (None,):
            return array.reshape([0] + [length or 1 for length in shape[1:]])
        if len(shape) == array.ndim and all(
            wanted in (None, found) for wanted, found in zip(shape, array.shape, strict=True)
        ):
            return array
    if shapes:
        allowed = " or ".join(str(shape).replace("None", "n") for shape in shapes)
        raise Error(f"{name} must have shape {allowed}, not {array.shape}")
    return array


def finite(value: Any, name: str, *shapes: tuple[int | None, ...]) -> np.ndarray:
    """A private float64 array with no NaN or infinity."""
    array = private(numbers(value, name, *shapes), np.float64)
    if not np.isfinite(array).all():
        raise Error(f"{name} must not hold NaN or infinity")
    return array


def point(value: Any, name: str) -> np.ndarray:
    return finite(value, name, (3,))


def series(value: Any, name: str) -> np.ndarray:
    return finite(value, name, (None,))


def direction(value: Any, name: str) -> np.ndarray:
    """A unit vector, from three numbers or the name of an axis such as "z" or "-y"."""
    if isinstance(value, str):
        axis = one_of("x", "y", "z", "-x", "-y", "-z")(value.lower().removeprefix("+"), name)
        return frozen(np.eye(3)["xyz".index(axis[-1])] * (-1 if axis[0] == "-" else 1) + 0.0)
    vector = point(value, name)
    if not vector.any():
        raise Error(f"{name} must not be the zero vector")
    return frozen(vector / math.hypot(*vector))


def affine(value: Any, name: str, shape: tuple[int | None, ...] = (4, 4)) -> np.ndarray:
    matrix = finite(value, name, shape)
    if (np.abs(matrix[..., 3, :] - (0, 0, 0, 1)) > 1e-5).any():
        raise Error(
            f"{name} must have (0, 0, 0, 1) as its last row; "
            "transpose a matrix whose translation is there"
        )
    return matrix


def image_size(value: Any, name: str) -> tuple[int, int]:
    width, height = numbers(value, name, (2,), integers=True).tolist()
    if width < 1 or height < 1:
        raise Error(f"{name} must be a positive (width, height), not {(width, height)}")
    return width, height


def number(low: float = -math.inf, high: float = math.inf, *, strict: bool = False) -> Check[float]:
    """A finite number in a range, whose ends are left out if it is strict."""

    def check(value: Any, name: str) -> float:
        if not isinstance(value, Real) or not math.isfinite(value):
            raise Error(f"{name} must be a finite number, not {value!r}")
        if not low <= float(value) <= high or (strict and value in (low, high)):
            limits = f"{'above' if strict else 'at least'} {low:g}"
            if high < math.inf:
                limits += f" and {'below' if strict else 'at most'} {high:g}"
            raise Error(f"{name} must be {limits}, not {float(value):g}")
        return float(value)

    return check


def whole_number(low: int) -> Check[int]:
    def check(value: Any, name: str) -> int:
        if not isinstance(value, int | np.integer) or value < low:
            raise Error(f"{name} must be an integer of at least {low}, not {value!r}")
        return int(value)

    return check


def one_of(*choices: Any) -> Check[Any]:
    def check(value: Any, name: str) -> Any:
        if not isinstance(value, str | None) or value not in choices:
            raise Error(f"{name} must be one of {', '.join(map(repr, choices))}, not {value!r}")
        return value

    return check


def instance_of(kind: type[T]) -> Check[T]:
    def check(value: Any, name: str) -> T:
        if not isinstance(value, kind):
            raise Error(f"{name} must be of type {kind.__name__}, not {type(value).__name__}")
        return value

    return check


def tuple_of(kind: type[T]) -> Check[tuple[T, ...]]:
    def check(value: Any, name: str) -> tuple[T, ...]:
        if not isinstance(value, list | tuple) or not all(isinstance(one, kind) for one in value):
            raise Error(f"{name} must be a list of {kind.__name__}")
        return tuple(value)

    return check


def optional(check: Check[T]) -> Check[T | None]:
    return lambda value, name: None if value is None else check(value, name)


real = number()
fraction = number(0, 1)
non_negative = number(0)
positive = number(0, strict=True)


class Editable:
    """An object whose `Field`s are checked whenever they are assigned."""

    version = 0
    """Goes up with each assignment, so that what was made from the object can be seen as stale."""

    def _assign(self, name: str, value: Any) -> None:
        self.__dict__[name] = self._checked(name, value)
        self.version += 1

    def _checked(self, name: str, value: Any) -> Any:
        for cls in type(self).__mro__:
            if isinstance(field := vars(cls).get(name), Field):
                return field.check(value, name)
        raise Error(f"{type(self).__name__} has no setting called {name!r}")

    def __setstate__(self, state: dict[str, Any]) -> None:
        """Arrays come out of a pickle or a deep copy writable."""
        self.__dict__.update(state)
        for value in state.values():
            for part in value if isinstance(value, tuple) else [value]:
                if isinstance(part, np.ndarray):
                    frozen(part)


def count_edits(things: Iterable[Editable]) -> int:
    """A number that grows whenever any of the things is changed."""
    return sum([thing.version for thing in things])


class Field(Generic[T]):
    """An attribute of an `Editable`. In a dataclass, one with no default must be given."""

    def __init__(self, check: Check[T], default: Any = ...) -> None:
        self.check, self.default = check, default

    def __set_name__(self, owner: type, name: str) -> None:
        self.name = name

    def __get__(self, holder: Editable | None, owner: type) -> T:
        value = self.default if holder is None else holder.__dict__.get(self.name, self.default)
        if value is ...:
            raise AttributeError(self.name)
        return value

    def __set__(self, holder: Editable, value: Any) -> None:
        holder._assign(self.name, value)
