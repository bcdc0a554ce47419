"""GLSL's control flow for the IR's, in which a jump may leave any enclosing region.

Loops get their tests and steps back. A region that is no loop dissolves into `if` and `else`, or
failing that becomes `do { } while (false)`. A jump out of several loops sets a flag.
"""

import operator

from facette.glsl.backend.syntax import (
    Assign,
    Expression,
    If,
    Jump,
    Local,
    Loop,
    Region,
    Statement,
    literal,
    negated,
    own_variables,
    use,
    walk,
)
from facette.shader.types import bool_

# Each exit that dissolves nests the code after it one level deeper.
_MAX_DISSOLVED_EXITS = 6
_TESTS = {"<": operator.lt, "<=": operator.le, ">": operator.gt, ">=": operator.ge}


def structured(statements: list[Statement]) -> list[Statement]:
    return _tidied(_lowered(_tidied(statements)))


def _lowered(statements: list[Statement]) -> list[Statement]:
    """The statements with no regions but loops, and no jumps that cross one of those."""
    result: list[Statement] = []
    for statement in statements:
        if isinstance(statement, Loop):
            _find_head(statement, result)
            _continue_from_last_region(statement)
            statement.body = _lowered(statement.body)
            _drop_last_jumps(statement.body, statement, "continue")
            result += _with_flags(statement)
        elif isinstance(statement, Region):
            result += _dissolved(statement)
        else:
            for suite in statement.suites:
                suite[:] = _lowered(suite)
            result.append(statement)
    return result


def _jumps(statements: list[Statement], target: Region) -> list[Jump]:
    return [each for each in walk(statements) if isinstance(each, Jump) and each.target is target]


def _condition_to_stay(statement: Statement, loop: Loop) -> Expression | None:
    """`!c`, if the statement is `if (c) break;`."""
    match statement:
        case If(condition, [Jump(target, "break")], []) if target is loop:
            return negated(condition)
    return None


def _find_head(loop: Loop, before: list[Statement]) -> None:
    """Move the loop's test, its step and the start among `before` into its head."""
    body = loop.body
    if len(body) > 1 and (condition := _condition_to_stay(body[-1], loop)):
        loop.tests_last = True
        del body[-1]
    elif body and (condition := _condition_to_stay(body[0], loop)):
        del body[0]
    else:
        return
    loop.condition, tested = condition, set(condition.variables())

    step = _take_step(body, tested)
    if step is None or (counter := step.target.variable) is None:
        return
    start = _start_among(before, counter)
    if loop.tests_last and not (start and _holds_at_first(condition, counter, start.value)):
        body.append(step)
        return
    if start:
        before.remove(start)
    loop.start, loop.step, loop.tests_last = start, step, False
    counter.final.hint = "i"


def _take_step(body: list[Statement], tested: set[Local]) -> Assign | None:
    """Remove an assignment such as `i += 1` to a tested variable, if it can come last."""
    later: set[Local] = set()
    for statement in reversed(body):
        if not isinstance(statement, Assign):
            break
        own, counter, value = (
            set(own_variables(statement)),
            statement.target.variable,
            statement.value,
        )
        if counter and counter.final in tested and value.sign and not own & later:
            if value.operands[0].is_variable(counter) and (
                value.operands[1].constant
                or (value.operands[1].is_plain and not value.type.is_float)
            ):
                body.remove(statement)
                return statement
        later |= own
    return None


def _start_among(before: list[Statement], counter: Local) -> Assign | None:
    """The assignment to the counter, if it can move down to the loop."""
    for statement in reversed(before):
        if not isinstance(statement, Assign):
            break
        if counter.final in own_variables(statement):
            can_move = statement.value.constant or statement is before[-1]
            return statement if can_move and statement.target.is_variable(counter) else None
    return None


def _holds_at_first(condition: Expression, counter: Local, start: Expression) -> bool:
    if condition.sign not in _TESTS or not start.constant:
        return False
    left, right = condition.operands
    if not (left.is_variable(counter) and right.constant):
        return False
    return _TESTS[condition.sign](start.constant[0], right.constant[0])


def _continue_from_last_region(loop: Loop) -> None:
    while loop.body and type(last := loop.body[-1]) is Region:
        for jump in _jumps(last.body, last):
            jump.target, jump.keyword = loop, "continue"
        loop.body[-1:] = last.body


def _drop_last_jumps(statements: list[Statement], target: Region, keyword: str) -> None:
    """Remove the jumps that go where the statements would have led anyway."""
    match statements[-1:]:
        case [Jump() as jump] if jump.target is target and jump.keyword == keyword:
            del statements[-1]
            _drop_last_jumps(statements, target, keyword)
        case [If() as branch]:
            for suite in branch.suites:
                _drop_last_jumps(suite, target, keyword)


def _dissolved(region: Region) -> list[Statement]:
    _drop_last_jumps(region.body, region, "break")
    if region.body and isinstance(last := region.body[-1], Region):
        for jump in _jumps(last.body, region):
            jump.target = last
    body = _lowered(region.body)
    jumps = _jumps(body, region)
    if len(jumps) <= _MAX_DISSOLVED_EXITS and (nested := _nested(body, region)) is not None:
        return nested
    once = Loop(body, condition=literal(bool_, [False]), tests_last=True)
    for jump in jumps:
        jump.target = once
    return _with_flags(once)


def _nested(statements: list[Statement], region: Region) -> list[Statement] | None:
    """The statements without jumps to the region's end: what follows one moves into an `else`.

    None where that would repeat code.
    """
    for at, statement in enumerate(statements):
        if not _jumps([statement], region):
            continue
        if not isinstance(statement, If):
            return statements[:at]
        rest, goes_on = statements[at + 1 :], [_goes_on(suite) for suite in statement.suites]
        if rest and all(goes_on):
            return None
        then, otherwise = (
            _nested(suite + rest * is_open, region)
            for suite, is_open in zip(statement.suites, goes_on, strict=True)
        )
        if then is None or otherwise is None:
            return None
        return [*statements[:at], If(statement.condition, then, otherwise)]
    return statements


def _goes_on(statements: list[Statement]) -> bool:
    """Whether the end of the statements can be reached."""
    last = statements[-1] if statements else None
    return any(map(_goes_on, last.suites)) if isinstance(last, If) else not isinstance(last, Jump)


def _with_flags(loop: Loop) -> list[Statement]:
    """The loop, with each jump that goes beyond it replaced by a `break` and a jump after it."""
    flags: dict[tuple[Region, str], Expression] = {}

    def replace_in(statements: list[Statement]) -> None:
        match statements[-1:]:
            case [Jump(target, keyword)] if target is not loop:
                flag = flags.setdefault((target, keyword), use(Local(bool_, "done")))
                statements[-1:] = [Assign(flag, literal(bool_, [True])), Jump(loop)]
        for statement in statements:
            for suite in statement.suites if isinstance(statement, If) else ():
                replace_in(suite)

    replace_in(loop.body)
    return [
        *(Assign(flag, literal(bool_, [False])) for flag in flags.values()),
        loop,
        *(If(flag, [Jump(*destination)]) for destination, flag in flags.items()),
    ]


def _tidied(statements: list[Statement]) -> list[Statement]:
    """With no empty first arm, no `else` after a jump, and nothing that cannot be reached."""
    result: list[Statement] = []
    for statement in statements:
        for suite in statement.suites:
            suite[:] = _tidied(suite)
        result.append(statement)
        if isinstance(statement, If):
            then, otherwise = statement.suites
            if not then or (_goes_on(then) and not _goes_on(otherwise)):
                statement.condition, then, otherwise = negated(statement.condition), otherwise, then
            statement.then, statement.otherwise = then, otherwise
            if not then:
                del result[-1]
            elif not _goes_on(then):
                result += otherwise
                statement.otherwise = []
        if not _goes_on(result):
            break
    return result
