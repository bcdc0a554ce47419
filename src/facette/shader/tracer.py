"""The recorder to which operations on traced values add nodes."""

from __future__ import annotations

import os
import threading
import traceback
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from facette.errors import Error, ShaderError
from facette.shader.folding import fold
from facette.shader.ir import PURE, Block, Node
from facette.shader.types import Type

MAX_NODES = 200_000


class Mistake(ShaderError):
    """A shader error that does not yet know its line."""


class TooLarge(Mistake):
    """A shader that has grown past `MAX_NODES`."""


class Tracer:
    def __init__(self, lanes: int | None) -> None:
        # A shader keeps GLSL's functions by name, for any back end. A kernel is traced for a
        # lane count, and holds their definitions instead.
        self.lanes = lanes
        self.body = self.block = Block()
        self.body.is_open = True
        self.exits: list[Any] = []  # the open `flow.Exit`s, innermost last
        self.unrolled = 1  # how many copies of the current statement the enclosing loops make
        self._known: dict[tuple[Any, ...], Node] = {}
        self._first: list[Node] = []
        self._amending = False
        self._count = 0

    def emit(self, op: str, type: Type | None, args: tuple[Node, ...], attr: Any = None) -> Node:
        """The node for an operation: folded, shared with an earlier one, or appended."""
        if self._amending:
            return (op in PURE and type and fold(op, type, args, attr)) or self.append(
                Node(op, type, args, attr)
            )
        for arg in args:
            if arg.block is not None and not arg.block.is_open:
                raise Mistake(
                    "this uses a value that was computed under a per-pixel condition or in another "
                    "shader; pass it on in a local variable or a return value"
                )
        if op not in PURE or type is None:
            return self.append(Node(op, type, args, attr))
        if args and (folded := fold(op, type, args, attr)):
            return folded
        key = (op, type, attr, *((a.type, repr(a.attr)) if a.op == "const" else a for a in args))
        node = self._known.get(key)
        if node is None or not (node.block and node.block.is_open):
            node = self._known[key] = self.append(Node(op, type, args, attr))
        return node

    def append(self, node: Node) -> Node:
        self._count += 1
        if self._count > MAX_NODES * (1 if self.lanes is None else 10):
            raise TooLarge(
                f"the shader grows past {MAX_NODES:,} operations once its calls are inlined"
            )
        node.block = self.block
        self.block.nodes.append(node)
        return node

    def prepend(self, node: Node) -> None:
        """Put a node without arguments ahead of all others."""
        self._first.append(node)

    @contextmanager
    def inside(self, block: Block) -> Iterator[None]:
        outer, self.block, block.is_open = self.block, block, True
        try:
            yield
        finally:
            self.block, block.is_open = outer, False

    @contextmanager
    def amending(self, block: Block) -> Iterator[None]:
        """Add nodes to the end of a finished block, ahead of the `leave` that may close it."""
        last = [block.nodes.pop()] if block.nodes and block.nodes[-1].op == "leave" else []
        outer, self.block, self._amending = self.block, block, True
        try:
            yield
        finally:
            self.block, self._amending = outer, False
            block.nodes += last


class _Current(threading.local):
    tracer: Tracer | None = None


_current = _Current()


def current() -> Tracer:
    if _current.tracer is None:
        raise ShaderError("shader values exist only while a shader is being traced")
    return _current.tracer


def is_tracing() -> bool:
    return _current.tracer is not None


def emit(op: str, type: Type | None, args: tuple[Node, ...], attr: Any = None) -> Node:
    """Like `Tracer.emit`, but constants also work outside a trace, as in a module's globals."""
    if _current.tracer is None and type and args and (folded := fold(op, type, args, attr)):
        return folded
    return current().emit(op, type, args, attr)


@contextmanager
def tracing(lanes: int | None = None) -> Iterator[Block]:
    """Record into a new block."""
    outer, tracer = _current.tracer, Tracer(lanes)
    _current.tracer = tracer
    try:
        yield tracer.body
        tracer.body.nodes[:0] = tracer._first
    finally:
        _current.tracer, tracer.body.is_open = outer, False


@contextmanager
def blaming_the_caller() -> Iterator[None]:
    """Report whatever goes wrong in a Python shader at the last line that its author wrote."""
    try:
        yield
    except Exception as error:
        if isinstance(error, Error) and not isinstance(error, Mistake):
            raise
        calls = [(f.f_code.co_filename, line) for f, line in traceback.walk_tb(error.__traceback__)]
        own = [(file, line) for file, line in calls if is_authored(file)]
        users = [(file, line) for file, line in own if not file.startswith(PACKAGE)] or own
        place = f"{Path(users[-1][0]).name}, line {users[-1][1]}: " if users else ""
        if isinstance(error, SyntaxError) and error.filename:
            place, cause = f"{Path(error.filename).name}, line {error.lineno}: ", error.msg
        elif isinstance(error, RecursionError):
            cause = "calls nest too deeply; a shader cannot recurse on per-pixel values"
        else:
            cause = str(error) if isinstance(error, Error) else f"{type(error).__name__}: {error}"
        raise ShaderError(place + cause) from error


PACKAGE = str(Path(__file__).parents[1]) + os.sep
_LANGUAGE = str(Path(__file__).parent)
_STANDARD_LIBRARY = str(Path(threading.__file__).parent)


def is_authored(filename: str) -> bool:
    """Whether a file may hold shader code, as the language itself and its libraries do not."""
    parts = Path(filename).parts
    if filename.startswith(_STANDARD_LIBRARY) and not {"site-packages", "dist-packages"} & {*parts}:
        return False
    return not filename.startswith((_LANGUAGE, "<frozen")) and "numpy" not in parts[-4:-1]
