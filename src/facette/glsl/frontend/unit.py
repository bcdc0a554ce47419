"""What is known about a source while it is checked: its names, and what its code assigns."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, Literal

from facette.glsl.frontend.limits import MAX_CARRIED, MAX_DEPTH, MAX_WEIGHT
from facette.glsl.frontend.storage import InCell, Storage
from facette.glsl.frontend.tokens import Place, Token
from facette.glsl.frontend.types import TYPES, AnyType, Struct, leaf_count
from facette.shader.flow import Exit
from facette.shader.state import State
from facette.shader.tracer import Mistake

Action = Callable[[], Any]  # traces a statement or an expression


@dataclass(eq=False)
class Symbol:
    """A variable. `role` is its storage qualifier or, for a parameter, its direction."""

    name: str
    type: AnyType
    role: str = ""
    is_read_only: bool = False
    place: Place = field(init=False)
    order: int = field(init=False)  # among all symbols, with every global at -1
    is_assigned: bool = False  # after its declaration
    is_indexed: bool = False  # by something other than a constant

    def __post_init__(self) -> None:
        self.storage: Storage = InCell(self.type)


class Landing:
    """Where a `break`, `continue` or `return` leads. `exit` is set as the construct is traced."""

    exit: Exit

    def run(self, name: str, state: State, body: Action) -> Any:
        self.exit = Exit(name, state)
        return self.exit.run(body)


class _MeteredState(State):
    """Many variables across many branches cost their product, which no weight shows."""

    def __init__(self, unit: Unit, symbols: list[Symbol]) -> None:
        storages = [each.storage for each in symbols if isinstance(each.storage, InCell)]
        super().__init__(storage.cell for storage in storages)
        self._unit, self._cost = unit, sum(leaf_count(storage.type) for storage in storages)

    def capture(self) -> list[Any]:
        self._unit.carried += self._cost
        if self._unit.carried > MAX_CARRIED:
            raise Mistake(f"the shader's branches and jumps carry more than {MAX_CARRIED:,} values")
        return super().capture()


class Region:
    """A stretch of code, with what it does to the variables that were declared before it.

    A function may be called above its definition, so this is asked only after all checking.
    """

    def __init__(self, unit: Unit) -> None:
        self._unit, self._order = unit, len(unit.symbols)
        self.effects: list[Symbol | Call] = []
        self.mentioned: list[Symbol] = []
        self.own_weight = 0

    @property
    def calls(self) -> list[Call]:
        return [effect for effect in self.effects if isinstance(effect, Call)]

    @cached_property
    def assigned(self) -> list[Symbol]:
        found = [effect for effect in self.effects if isinstance(effect, Symbol)]
        for function in dict.fromkeys(call.function for call in self.calls):
            found += [symbol for symbol in function.region.assigned if symbol.order < 0]
        return [symbol for symbol in dict.fromkeys(found) if symbol.order < self._order]

    @cached_property
    def state(self) -> State:
        return self.state_with([])

    def state_with(self, symbols: list[Symbol]) -> State:
        """The state, widened by some of the region's own variables."""
        return _MeteredState(self._unit, self.assigned + symbols)

    @cached_property
    def weight(self) -> int:
        """How much there is to trace, with calls inlined."""
        return self.own_weight + sum(call.function.region.weight for call in self.calls)


@dataclass(eq=False)
class Function:
    name: str
    result: AnyType
    parameters: list[Symbol]
    region: Region  # empty until there is a body
    body: Action | None = None
    landing: Landing = field(default_factory=Landing)
    depth: int = 0  # of its most deeply nested expression


@dataclass
class Call:
    function: Function
    place: Place
    depth: int


# What a name can stand for: a variable, a type, a function's overloads, or a uniform block.
Meaning = Symbol | Struct | dict[tuple[AnyType, ...], Function] | Literal["block"]


class Unit:
    """One stage's source. A `Mistake` is reported at `place`, which follows the work."""

    def __init__(self, stage: str, version: int, place: Place) -> None:
        self.stage, self.version, self.place = stage, version, place
        self.types = TYPES[version]
        self.scopes: list[dict[str, Meaning]] = [{}]
        self.symbols: list[Symbol] = []
        self.function = Function("", self.types["void"], [], Region(self))  # the one being checked
        self.landings: dict[str, Landing] = {}  # for "break" and "continue"
        self.carried = 0
        self._effects: list[Symbol | Call] = []
        self._mentioned: list[Symbol] = []
        self._weight = self._depth = 0

    @property
    def is_global(self) -> bool:
        return len(self.scopes) == 1

    def text_of(self, token: Token) -> str:
        """A token's text. What goes wrong next is blamed on its line."""
        self.place = token.place
        return token.text

    def require_300(self, what: str) -> None:
        if self.version < 300:
            raise Mistake(f"{what} needs #version 300 es on the first line")

    def find(self, name: str) -> Meaning | None:
        return next((scope[name] for scope in reversed(self.scopes) if name in scope), None)

    def check_name(self, name: str) -> str:
        if name in self.types or name in ("true", "false") or name.startswith("gl_"):
            raise Mistake(f"the name {name} is reserved")
        return name

    def declare(self, name: str, meaning: Meaning) -> None:
        if self.check_name(name) in self.scopes[-1]:
            raise Mistake(f"{name} is already declared in this scope")
        self.scopes[-1][name] = meaning

    def enrol(self, symbol: Symbol) -> Symbol:
        symbol.place, symbol.order = self.place, -1 if self.is_global else len(self.symbols)
        self.symbols.append(symbol)
        return symbol

    def note_mention(self, symbol: Symbol) -> None:
        self._mentioned.append(symbol)

    def note_assignment(self, symbol: Symbol) -> None:
        symbol.is_assigned = True
        self._effects.append(symbol)

    def note_call(self, function: Function) -> None:
        self._effects.append(Call(function, self.place, self._depth))

    def weigh(self, weight: int) -> None:
        self._weight += weight
        check_weight(self._weight)

    @contextmanager
    def scope(self, is_new: bool = True) -> Iterator[None]:
        self.scopes.append({} if is_new else self.scopes[-1])
        yield
        self.scopes.pop()

    @contextmanager
    def nested(self) -> Iterator[None]:
        """Around the checking of each statement and expression."""
        self._depth += 1
        self.function.depth = max(self.function.depth, self._depth)
        check_depth(self._depth)
        self.weigh(1)
        yield
        self._depth -= 1

    @contextmanager
    def region(self) -> Iterator[Region]:
        region = Region(self)
        effects, mentioned, weight = len(self._effects), len(self._mentioned), self._weight
        yield region
        region.effects, region.mentioned = self._effects[effects:], self._mentioned[mentioned:]
        region.own_weight = self._weight - weight

    @contextmanager
    def landing(self, keyword: str) -> Iterator[Landing]:
        outer = self.landings
        self.landings = {**outer, keyword: Landing()}
        yield self.landings[keyword]
        self.landings = outer


def check_depth(depth: int) -> None:
    if depth > MAX_DEPTH:
        raise Mistake(f"statements, expressions and calls nest more than {MAX_DEPTH} deep")


def check_weight(weight: int) -> None:
    if weight > MAX_WEIGHT:
        raise Mistake(
            f"the shader has more than {MAX_WEIGHT:,} operators and operands once its calls are "
            "inlined"
        )
