"""A summary of all that tracing a Python function can depend on, for a fraction of the time.

It errs on the safe side: a function that reaches anything unfamiliar has none.
"""

import builtins
import dis
import math
from collections import defaultdict
from collections.abc import Hashable
from functools import lru_cache, partial
from types import CodeType, FunctionType, ModuleType, SimpleNamespace
from typing import Any

import numpy as np

from facette.shader.state import cell_value, children
from facette.shader.types import Type
from facette.shader.values import Value

_MAX_PARTS = 5000
_MAX_ARRAY_BYTES = 1 << 16
_LANGUAGE = "facette.shader"

_PURE_BUILT_INS = """abs all any bool dict divmod enumerate float int len list map max min pow range
    reversed round sorted sum tuple zip"""
_PURE_NUMPY = "arange array asarray cross dot eye float32 full identity linspace ones stack zeros"
_PURE = {
    *(id(getattr(builtins, name)) for name in _PURE_BUILT_INS.split()),
    *(id(getattr(np, name)) for name in _PURE_NUMPY.split()),
    *(id(each) for each in vars(math).values() if callable(each)),
}


class _Unfamiliar(Exception):
    pass


def fingerprint(function: Any) -> Hashable | None:
    """Two functions with the same fingerprint, unless that is None, trace to the same shader."""
    survey = _Survey()
    try:
        survey.add(function)
        survey.add_module_members()
    except (_Unfamiliar, RecursionError):
        return None
    return tuple(survey.parts)


class _Survey:
    def __init__(self) -> None:
        self.parts: list[Any] = []
        self._seen: dict[int, tuple[int, Any]] = {}  # keeping each alive, so that ids stay unique
        self._modules: list[ModuleType] = []
        self._attributes: set[str] = set()

    def add(self, thing: Any) -> None:
        kind = type(thing)
        if len(self.parts) > _MAX_PARTS:
            raise _Unfamiliar
        if thing is None or kind in (bool, int, float, str) or isinstance(thing, np.number):
            self.parts.append(repr(thing))
        elif id(thing) in _PURE or kind in (Type, np.ufunc):
            self.parts.append((thing,))
        elif kind is Value and thing.node.op == "const":
            self.parts.append(repr(thing))
        elif id(thing) in self._seen:
            self.parts.append(self._seen[id(thing)][0])
        else:
            self._seen[id(thing)] = len(self.parts), thing
            label, inside = self._opened(thing)
            self.parts.append((kind, label, len(inside)))
            for each in inside:
                self.add(each)

    def _opened(self, thing: Any) -> tuple[Hashable, list[Any]]:
        """What tells a thing from others of its type, and the things that it holds."""
        kind = type(thing)
        if kind is FunctionType and not thing.__globals__.get("__name__", "").startswith(_LANGUAGE):
            names, attributes = _names_in(thing.__code__)
            self._attributes |= attributes
            scopes = vars(builtins) | thing.__globals__
            found = tuple(name for name in sorted(names) if name in scopes)
            inside = [thing.__defaults__, thing.__kwdefaults__, vars(thing)]
            inside += map(cell_value, thing.__closure__ or ())
            return (thing.__code__, found), inside + [scopes[name] for name in found]
        if kind is FunctionType or (kind is type and thing.__module__.startswith(_LANGUAGE)):
            return thing, [thing.__wrapped__] if hasattr(thing, "__wrapped__") else []
        if kind is partial:
            return None, [thing.func, thing.args, thing.keywords]
        if kind is ModuleType and (thing is np or "__getattr__" not in vars(thing)):
            self._modules.append(thing)
            return thing, []
        if kind is np.ndarray and thing.dtype.kind in "biuf" and thing.nbytes <= _MAX_ARRAY_BYTES:
            return (thing.dtype, thing.shape, thing.tobytes()), []
        if kind in (tuple, list, dict, SimpleNamespace):
            parts = children(thing) or {}
            return None, [*parts, *parts.values()]
        raise _Unfamiliar

    def add_module_members(self) -> None:
        """A module can be handed from function to function, so any of them may name a member."""
        done: set[tuple[ModuleType, str]] = set()
        while pending := [
            (module, name)
            for module in self._modules
            for name in sorted(self._attributes)
            if (module, name) not in done and name in vars(module)
        ]:
            done.update(pending)
            for module, name in pending:
                self.parts.append((module, name))
                self.add(vars(module)[name])


@lru_cache(maxsize=1024)
def _names_in(code: CodeType) -> tuple[frozenset[str], frozenset[str]]:
    """The globals and the attributes that some code uses, that of nested functions included."""
    used: dict[str, set[str]] = defaultdict(set)
    pending = [code]
    for each in pending:
        pending += [constant for constant in each.co_consts if isinstance(constant, CodeType)]
        for instruction in dis.get_instructions(each):
            if instruction.opcode in dis.hasname:
                used[instruction.opname].add(instruction.argval)
    if "IMPORT_NAME" in used:
        raise _Unfamiliar
    attributes = used.pop("LOAD_ATTR", set()) | used.pop("LOAD_METHOD", set())
    return frozenset().union(*used.values()), frozenset(attributes)
