"""Merging variables that are copies of each other, so that a loop reads `t += d` again.

Two variables can be one unless either is assigned while the other is still needed (Chaitin, 1982).
Sets of variables are the bits of an int.
"""

from collections import defaultdict

from facette.glsl.backend.syntax import Assign, If, Jump, Local, Loop, Region, Statement, walk


def without_copies(statements: list[Statement]) -> list[Statement]:
    """The statements without needless copies, or assignments whose value is never read."""
    copies = [
        (each.target.variable, each.value.variable)
        for each in walk(statements)
        if isinstance(each, Assign) and each.target.variable and each.value.variable
    ]
    liveness = _Liveness([local for pair in copies for local in pair])
    liveness.solve(statements)

    members, conflicts = dict(liveness.bits), liveness.conflicts
    # Later copies come first: they close loops, which gain most.
    for target, source in reversed(copies):
        a, b = target.final, source.final
        if a is not b and not (conflicts[a] & members[b] or conflicts[b] & members[a]):
            b.merged_into = a
            members[a] |= members[b]
            conflicts[a] |= conflicts[b]
    _remove(statements, liveness.dead)
    return statements


class _Liveness:
    def __init__(self, variables: list[Local]) -> None:
        self.bits = {local: 1 << at for at, local in enumerate(dict.fromkeys(variables))}
        self.conflicts: dict[Local, int] = defaultdict(int)
        self.dead: set[Statement] = set()
        self._at_start: dict[Region, int] = defaultdict(int)
        self._at_end: dict[Region, int] = {}

    def solve(self, statements: list[Statement]) -> None:
        """Go over everything until what each loop needs at its start has stopped growing."""
        before = None
        while before != self._at_start:
            before = dict(self._at_start)
            self.dead.clear()
            self._needed(statements, 0)

    def _needed(self, statements: list[Statement], live: int) -> int:
        """The variables that are needed before the statements, given those needed after them."""
        for statement in reversed(statements):
            if isinstance(statement, Jump):
                live = self._at_end[statement.target]
            elif isinstance(statement, Region):
                self._at_end[statement] = live
                if isinstance(statement, Loop):
                    live = self._needed(statement.body, self._at_start[statement])
                    self._at_start[statement] = live
                else:
                    live = self._needed(statement.body, live)
            elif isinstance(statement, If):
                live = self._needed(statement.then, live) | self._needed(statement.otherwise, live)

            read = statement.expressions
            if isinstance(statement, Assign) and (target := statement.target.variable) in self.bits:
                if not live & self.bits[target]:
                    self.dead.add(statement)
                    continue
                live &= ~self.bits[target]
                self.conflicts[target] |= live & ~self.bits.get(statement.value.variable, 0)  # type: ignore[arg-type]
                read = [statement.value]
            for expression in read:
                for local in expression.variables():
                    live |= self.bits.get(local, 0)
        return live


def _remove(statements: list[Statement], dead: set[Statement]) -> None:
    def is_idle(statement: Statement) -> bool:
        if isinstance(statement, Assign) and statement.target.variable:
            return statement in dead or statement.value.is_variable(statement.target.variable)
        for suite in statement.suites:
            _remove(suite, dead)
        return False

    statements[:] = [statement for statement in statements if not is_idle(statement)]
