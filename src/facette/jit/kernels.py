"""Kernels: traced functions over memory, compiled once and called from Python or each other."""

from __future__ import annotations

import ctypes
import gc
import os
import sys
import threading
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from functools import partial, update_wrapper
from typing import Any
from weakref import WeakValueDictionary

import numpy as np

from facette.jit.memory import PointerTo
from facette.jit.target import Target, host
from facette.shader.cache import cached
from facette.shader.ir import Block, digest
from facette.shader.statements import traceable
from facette.shader.tracer import emit, tracing
from facette.shader.types import Type, int64
from facette.shader.values import Value

Parameter = Any  # a scalar `Type`, a `PointerTo` or a `Record` class

_C_TYPES: dict[str, Any] = {
    "int": ctypes.c_int32,
    "uint": ctypes.c_uint32,
    "int64": ctypes.c_int64,
    "float": ctypes.c_float,
    "float64": ctypes.c_double,
}

# A child that is forked while another thread is inside LLVM would inherit its locks, held for good.
compiler_lock = threading.RLock()
if hasattr(os, "register_at_fork"):
    os.register_at_fork(
        before=compiler_lock.acquire,
        after_in_parent=compiler_lock.release,
        after_in_child=compiler_lock.release,
    )


class Code:
    """Machine code in this process. It is unloaded when the last reference goes."""

    def __init__(self, object_code: bytes, target: Target) -> None:
        from facette.jit.llvm import machine

        self._engine, self.address = machine.load(object_code, target)

    def __del__(self, exiting: Callable[[], bool] = sys.is_finalizing) -> None:
        if not exiting():
            with compiler_lock:
                self._engine.close()
        else:  # other threads may still be running it
            self._engine.detach()


_loaded: WeakValueDictionary[str, Code] = WeakValueDictionary()


@contextmanager
def _collector_paused() -> Iterator[None]:
    """Tracing makes so many objects that the cycle collector would take a fifth of its time."""
    was_enabled = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if was_enabled:
            gc.enable()


class Kernel:
    """A function and the types of its parameters. It compiles when it is first needed.

    `variant` must spell out everything besides the package's source that shapes the code; a
    cached kernel then loads without being traced. With None, the traced IR is the key.
    `interleave` multiplies the lane count: long chains of dependent operations leave the CPU
    idle, and a second vector register's worth of lanes fills the gaps.
    """

    def __init__(
        self,
        function: Callable[..., Any],
        parameters: Sequence[Parameter],
        returns: Type | None = None,
        variant: str | None = None,
        interleave: int = 1,
    ) -> None:
        self.name = f"{function.__module__}.{function.__qualname__}"
        self._function, self._parameters, self._returns = function, parameters, returns
        self._types = [each if isinstance(each, Type) else int64 for each in parameters]
        self._variant, self._interleave = variant, interleave
        self._code: Code | None = None
        self._native: Any = None

    def trace(self, lanes: int) -> Block:
        with tracing(lanes) as body:
            values = [Value(emit("input", type, (), i)) for i, type in enumerate(self._types)]
            arguments = [wrap(value) for wrap, value in zip(self._parameters, values, strict=True)]
            result = traceable(self._function)(*arguments)
            if self._returns:
                emit("output", None, (self._returns(result).node,))
        return body

    def assembly(self, target: Target) -> str:
        from facette.jit.llvm import emitter, machine

        target = target._replace(lanes=min(target.lanes * self._interleave, 32))
        return emitter.assembly(self.trace(target.lanes), self._types, machine.SYMBOL, target)

    @property
    def address(self) -> int:
        if self._code is None:
            with compiler_lock:
                self._code = self._code or self._load(host())
        return self._code.address

    def _load(self, target: Target) -> Code:
        from facette.jit.llvm import machine

        def build() -> bytes:
            with _collector_paused():
                return machine.object_code(self.assembly(target), target)

        if self._variant is None:
            identity = digest(self.trace(target.lanes))
        else:
            identity = f"{self.name} {self._variant}"
        description = f"{identity} {self._types} {self._interleave} {target} {machine.VERSION}"
        if (code := _loaded.get(description)) is None:
            code = _loaded[description] = Code(cached(description, build), target)
        return code

    @property
    def native(self) -> Any:
        """The C function, which takes addresses as integers. It releases the GIL."""
        if self._native is None:
            returned = _C_TYPES[self._returns.kind] if self._returns else None
            signature = ctypes.CFUNCTYPE(returned, *(_C_TYPES[type.kind] for type in self._types))
            self._native = signature(self.address)
        return self._native

    def __call__(self, *args: Any) -> Any:
        """Run once on this thread. Pointers are C-contiguous arrays, bytes or addresses."""
        return self.native(*map(_as_argument, args, self._parameters))


def _as_argument(arg: Any, parameter: Parameter) -> Any:
    if isinstance(arg, bytes | bytearray | memoryview):
        arg = np.frombuffer(arg, np.uint8)
    elif isinstance(arg, np.ndarray):
        expected = parameter.element.dtype if isinstance(parameter, PointerTo) else parameter.dtype
        assert arg.dtype == expected and arg.flags.c_contiguous, f"expected contiguous {expected}"
    return address_of(arg) if isinstance(arg, np.ndarray) else arg


def address_of(data: np.ndarray[Any, Any] | bytes) -> int:
    if isinstance(data, bytes):
        return _bytes_as_string(data)
    return data.ctypes.data


_bytes_as_string = ctypes.PYFUNCTYPE(ctypes.c_void_p, ctypes.py_object)(
    ("PyBytes_AsString", ctypes.pythonapi)
)


def kernel(
    *parameters: Parameter, returns: Type | None = None
) -> Callable[[Callable[..., Any]], Kernel]:
    """Decorate a function as a kernel with parameters of these types."""

    def decorate(function: Callable[..., Any]) -> Kernel:
        is_fixed = function.__module__.startswith("facette.") and not function.__closure__
        return Kernel(function, parameters, returns, "" if is_fixed else None)

    return decorate


def specialised(
    function: Callable[..., Any], spec: Any, *parameters: Parameter, **options: Any
) -> Kernel:
    """The kernel `function(spec, ...)` for one `spec`, whose `repr` must say all that it is."""
    bound = update_wrapper(partial(function, spec), function)
    return Kernel(bound, parameters, variant=repr(spec), **options)
