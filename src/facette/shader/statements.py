"""What rewritten Python calls in place of its own statements; see `facette.shader.rewrite`."""

from __future__ import annotations

import inspect
import marshal
import operator
import sys
from collections.abc import Callable, Iterable, Sequence, Sized
from functools import partial, reduce, wraps
from types import BuiltinMethodType, CellType, CodeType, FunctionType, MethodType, SimpleNamespace
from typing import Any, NamedTuple, NoReturn, TypeVar, cast
from weakref import WeakKeyDictionary

import numpy as np

from facette.shader import flow
from facette.shader.cache import cached
from facette.shader.counterparts import COUNTERPARTS
from facette.shader.flow import Attempt, Exit, fitted, truth
from facette.shader.rewrite import RUNTIME, rewritten
from facette.shader.state import State, cell_value, children, is_numeric, rebuilt
from facette.shader.tracer import PACKAGE, Mistake, TooLarge, current, is_authored, is_tracing
from facette.shader.types import bool_, int_
from facette.shader.values import Undefined, Value, as_index, as_value, pick, unify, where

# Loops over a known range are unrolled while they make no more copies of their body than this.
_MAX_UNROLLED = 8
_MAX_PYTHON_ITERATIONS = 100_000

Suite = Any  # a nested function, whose closure holds the variables that it uses
F = TypeVar("F", bound=Callable[..., Any])

_rewritten: WeakKeyDictionary[CodeType, tuple[str, CodeType | None]] = WeakKeyDictionary()
_plain: set[Callable[..., Any]] = set()
_runtime = CellType(sys.modules[__name__])


def traceable(function: Any) -> Any:
    """The function in a form whose control flow works on traced values."""
    if _keeps_state(function) and any(each.node.op == "loop" for each in current().exits):
        raise Mistake(
            f"{function.__name__}() would give every iteration of this loop the same value; "
            "make a list before the loop, and index it"
        )
    if isinstance(function, MethodType):
        return MethodType(traceable(function.__func__), function.__self__)
    if isinstance(function, partial):
        return partial(traceable(function.func), *function.args, **function.keywords)
    if not isinstance(function, FunctionType):
        if function is range:
            return _range
        if counterpart := COUNTERPARTS.get(id(function)):
            return counterpart
        call = getattr(type(function), "__call__", None)  # noqa: B004
        return MethodType(traceable(call), function) if isinstance(call, FunctionType) else function
    if function in _plain:
        return function

    code = function.__code__
    # Equal code objects can come from different files, which errors must tell apart.
    filename, new = _rewritten.get(code, (None, None))
    if filename != code.co_filename:
        _rewritten[code] = _, new = code.co_filename, _traceable_code(function)
    if new is None:
        return function
    cells = {RUNTIME: _runtime, **_cells(function)}
    closure = tuple(cells[name] for name in new.co_freevars)
    result = FunctionType(new, function.__globals__, None, function.__defaults__, closure)
    result.__kwdefaults__ = function.__kwdefaults__
    return result


def _keeps_state(function: Any) -> bool:
    """Whether this is `next` or a source of random numbers, which a loop would call only once."""
    if not isinstance(function, MethodType | BuiltinMethodType):
        return False
    module = type(function.__self__).__module__
    return function is next or module == "random" or module.startswith("numpy.random")


def _traceable_code(function: FunctionType) -> CodeType | None:
    code = function.__code__
    is_plain = not code.co_flags & (inspect.CO_GENERATOR | inspect.CO_COROUTINE)
    if not is_plain or RUNTIME in code.co_freevars:
        return None
    if not is_authored(code.co_filename):
        return None
    if not code.co_filename.startswith(PACKAGE) or not is_tracing() or current().lanes:
        return rewritten(code, function.__globals__)
    # The built-in materials are traced by every process, also when their kernels are cached.
    description = (
        f"{sys.version} {code.co_filename} {code.co_qualname} {[*code.co_positions()][:9]}"
    )
    return marshal.loads(
        cached(description, lambda: marshal.dumps(rewritten(code, function.__globals__)))
    )


def traced(function: F) -> F:
    """Make a function traceable for callers that are not rewritten themselves.

    Plain calls need no such mark. Properties, operators and callbacks from libraries do.
    """

    @wraps(function)
    def call(*args: Any, **keywords: Any) -> Any:
        return (traceable(function) if is_tracing() else function)(*args, **keywords)

    return cast(F, call)


def plain(function: F) -> F:
    """Keep a function that never branches on a traced value, and all it calls, as it is written.

    It then runs at Python's speed, and takes a tenth of the stack where it recurses.
    """
    _plain.add(function)
    return function


def _cells(function: Suite) -> dict[str, CellType]:
    return dict(zip(function.__code__.co_freevars, function.__closure__ or (), strict=True))


def _state(assigned: Sequence[str], *suites: Suite) -> State:
    cells = {name: cell for suite in suites for name, cell in _cells(suite).items()}
    changed = {id(cells[name]): cells[name] for name in assigned if name in cells}
    reachable = [cell_value(cell) for cell in cells.values()]
    # A nested helper can assign the variables around it as well, and reach their containers.
    seen = set()
    for thing in reachable:
        if isinstance(thing, FunctionType) and thing not in seen:
            seen.add(thing)
            for name, cell in _cells(thing).items():
                reachable.append(cell_value(cell))
                if name in _nonlocals(thing.__code__):
                    changed[id(cell)] = cell
    return State(changed.values(), reachable)


def _nonlocals(code: CodeType) -> tuple[str, ...]:
    """The outer variables that a rewritten function assigns, as `function` is told them."""
    tuples = [each for each in code.co_consts if isinstance(each, tuple)]
    return tuples[-1] if tuples and RUNTIME in code.co_freevars else ()


def function(body: Suite, assigned: Sequence[str], name: str) -> Any:
    result = Exit(f"function {name}", _state(assigned, body)).run(body)
    if isinstance(result, Undefined):
        raise Mistake(f"the result of {name}() is unusable: {result.reason}")
    return result


def jump(kind: str, result: Any = False) -> NoReturn:
    """To the end of the innermost "function", "loop" or "iteration"."""
    if isinstance(result, Undefined):
        raise Mistake(result.reason)
    exits = [each for each in current().exits if each.node.attr.startswith(kind)]
    target: Exit = exits[-1]
    target.jump(result)


def assigning_global(name: str) -> None:
    if _is_conditional():
        raise Mistake(f"cannot assign the global '{name}' under a per-pixel condition")


def _is_conditional() -> bool:
    """Whether the code being traced runs other than exactly once."""
    return current().block is not current().body


def if_(condition: Any, then: Suite, otherwise: Suite, assigned: Sequence[str]) -> None:
    condition = truth(condition)
    state = None if isinstance(condition, bool) else _state(assigned, then, otherwise)
    flow.branch(condition, then, otherwise, state)


def choice(condition: Any, then: Suite, otherwise: Suite) -> Any:
    return flow.branch(condition, then, otherwise, _state((), then, otherwise))


def and_(first: Any, rest: Suite) -> Any:
    return choice(first, rest, lambda: first)


def or_(first: Any, rest: Suite) -> Any:
    return choice(first, lambda: first, rest)


def not_(condition: Any) -> Any:
    condition = truth(condition)
    return not condition if isinstance(condition, bool) else ~condition


def _contains(item: Any, collection: Any) -> Any:
    if not isinstance(item, Value):
        return item in collection
    return reduce(operator.or_, [item == each for each in collection], False)


def _is(left: Any, right: Any) -> Any:
    """Python would compare the stand-ins, and give all pixels one answer."""
    for one, other in ((left, right), (right, left)):
        if isinstance(one, Undefined):
            raise Mistake(one.reason)
        if isinstance(one, Value) and one.type is bool_ and isinstance(other, bool):
            return one == other
    return left is right


_OPERATORS: dict[str, Callable[[Any, Any], Any]] = {
    "Lt": operator.lt, "LtE": operator.le, "Gt": operator.gt, "GtE": operator.ge,
    "Eq": operator.eq, "NotEq": operator.ne, "Is": _is, "IsNot": lambda a, b: not_(_is(a, b)),
    "In": _contains, "NotIn": lambda item, collection: not_(_contains(item, collection)),
    "Add": operator.add, "Sub": operator.sub, "Mult": operator.mul, "Div": operator.truediv,
    "FloorDiv": operator.floordiv, "Mod": operator.mod, "Pow": operator.pow,
    "MatMult": operator.matmul, "LShift": operator.lshift, "RShift": operator.rshift,
    "BitAnd": operator.and_, "BitOr": operator.or_, "BitXor": operator.xor,
}  # fmt: skip


def compare(left: Any, link: tuple[str, Suite], *links: tuple[str, Suite]) -> Any:
    right = link[1]()
    result = _OPERATORS[link[0]](left, right)
    return and_(result, lambda: compare(right, *links)) if links else result


def updated(old: Any, operation: str, operand: Any) -> Any:
    if isinstance(old, list) and operation == "Add":
        return operator.iadd(old, operand)
    return _OPERATORS[operation](old, operand)


class _Range(NamedTuple):
    start: Any
    stop: Any
    step: Any


def _range(*args: Any) -> range | _Range:
    if not any(isinstance(each, Value) and each.node.op != "const" for each in args):
        return range(*args)
    for each in args:
        as_index(each)
    start, stop, step = (0, *args, 1) if len(args) == 1 else (*args, 1)[:3]
    return _Range(unify(start, stop, step, least="int")[0], stop, step)


def _iteration(state: State, body: Suite, *item: Any) -> None:
    Exit("iteration", state).run(lambda: body(*item))


def _finish(completed: Any, orelse: Suite, assigned: Sequence[str]) -> None:
    """Run a loop's `else` where no `break` has ended it."""
    if_(completed, orelse, lambda: None, assigned)


def while_(test: Suite, body: Suite, orelse: Suite, assigned: Sequence[str]) -> None:
    state = _state(assigned, test, body)

    def iterate(end: Exit) -> None:
        flow.branch(test(), lambda: None, lambda: end.jump(True))
        _iteration(state, body)

    def unroll() -> bool:
        for _ in range(_MAX_PYTHON_ITERATIONS):
            if not isinstance(condition := truth(test()), bool):
                break
            if not condition:
                return True
            _iteration(state, body)
        raise Mistake("this loop cannot be unrolled")

    _finish(_loop_or_unroll(iterate, state, unroll), orelse, assigned)


def for_(items: Iterable[Any], body: Suite, orelse: Suite, assigned: Sequence[str]) -> None:
    tracer, state = current(), _state(assigned, body)

    def unroll() -> bool:
        outer = tracer.unrolled
        tracer.unrolled *= len(items) if isinstance(items, range) else 1
        try:
            for item in items:
                _iteration(state, body, item)
        finally:
            tracer.unrolled = outer
        return True

    is_long = isinstance(items, range) and len(items) > max(1, _MAX_UNROLLED // tracer.unrolled)
    if not (is_long or isinstance(items, _Range)):
        _finish(Exit("loop", state).run(unroll), orelse, assigned)
        return

    start, stop, step = items.start, items.stop, items.step  # type: ignore[attr-defined]
    counter = CellType(start)
    counted = State([counter, *state.cells], state.containers.values())

    def leave_at_the_end(end: Exit) -> None:
        index = counter.cell_contents
        done = where(step > 0, index >= stop, index <= stop)
        flow.branch(done, lambda: end.jump(True))

    def iterate(end: Exit) -> None:
        # A known range is not empty. Its test comes last, so that all which the body assigns has
        # a value after the loop.
        if not is_long:
            leave_at_the_end(end)
        index = counter.cell_contents
        _iteration(state, body, index)
        counter.cell_contents = index + step
        if is_long:
            leave_at_the_end(end)

    _finish(_loop_or_unroll(iterate, counted, unroll if is_long else None), orelse, assigned)


def _loop_or_unroll(
    iterate: Callable[[Exit], None], state: State, unroll: Callable[[], bool] | None
) -> Any:
    """Trace a real loop. If its body needs Python's own numbers or lists, unroll it instead."""
    attempt, before = Attempt(), state.capture()
    try:
        return flow.loop(iterate, state)
    except (Mistake, TypeError) as error:
        if unroll is None or isinstance(error, TooLarge):
            raise
        attempt.discard()
        state.restore(before)
        try:
            return Exit("loop", state).run(unroll)
        except Mistake:
            raise error from None


KEY = np.s_  # `KEY[a:b, c]` is the key itself


def item(collection: Any, key: Any) -> Any:
    """`collection[key]`, also for a list or an array with a per-pixel index."""
    key = _from_the_start(key, collection)
    if isinstance(collection, list | tuple | np.ndarray):
        if isinstance(key, Value):
            return _picked(key, list(collection))
        if isinstance(key, tuple) and any(isinstance(each, Value) for each in key):
            return reduce(item, key, collection)
    return collection[key]


def _from_the_start(key: Any, collection: Any) -> Any:
    """A negative index counts from the end, whether its loop is unrolled or not."""
    if isinstance(key, tuple) and isinstance(collection, Value) and collection.type.is_matrix:
        return tuple(map(_from_the_start, key, [*map(range, collection.type.shape), None]))
    is_signed = isinstance(key, Value) and key.type is int_ and not current().lanes
    if not is_signed or not isinstance(collection, Sized):
        return key
    return where(key < 0, key + len(collection), key)


def _picked(index: Value, choices: list[Any]) -> Any:
    if isinstance(choices[0], np.ndarray) and max(choices[0].shape) > 4:
        return [_picked(index, list(column)) for column in zip(*choices, strict=True)]
    if (parts := children(choices[0])) is None:
        return pick(index, choices)
    others = [children(choice) or {} for choice in choices]
    return rebuilt(choices[0], {key: _picked(index, [o[key] for o in others]) for key in parts})


def stored(target: Any, path: Sequence[tuple[bool, Any]], new: Any) -> Any:
    """The target after assigning to a part of it: a changed copy of a value, or else itself."""
    (is_attribute, key), *rest = path
    if isinstance(target, np.ndarray) and (is_numeric(target) or _is_conditional()):
        target = as_value(target)
    key = _from_the_start(key, target)
    if rest:
        old = getattr(target, key) if is_attribute else item(target, key)
        new = stored(old, rest, new)
        if new is old and not (isinstance(key, Value) and isinstance(target, list)):
            return target

    if isinstance(target, Value):
        return _with_part(target, is_attribute, key, new)
    if is_attribute:
        if _is_conditional() and not _follows_paths(target, key):
            raise Mistake(
                f"cannot assign .{key} under a per-pixel condition or in a per-pixel loop; "
                f"make {type(target).__name__} a dataclass with that field"
            )
        setattr(target, key, new)
    elif isinstance(target, list) and isinstance(key, Value):
        for index, old in enumerate(target):
            target[index] = flow.branch(key == index, lambda: new, lambda old=old: old)  # type: ignore[misc]
    else:
        target[key] = new
    return target


def _follows_paths(target: Any, attribute: str) -> bool:
    """Whether an attribute can differ from path to path, as those of records in memory do."""
    is_ours = any(each.__module__.startswith("facette.") for each in type(target).__mro__)
    return is_ours or isinstance(target, SimpleNamespace) or attribute in (children(target) or ())


def _with_part(value: Value, is_attribute: bool, key: Any, new: Any) -> Value:
    if is_attribute:
        return value.replaced(value.swizzle_indices(key), new)
    if (components := value.components_at(key)) is not None:
        return value.replaced(components.T.ravel().tolist(), new)
    keys = list(key) if isinstance(key, tuple) else [key]
    axis = next(axis for axis, each in enumerate(keys) if isinstance(each, Value))
    index, result = as_index(keys[axis]), value
    for position in range(value.type.shape[axis]):
        keys[axis] = position
        changed = _with_part(value, False, tuple(keys), new)
        result = where(index == position, fitted(changed, value.type), result)
    return result


def store_in_place(target: Any, path: Sequence[tuple[bool, Any]], new: Any) -> None:
    if children(target) is not None:
        for name, thing in sys._getframe(1).f_globals.items():
            if thing is target:
                assigning_global(name)
    if stored(target, path, new) is not target:
        raise Mistake("only a local variable can be changed in part; copy this one into one first")
