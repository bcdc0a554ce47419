"""Traced values: Python's operators, swizzles and constructors, each adding a node to the IR."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence, Sized
from typing import Any, NoReturn, TypeAlias

import numpy as np

from facette.shader.folding import constant
from facette.shader.ir import Node
from facette.shader.tracer import Mistake, current, emit
from facette.shader.types import Type, int_, type_for, type_of_data, wider

_SWIZZLE_SETS = ("xyzw", "rgba", "stpq")
_VERBS = {
    "add": "add", "sub": "subtract", "mul": "multiply", "div": "divide", "rem": "divide",
    "lt": "compare", "le": "compare", "eq": "compare", "ne": "compare",
}  # fmt: skip
_COMPARISONS = ("lt", "le", "eq", "ne")
_BITWISE = ("and", "or", "xor", "shl", "shr")


def _binary(op: str, reflected: bool = False) -> Callable[[Value, Any], Value]:
    return (lambda a, b: binary(op, b, a)) if reflected else (lambda a, b: binary(op, a, b))


def _library(name: str, reflected: bool = False) -> Callable[[Value, Any], Value]:
    """A function of `facette.shader.functions`, which is itself written on these values."""

    def call(a: Value, b: Any) -> Value:
        from facette.shader import functions

        return getattr(functions, name)(*((b, a) if reflected else (a, b)))

    return call


class Value:
    """A number, vector or matrix that is known only when the shader runs. It is immutable."""

    __slots__ = ("node",)

    def __init__(self, node: Node) -> None:
        self.node = node

    @property
    def type(self) -> Type:
        return self.node.type

    __add__, __radd__ = _binary("add"), _binary("add", reflected=True)
    __sub__, __rsub__ = _binary("sub"), _binary("sub", reflected=True)
    __mul__, __rmul__ = _binary("mul"), _binary("mul", reflected=True)
    __and__, __rand__ = _binary("and"), _binary("and", reflected=True)
    __or__, __ror__ = _binary("or"), _binary("or", reflected=True)
    __xor__, __rxor__ = _binary("xor"), _binary("xor", reflected=True)
    __lshift__, __rlshift__ = _binary("shl"), _binary("shl", reflected=True)
    __rshift__, __rrshift__ = _binary("shr"), _binary("shr", reflected=True)
    __lt__, __gt__ = _binary("lt"), _binary("lt", reflected=True)
    __le__, __ge__ = _binary("le"), _binary("le", reflected=True)
    __eq__, __ne__ = _binary("eq"), _binary("ne")  # type: ignore[assignment]
    __truediv__, __rtruediv__ = _library("divide"), _library("divide", reflected=True)
    __floordiv__, __rfloordiv__ = _library("floor_divide"), _library("floor_divide", reflected=True)
    __mod__, __rmod__ = _library("modulo"), _library("modulo", reflected=True)
    __pow__, __rpow__ = _library("power"), _library("power", reflected=True)
    __matmul__, __rmatmul__ = _library("matmul"), _library("matmul", reflected=True)

    def __neg__(self) -> Value:
        return unary("neg", self)

    def __pos__(self) -> Value:
        return self

    def __abs__(self) -> Value:
        return unary("abs", self)

    def __invert__(self) -> Value:
        if self.type.is_float:
            raise Mistake(f"cannot invert the bits of {self.type}")
        return Value(emit("not", self.type, (self.node,)))

    def __getattr__(self, name: str) -> Value:
        if name.startswith("_"):
            raise AttributeError(name)
        return self.take(self.swizzle_indices(name))

    def __getitem__(self, key: Any) -> Value:
        """Index as NumPy does: `v[0]`, `v[:3]`, `m[row, column]`, `m[:, 3]`, `m[:3, :3]`."""
        components = self.components_at(key)
        if components is not None:
            return self.take(components.T.ravel().tolist(), *components.shape)
        first, *rest = key if isinstance(key, tuple) else (key,)
        if isinstance(first, Value):
            return pick(first, [self[row, *rest] for row in range(self.type.rows)])
        return pick(rest[0], [self[first, column] for column in range(self.type.columns)])

    def __len__(self) -> int:
        if self.type.size == 1:
            raise Mistake(f"{self.type} is a scalar; it has no components")
        return self.type.rows

    def __iter__(self) -> Iterator[Value]:
        return (self[row] for row in range(len(self)))

    @property
    def T(self) -> Value:
        from facette.shader.functions import transpose

        return transpose(self)

    def components(self) -> list[Value]:
        return [self.take([index]) for index in range(self.type.size)]

    def take(self, components: Sequence[int], rows: int | None = None, columns: int = 1) -> Value:
        """A value made of the given components; matrices count theirs column after column."""
        type = type_for(self.type.kind, rows or len(components), columns)
        if type.rows == 1:
            type = type_for(type.kind, type.columns)
        return Value(emit("swizzle", type, (self.node,), tuple(components)))

    def swizzle_indices(self, name: str) -> list[int]:
        for letters in _SWIZZLE_SETS:
            if 0 < len(name) <= 4 and not self.type.is_matrix:
                if set(name) <= set(letters[: self.type.rows]):
                    return [letters.index(letter) for letter in name]
        raise Mistake(f"{self.type} has no .{name}")

    def components_at(self, key: Any) -> np.ndarray[Any, Any] | None:
        """The components that an index selects, or None if it is known only at run time."""
        keys = key if isinstance(key, tuple) else (key,)
        if any(isinstance(each, Value) for each in keys) and len(keys) <= len(self.type.shape):
            return None
        try:
            return np.asarray(np.arange(self.type.size).reshape(self.type.shape, order="F")[key])
        except IndexError:
            raise Mistake(f"{self.type} has no index {key!r}") from None

    def replaced(self, components: Sequence[int], new: Any) -> Value:
        """A copy with some components changed."""
        new = as_value(new, self.type.kind)
        if new.type.size not in (1, len(components)) or len(set(components)) < len(components):
            raise Mistake(f"cannot assign {new.type} to these components of {self.type}")
        parts = self.components()
        for index, part in zip(components, new.components() * len(components), strict=False):
            parts[index] = part
        return self.type(*parts)

    def __bool__(self) -> bool:
        if self.node.op == "const" and self.type.size == 1:
            return bool(self.node.attr[0])
        raise Mistake(
            "cannot branch on a per-pixel value here. If Python has no source for this function, "
            "put it in a file or a notebook cell; mark a property or a callback @traced; in place "
            "of match, assert or a comprehension's filter write an if; or "
            "use where(condition, a, b)"
        )

    def __index__(self) -> int:
        if self.node.op == "const" and self.type.size == 1 and not self.type.is_float:
            return self.node.attr[0]
        self._not_a_number()

    def __float__(self) -> float:
        if self.node.op == "const" and self.type.size == 1:
            return float(self.node.attr[0])
        self._not_a_number()

    def __hash__(self) -> NoReturn:
        self._not_a_number()

    def __format__(self, specification: str) -> NoReturn:
        self._not_a_number()

    def _not_a_number(self) -> NoReturn:
        raise Mistake(
            f"Python needs a number here, but this {self.type} is known only when the shader "
            "runs; use the functions of facette.shader"
        )

    def __array_ufunc__(self, ufunc: Any, method: str, *args: Any, **options: Any) -> Any:
        from facette.shader.counterparts import of_ufunc

        return of_ufunc(ufunc, method, options)(*args)

    def __array_function__(self, function: Any, types: Any, args: Any, options: Any) -> Any:
        from facette.shader.counterparts import of_function

        return of_function(function, options)(*args)

    def __repr__(self) -> str:
        return f"<{self.type} {self.node.attr}>" if self.node.op == "const" else f"<{self.type}>"


# Names for annotations. They document; the tracer checks the real types.
Bool: TypeAlias = Value
Int: TypeAlias = Value
Float: TypeAlias = Value
Vec2: TypeAlias = Value
Vec3: TypeAlias = Value
Vec4: TypeAlias = Value
Mat3: TypeAlias = Value
Mat4: TypeAlias = Value
Index: TypeAlias = Value | int  # as `range` yields


class Undefined:
    """What a variable holds where the paths that lead to it disagree. Any use is a mistake."""

    def __init__(self, reason: str) -> None:
        self.reason = reason

    def _refuse(self, *args: Any) -> NoReturn:
        raise Mistake(self.reason)

    __getattr__ = __getitem__ = __iter__ = __call__ = __bool__ = __neg__ = __abs__ = _refuse
    __add__ = __radd__ = __sub__ = __rsub__ = __mul__ = __rmul__ = __matmul__ = _refuse
    __truediv__ = __rtruediv__ = __lt__ = __le__ = __gt__ = __ge__ = __eq__ = __ne__ = _refuse
    __pow__ = __rpow__ = __mod__ = __rmod__ = __floordiv__ = __rfloordiv__ = __rmatmul__ = _refuse
    __and__ = __or__ = __xor__ = __lshift__ = __rshift__ = __invert__ = _refuse
    __float__ = __index__ = __len__ = _refuse


def is_literal(thing: Any) -> bool:
    """Whether this is a Python number, which takes its kind from the values that it meets."""
    return isinstance(thing, int | float | np.floating | np.integer | np.bool_)


def as_value(thing: Any, beside: str = "bool") -> Value:
    """A value for a number, a small array or a sequence, in use beside values of some kind."""
    if isinstance(thing, Value):
        return thing
    if isinstance(thing, bool | np.bool_):
        return Value(Node("const", type_for("bool"), (), (bool(thing),)))
    if isinstance(thing, float | np.floating):
        type = type_for("float64" if beside in ("int64", "float64") else "float")
        return Value(constant(type, [thing]))
    if isinstance(thing, int | np.integer):
        unsigned = isinstance(thing, np.uint32) or thing >= 2**31
        type = type_for(wider(beside, "uint" if unsigned else "int"))
        if type.is_float:
            return Value(constant(type, [float(thing)]))
        if thing.__abs__() >> (8 * type.dtype.itemsize):
            raise Mistake(f"{thing} does not fit a 32-bit integer")
        return Value(constant(type, [thing]))
    if isinstance(thing, np.ndarray) and (found := type_of_data(thing.dtype, thing.shape)):
        if found.is_float and beside == "float64":
            found = found.of(beside)
        return Value(constant(found, thing.T.ravel()))
    if isinstance(thing, np.ndarray) and thing.dtype == object:  # as from np.array([x, y, 1])
        thing = thing.tolist()
    if isinstance(thing, tuple | list) and 2 <= len(thing) <= 4:
        parts = unify(*thing)
        if all(part.type.size == 1 for part in parts):
            return type_for(parts[0].type.kind, len(parts))(*parts)
    if isinstance(thing, Undefined):
        raise Mistake(thing.reason)
    found = thing.__class__.__name__
    if isinstance(thing, np.ndarray):
        found += f" of shape {thing.shape}"
    elif isinstance(thing, Sized) and not isinstance(thing, str):
        found += f" of length {len(thing)}"
    raise Mistake(f"expected a number, vector or matrix, got {found}")


def _per_component(op: str, type: Type, *args: Value) -> Value:
    """A kernel takes a vector that it has put together apart again, so that each part can be
    uniform, constant or invariant in a loop by itself."""
    if type.size > 1 and any(arg.node.op == "construct" for arg in args) and current().lanes:
        columns = zip(
            *(arg.components() * (type.size // arg.type.size) for arg in args), strict=True
        )
        scalar = type_for(type.kind)
        return type(*(Value(emit(op, scalar, tuple(a.node for a in each))) for each in columns))
    return Value(emit(op, type, tuple(arg.node for arg in args)))


def convert(value: Value, kind: str) -> Value:
    if value.type.kind == kind:
        return value
    return _per_component("convert", value.type.of(kind), value)


def bitcast(value: Any, kind: str) -> Value:
    """The same bits as another kind of the same width."""
    value = as_value(value)
    if value.type.kind == kind:
        return value
    return Value(emit("bitcast", value.type.of(kind), (value.node,)))


def unify(*things: Any, least: str = "bool") -> list[Value]:
    """The things as values of their widest kind, which is no narrower than `least`."""
    for thing in things:
        if isinstance(thing, Value):
            least = wider(least, thing.node.type.kind)
    values = [as_value(thing, least) for thing in things]
    for value in values:
        least = wider(least, value.node.type.kind)
    return [convert(value, least) for value in values]


def common_shape(values: Sequence[Value], verb: str) -> Type:
    """The type of a result per component. Scalars go with any shape."""
    result = values[0].type
    for value in values[1:]:
        type = value.type
        if result.size == 1:
            result = type
        elif type.size > 1 and type.shape != result.shape:
            if result.is_matrix or type.is_matrix:
                advice = "use @ for a matrix product"
            else:
                longer, shorter = ("first", "second")[:: 1 if result.rows > type.rows else -1]
                letters = "xyzw"[: min(result.rows, type.rows)]
                advice = f"take .{letters} of the {longer}, or extend the {shorter}"
            raise Mistake(f"cannot {verb} {result} and {type}; {advice}")
    return result


def unary(op: str, a: Any) -> Value:
    (a,) = unify(a, least="int" if op in ("neg", "abs") else "float")
    return _per_component(op, a.type, a)


def binary(op: str, a: Any, b: Any) -> Value:
    """An operation of the IR on two things. Integer `div` and `rem` truncate, as in GLSL."""
    a, b = unify(a, b, least="bool" if op in ("and", "or", "xor", "eq", "ne") else "int")
    type = common_shape((a, b), _VERBS.get(op, "combine"))
    if op in _BITWISE and type.is_float:
        raise Mistake(f"bitwise operators need integers or bools, not {type}")
    return _per_component(op, type.of("bool") if op in _COMPARISONS else type, a, b)


def where(condition: Any, a: Any, b: Any) -> Value:
    """`a` where the condition holds and `b` elsewhere, per component. Both are computed."""
    condition = convert(as_value(condition), "bool")
    a, b = unify(a, b)
    type = common_shape((a, b, condition), "choose between").of(a.type.kind)
    return Value(emit("select", type, (condition.node, a.node, b.node)))


def as_index(index: Any) -> Value:
    index = as_value(index)
    if index.type.size > 1 or index.type.is_float:
        raise Mistake(f"an index must be an integer, not {index.type}; convert it with int()")
    return int_(index)


def pick(index: Any, choices: Sequence[Any]) -> Value:
    """`choices[index]` for an index that is known only at run time. It is clamped."""
    index, values = as_index(index), unify(*choices)
    type = common_shape(values, "index between")
    if index.node.op == "const":
        return type(values[min(max(index.node.attr[0], 0), len(values) - 1)])
    return Value(emit("pick", type, (index.node, *(type(value).node for value in values))))


def construct(type: Type, things: Sequence[Any]) -> Value:
    """GLSL's constructors: convert, repeat a scalar, cut short, or join parts."""
    # A literal keeps its precision for a wider type, and is converted like any value otherwise.
    parts = [convert(as_value(thing, type.kind), type.kind) for thing in things]
    given = sum(part.type.size for part in parts)
    if len(parts) == 1:
        (part,) = parts
        if part.type is type:
            return part
        if type.is_matrix and (given == 1 or part.type.is_matrix):
            return type(*_matrix_components(type, part))
        if given == 1:
            return part.take([0] * type.size)
        if given >= type.size:
            return part.take(range(type.size), type.rows, type.columns)
    if given != type.size:
        found = ", ".join(str(part.type) for part in parts) or "nothing"
        raise Mistake(f"{type} needs {type.size} components, but got {given} ({found})")
    return Value(emit("construct", type, tuple(part.node for part in parts)))


def _matrix_components(type: Type, source: Value) -> Iterator[Any]:
    """A scalar on the diagonal, or another matrix laid over the identity."""
    for column in range(type.columns):
        for row in range(type.rows):
            if not source.type.is_matrix:
                yield source if row == column else 0
            elif row < source.type.rows and column < source.type.columns:
                yield source[row, column]
            else:
                yield int(row == column)


def truncate(value: Value) -> Value:
    """Floats that are known to fit as `int`, without the clamping of a conversion."""
    if value.node.op == "const":
        return convert(value, "int")
    return Value(emit("truncate", value.type.of("int"), (value.node,)))
