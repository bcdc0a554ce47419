"""Statements as text. Each variable is declared as late and as deep as its uses allow."""

from collections import Counter, defaultdict
from collections.abc import Iterator
from itertools import zip_longest

from facette.glsl.backend.syntax import (
    Assign,
    Expression,
    If,
    Jump,
    Line,
    Local,
    Loop,
    Statement,
    own_variables,
    type_name,
)

_INDENT = "    "
_COMPOUND = frozenset("+ - * / % << >> & | ^".split())


def lines_of(statements: list[Statement]) -> list[str]:
    """The body of a function."""
    return list(_Printer(statements).suite(statements))


def _homes(statements: list[Statement]) -> tuple[dict[Statement, list[Local]], set[Local]]:
    """The variables to declare ahead of each statement, and those that it alone mentions."""
    first: dict[Local, list[Statement]] = {}  # the statements around the first mention
    depth: dict[Local, int] = {}  # how many of those have their suite in common with all others
    shared: dict[Local, int] = {}  # and how many hold all others

    def visit(suite: list[Statement], path: list[Statement], suites: list[int]) -> None:
        for statement in suite:
            here, within = [*path, statement], [*suites, id(suite)]
            for local in own_variables(statement):
                first.setdefault(local, here)
                first_suites.setdefault(local, within)
                depth[local] = min(
                    depth.get(local, len(here)), _common(first_suites[local], within)
                )
                shared[local] = min(shared.get(local, len(here)), _common(first[local], here))
            for inner in statement.suites:
                visit(inner, here, within)

    first_suites: dict[Local, list[int]] = {}
    visit(statements, [], [])
    homes = defaultdict(list)
    for local, path in first.items():
        homes[path[depth[local] - 1]].append(local)
    return homes, {local for local in first if shared[local] == depth[local]}


def _common(a: list[object] | list[int] | list[Statement], b: list[int] | list[Statement]) -> int:
    """The length of the start that two lists share."""
    return next((at for at, (x, y) in enumerate(zip_longest(a, b)) if x != y), len(a))


class _Printer:
    def __init__(self, statements: list[Statement]) -> None:
        self._homes, self._private = _homes(statements)
        self._names: dict[Local, str] = {}
        self._counts: Counter[str] = Counter()

    def _declaration(self, local: Local) -> str:
        self._counts[local.hint] += 1
        self._names[local] = name = f"{local.hint}{self._counts[local.hint]}"
        return f"{type_name(local.type)} {name}" + (f"[{local.length}]" if local.length else "")

    def text(self, expression: Expression, needed: int = 0) -> str:
        if expression.variable:
            return self._names[expression.variable.final]
        operands = zip_longest(expression.operands, expression.needs, fillvalue=0)
        text = expression.form.format(*(self.text(*operand) for operand in operands))  # type: ignore[arg-type]
        return f"({text})" if expression.binding < needed else text

    def _assignment(self, statement: Assign, declares: bool = False) -> str:
        target, value = statement.target, statement.value
        if declares and target.variable:
            return f"{self._declaration(target.variable.final)} = {self.text(value)}"
        name = self.text(target)
        if value.sign in _COMPOUND and self.text(value.operands[0]) == name:
            change = value.operands[1]
            if change.constant == (1,) and value.sign in "+-" and not value.type.is_float:
                return name + value.sign * 2
            return f"{name} {value.sign}= {self.text(change)}"
        return f"{name} = {self.text(value)}"

    def suite(self, statements: list[Statement]) -> Iterator[str]:
        for statement in statements:
            yield from (_INDENT + line for line in self._lines(statement))

    def _lines(self, statement: Statement) -> Iterator[str]:
        start = statement.start if isinstance(statement, Loop) else statement
        declares = False
        for local in self._homes.get(statement, ()):
            is_set_here = isinstance(start, Assign) and start.target.is_variable(local)
            if is_set_here and (start is statement or local in self._private):
                declares = True
            else:
                yield f"{self._declaration(local)};"
        match statement:
            case Assign():
                yield f"{self._assignment(statement, declares)};"
            case Line(text):
                yield text
            case Jump(keyword=keyword):
                yield f"{keyword};"
            case If():
                yield from self._branch(statement)
            case Loop():
                yield from self._loop(statement, declares)

    def _branch(self, branch: If) -> Iterator[str]:
        head = f"if ({self.text(branch.condition)})"
        match branch:
            case If(_, [Jump() | Line("discard;") as only], []):
                yield f"{head} {next(self._lines(only))}"
                return
        yield f"{head} {{"
        yield from self.suite(branch.then)
        rest = branch.otherwise
        while len(rest) == 1 and isinstance(inner := rest[0], If) and inner not in self._homes:
            yield f"}} else if ({self.text(inner.condition)}) {{"
            yield from self.suite(inner.then)
            rest = inner.otherwise
        if rest:
            yield "} else {"
            yield from self.suite(rest)
        yield "}"

    def _loop(self, loop: Loop, declares: bool) -> Iterator[str]:
        start = self._assignment(loop.start, declares) if loop.start else ""
        condition = self.text(loop.condition) if loop.condition else "true"
        if loop.step:
            yield f"for ({start}; {condition}; {self._assignment(loop.step)}) {{"
        else:
            yield "do {" if loop.tests_last else f"while ({condition}) {{"
        yield from self.suite(loop.body)
        yield f"}} while ({condition});" if loop.tests_last else "}"
