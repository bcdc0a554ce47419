"""Checks statements, and makes each a closure that traces it with `facette.shader.flow`."""

import operator
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from functools import partial, reduce
from typing import Any

from facette.glsl.frontend.calls import named_type
from facette.glsl.frontend.declarations import full_type, nameless, variable
from facette.glsl.frontend.expressions import constant_integer, expression, typed
from facette.glsl.frontend.parser import Syntax, place_of
from facette.glsl.frontend.types import VOID, AnyType
from facette.glsl.frontend.unit import Action, Landing, Region, Unit
from facette.shader import flow, stage
from facette.shader.tracer import Mistake, current
from facette.shader.types import bool_, int_, uint

# A longer chain of `else if` is traced as a row of tests, so that it nests no deeper.
_MAX_NESTED_ARMS = 4
# A loop is unrolled if it makes this few copies of its body, together with the loops around it,
# and if the copies weigh this little. That covers a 3x3 filter.
_MAX_COPIES, _MAX_UNROLLED_WEIGHT = 9, 400


def _nothing() -> None:
    pass


def in_turn(actions: Sequence[Action]) -> Action:
    def run() -> None:
        for action in actions:
            action()

    return run


def statement(unit: Unit, syntax: Syntax) -> Action:
    place = unit.place = place_of(syntax)
    with unit.nested():
        action = _CHECKS[syntax.data](unit, syntax) or _nothing

    def run() -> None:
        unit.place = place
        action()

    return run


def body(unit: Unit, syntax: Syntax) -> Action:
    """The body of a function or a loop. In 3.00 it shares one scope with the head."""
    with unit.scope(is_new=unit.version == 100):
        inner = syntax.children[1:] if syntax.data == "compound" else [syntax]
        return in_turn([statement(unit, each) for each in inner])


def _scoped(unit: Unit, syntax: Syntax) -> Action:
    with unit.scope():
        return body(unit, syntax)


def _variables(unit: Unit, syntax: Syntax) -> Action:
    words, base = full_type(unit, syntax.children[0])
    return in_turn([variable(unit, words, base, each) for each in syntax.children[1:]])


def _evaluation(unit: Unit, syntax: Syntax) -> Action | None:
    (inner,) = syntax.children
    # `float;` declares nothing, and is allowed.
    if inner.data in ("name", "element") and (type := named_type(unit, inner)):
        if getattr(type, "length", 1):
            return None
    return expression(unit, inner).evaluate


def _only_global(unit: Unit, syntax: Syntax) -> None:
    raise Mistake("functions and uniform blocks are declared only outside functions")


def _only_in_switch(unit: Unit, syntax: Syntax) -> None:
    raise Mistake("a label must be directly inside a switch")


def _jump(unit: Unit, syntax: Syntax) -> Action:
    token, *given, _ = syntax.children
    keyword, function = token.text, unit.function
    if keyword == "return":
        if bool(given) == (function.result is VOID):
            raise Mistake(f"{function.name}() returns {function.result}, and this does not")
        what = f"what {function.name}() returns"
        result = typed(unit, given[0], function.result, what).evaluate if given else _nothing
        return lambda: function.landing.exit.jump(result())
    if given:
        raise Mistake(f"expected ';' after {keyword}")
    if keyword == "discard":
        if unit.stage != "fragment":
            raise Mistake("only a fragment shader can discard")
        return stage.discard
    if keyword not in unit.landings:
        raise Mistake(f"this {keyword} is outside any loop")
    landing = unit.landings[keyword]
    return lambda: landing.exit.jump()


def _selection(unit: Unit, syntax: Syntax) -> Action:
    arms: list[tuple[Action, Action]] = []
    with unit.region() as region:
        while syntax and syntax.data == "selection":
            test, then, syntax = syntax.children
            arms.append((typed(unit, test, bool_, "a condition").evaluate, _scoped(unit, then)))
        otherwise = _scoped(unit, syntax) if syntax else _nothing
    end = Landing()

    def nested(first: int = 0) -> None:
        rest = partial(nested, first + 1) if first + 1 < len(arms) else otherwise
        flow.branch(arms[first][0](), arms[first][1], rest, region.state)

    def in_a_row() -> None:
        for test, then in arms:
            flow.branch(test(), in_turn([then, end.exit.jump]), state=region.state)
        otherwise()

    if len(arms) <= _MAX_NESTED_ARMS:
        return nested
    return lambda: end.run("selection", region.state, in_a_row)


@dataclass
class _Case:
    labels: list[int | None]  # None is the default
    actions: list[Action]


def _switch(unit: Unit, syntax: Syntax) -> Action:
    selector = expression(unit, syntax.children[0])
    if selector.type not in (int_, uint):
        raise Mistake(f"a switch takes an integer, not {selector.type}")
    with unit.scope(), unit.landing("break") as end, unit.region() as region:
        first = len(unit.symbols)
        cases = _cases(unit, syntax.children[1].children[1:], selector.type)
        # A variable that one case declares is in scope in the later ones.
        own = [s for s in unit.symbols[first:] if unit.scopes[-1].get(s.name) is s and not s.role]

    def run_cases(value: Any) -> None:
        state = region.state_with(own)
        for symbol in own:
            symbol.storage.clear()
        tests = {n: value == n for case in cases for n in case.labels if n is not None}
        is_default = ~reduce(operator.or_, tests.values(), bool_(False))
        # Whoever has entered a case and not left by a jump falls through to the next.
        has_entered = bool_(False)
        for case in cases:
            for label in case.labels:
                has_entered |= is_default if label is None else tests[label]
            flow.branch(has_entered, in_turn(case.actions), state=state)

    return lambda: end.run("switch", region.state, partial(run_cases, selector.evaluate()))


def _cases(unit: Unit, statements: list[Syntax], type: AnyType) -> list[_Case]:
    cases: list[_Case] = []
    seen = set()
    for syntax in statements:
        unit.place = place_of(syntax)
        if syntax.data != "label":
            if not cases:
                raise Mistake("a switch must start with a label")
            cases[-1].actions.append(statement(unit, syntax))
            continue
        _, *given, _ = syntax.children
        label = constant_integer(unit, given[0], "a label", (type,)) if given else None
        if label in seen:
            raise Mistake(f"this switch has two labels for {'default' if label is None else label}")
        seen.add(label)
        if not cases or cases[-1].actions:
            cases.append(_Case([], []))
        cases[-1].labels.append(label)
    if cases and not cases[-1].actions:
        raise Mistake("the last label of a switch needs a statement, such as break")
    return cases


@dataclass
class _Loop:
    test: Action
    body: Action
    step: Action
    region: Region
    end: Landing
    next: Landing

    def iterate(self) -> None:
        self.next.run("iteration", self.region.state, self.body)
        self.step()

    def repeat(self) -> None:
        def once(end: flow.Exit) -> None:
            self.end.exit = end
            flow.branch(~self.test(), end.jump)
            self.iterate()

        flow.loop(once, self.region.state)

    def tiny_count(self) -> int | None:
        """The number of iterations, if the head alone tells it and unrolling is worth while."""
        most = min(_MAX_COPIES // current().unrolled, _MAX_UNROLLED_WEIGHT // self.region.weight)
        attempt, before = flow.Attempt(), self.region.state.capture()
        count = 0
        while (goes_on := flow.truth(self.test())) is True and count < most:
            self.step()
            count += 1
        attempt.discard()
        self.region.state.restore(before)
        return count if goes_on is False else None

    def unroll(self, count: int) -> None:
        tracer, outer = current(), current().unrolled
        tracer.unrolled *= max(count, 1)
        try:
            for _ in range(count):
                self.test()
                self.iterate()
            self.test()
        finally:
            tracer.unrolled = outer


@contextmanager
def _looping(unit: Unit) -> Iterator[tuple[Region, Landing, Landing]]:
    """Around the checking of all that a loop repeats, which is a level of nesting by itself."""
    with unit.nested(), unit.region() as region:
        with unit.landing("break") as end, unit.landing("continue") as next:
            yield region, end, next


def _condition(unit: Unit, syntax: Syntax | None) -> Action:
    """That of a loop, which may declare a variable."""
    if syntax is None:
        return lambda: bool_(True)
    if syntax.data != "condition":
        return typed(unit, syntax, bool_, "a condition").evaluate
    declare = variable(unit, *full_type(unit, syntax.children[0]), syntax.children[1])
    symbol = unit.symbols[-1]
    if symbol.type is not bool_ or syntax.children[1].children[2] is None:
        raise Mistake("a condition can only declare a bool with a value")
    return lambda: declare() or symbol.storage.load()


def _for_loop(unit: Unit, syntax: Syntax) -> Action:
    start, condition, after, inner = syntax.children
    with unit.scope():
        begin = statement(unit, start)
        with _looping(unit) as (region, end, next):
            with unit.region() as head:
                test = _condition(unit, condition)
                step = expression(unit, after).evaluate if after else _nothing
            with unit.region() as middle:
                action = body(unit, inner)
    loop = _Loop(test, action, step, region, end, next)

    def run() -> None:
        begin()
        # The head predicts the count only if nothing that it reads changes in the body.
        is_counted = not head.calls and {*head.mentioned}.isdisjoint(middle.assigned)
        if is_counted and region.weight and (count := loop.tiny_count()) is not None:
            end.run("loop", region.state, partial(loop.unroll, count))
        else:
            loop.repeat()

    return run


def _while_loop(unit: Unit, syntax: Syntax) -> Action:
    with unit.scope(), _looping(unit) as (region, end, next):
        test, action = _condition(unit, syntax.children[0]), body(unit, syntax.children[1])
    return _Loop(test, action, _nothing, region, end, next).repeat


def _do_loop(unit: Unit, syntax: Syntax) -> Action:
    with _looping(unit) as (region, end, next):
        action, test = _scoped(unit, syntax.children[0]), _condition(unit, syntax.children[1])

    def leave_unless_it_holds() -> None:
        flow.branch(~test(), end.exit.jump)

    return _Loop(_condition(unit, None), action, leave_unless_it_holds, region, end, next).repeat


_CHECKS: dict[str, Callable[[Unit, Syntax], Action | None]] = {
    "variables": _variables,
    "lone_struct": nameless,
    "qualified": nameless,
    "precision": nameless,
    "prototype": _only_global,
    "block": _only_global,
    "label": _only_in_switch,
    "empty": lambda unit, syntax: None,
    "evaluation": _evaluation,
    "compound": _scoped,
    "jump": _jump,
    "selection": _selection,
    "switch": _switch,
    "for_loop": _for_loop,
    "while_loop": _while_loop,
    "do_loop": _do_loop,
}
