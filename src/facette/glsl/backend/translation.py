"""A shader's nodes as statements. A value that is used once joins the expression that uses it."""

from collections import Counter
from functools import reduce

from facette.glsl.backend import syntax
from facette.glsl.backend.interface import Interface
from facette.glsl.backend.library import Library
from facette.glsl.backend.operations import Operations, clamped, look_up
from facette.glsl.backend.syntax import (
    Assign,
    Expression,
    If,
    Jump,
    Line,
    Local,
    Loop,
    Region,
    Statement,
    infix,
    literal,
    use,
)
from facette.shader.ir import Block, Node
from facette.shader.types import Type, bool_, int_, type_for

_MAX_WIDTH = 44  # an expression longer than this gets a line of its own
_HINTS = {
    "length": "len", "distance": "dist", "normalize": "dir", "texture": "texel",
    "derivative": "slope", "read": "x", "declare": "x",
}  # fmt: skip


class Translation:
    def __init__(self, interface: Interface, stage: str) -> None:
        self.library, self._interface, self._stage = Library(), interface, stage
        self._operations = Operations(self.library, self._held)
        body = interface.shaders[stage].body
        self._inlined = _used_once_nearby(body)
        self._values: dict[Node, Expression] = {}
        self._regions: dict[Node, Region] = {}
        self.statements: list[Statement] = []

        # GL leaves derivatives undefined once a neighbour is discarded, so the discard waits.
        self._discarded = None
        if _needs_neighbours_after_discard(body):
            self._discarded = self._assigned(literal(bool_, [False]), "discarded")
        self._translate(body)
        if stage == "vertex":
            self.statements += interface.vertex_stand_ins()
        elif reasons := [*filter(None, [self._discarded]), *interface.clipped()]:
            any_reason = reduce(lambda a, b: infix(bool_, a, "||", b), reasons)
            self.statements.append(If(any_reason, [Line("discard;")]))

    def _assigned(self, value: Expression, hint: str = "t") -> Expression:
        variable = use(Local(value.type, "is" if value.type is bool_ and len(hint) == 1 else hint))
        self.statements.append(Assign(variable, value))
        return variable

    def _held(self, value: Expression) -> Expression:
        return value if value.is_plain else self._assigned(value)

    def _suite(self, block: Block) -> list[Statement]:
        outer, self.statements = self.statements, []
        self._translate(block)
        suite, self.statements = self.statements, outer
        return suite

    def _translate(self, block: Block) -> None:
        for node in block.nodes:
            args = [
                literal(arg.type, arg.attr) if arg.op == "const" else self._values[arg]
                for arg in (() if node.op == "loop" else node.args)
            ]
            if node.type is None:
                self.statements += self._effect(node, args)
                continue
            if node.op == "swizzle" and node not in self._inlined:
                args = [self._held(args[0])]
            value = self._value(node, args)
            is_inlined = node in self._inlined and value.width <= _MAX_WIDTH
            if not (value.is_plain or is_inlined) or _needs_neighbours(node):
                name = node.attr if node.op == "builtin" else node.op
                value = self._assigned(value, _HINTS.get(name, "t"))
            self._values[node] = value

    def _value(self, node: Node, args: list[Expression]) -> Expression:
        type, table = node.type, self._interface.table
        match node.op:
            case "input":
                return self._converted(self._interface.input(node.attr), type)
            case "uniform":
                uniform = syntax.name(type, table.uniforms[node.attr])
                return (
                    syntax.element(type, uniform, _row(node.attr.lengths, args))
                    if args
                    else uniform
                )
            case "texture":
                sampler = syntax.name(type, table.samplers[node.attr.sampler])
                return look_up(type, sampler, node.attr, args, self._stage)
            case "derivative":
                return self._operations.apply("builtin", type, args, ("dFdx", "dFdy")[node.attr])
            case "declare":
                return self._declared(type, node.attr)
            case "read" if len(args) == 1:
                return self._assigned(args[0], "x")
            case "read":
                entry = _entry(*args)
                entry.is_plain = False  # a later write may change it
                return entry
            case "select" if type is bool_ and node.args[0] in node.args[1:]:
                # This is what `and` and `or` leave behind.
                is_and = node.args[2] is node.args[0]
                return infix(type, args[0], "&&" if is_and else "||", args[1 if is_and else 2])
        return self._operations.apply(node.op, type, args, node.attr)

    def _converted(self, value: Expression, type: Type) -> Expression:
        if value.type.kind == type.kind:
            return value
        return self._operations.apply("convert", value.type.of(type.kind), [value])

    def _declared(self, type: Type, length: int | None) -> Expression:
        zero = literal(type, [0])
        if length is None:
            return self._assigned(zero, "x")
        array, index = use(Local(type, "array", length)), self._assigned(literal(int_, [0]))
        loop = Loop()
        loop.body = [
            If(syntax.comparison(index, ">=", literal(int_, [length])), [Jump(loop)]),
            Assign(syntax.element(type, array, index), zero),
            Assign(index, infix(int_, index, "+", literal(int_, [1]))),
        ]
        self.statements.append(loop)
        return array

    def _effect(self, node: Node, args: list[Expression]) -> list[Statement]:
        match node.op:
            case "write":
                variable, value, *index = args
                return [Assign(_entry(variable, *index) if index else variable, value)]
            case "output":
                target = self._interface.output(node.attr, args[0].type)
                value = self._converted(args[0], target.type)
                if value.type is not target.type:
                    rest = (0, 0, 1)[value.type.size - 1 :]
                    padding = [literal(type_for(value.type.kind), [number]) for number in rest]
                    value = syntax.constructed(target.type, value, *padding)
                return [Assign(target, value)]
            case "discard" if self._discarded:
                return [Assign(self._discarded, literal(bool_, [True]))]
            case "discard":
                return [Line("discard;")]
            case "if":
                return [If(args[0], *map(self._suite, node.blocks))]
            case "leave":
                return [Jump(self._regions[node.attr])]
        region = self._regions[node] = Loop() if node.op == "loop" else Region()
        region.body = self._suite(node.blocks[0])
        kind, _, function = node.attr.partition(" ")
        is_named = kind == "function" and function.isascii() and function.isidentifier()
        return [Line(f"// {function}()"), region] if is_named else [region]


def _entry(array: Expression, index: Expression) -> Expression:
    assert array.variable and array.variable.length
    return syntax.element(array.type, array, clamped(index, array.variable.length))


def _row(lengths: tuple[int, ...], indices: list[Expression]) -> Expression:
    """The one index that stands for those of nested arrays."""
    row, *others = map(clamped, indices, lengths)
    for length, index in zip(lengths[1:], others, strict=True):
        if row.constant and index.constant:
            row = literal(int_, [row.constant[0] * length + index.constant[0]])
        else:
            row = infix(int_, infix(int_, row, "*", literal(int_, [length])), "+", index)
    return row


def _used_once_nearby(body: Block) -> set[Node]:
    """The nodes with one use, and neither control flow nor a change of an array before it."""
    uses = Counter(arg for node in body.walk() for arg in _operands(node))
    found: set[Node] = set()
    for block in [body, *(block for node in body.walk() for block in node.blocks)]:
        recent: set[Node] = set()
        for node in block.nodes:
            found.update(arg for arg in node.args if arg in recent and uses[arg] == 1)
            recent.add(node)
            if node.blocks or (node.op == "write" and len(node.args) == 3):
                recent.clear()
    return found


def _operands(node: Node) -> tuple[Node, ...]:
    """`select(a, b, a)` is written `a && b`, and so uses `a` once."""
    if node.op == "select" and node.type is bool_ and node.args[0] in node.args[1:]:
        return node.args[1:]
    return node.args


def _needs_neighbours(node: Node) -> bool:
    """Such a value must not move into `?:` or `&&`, which neighbours may not enter."""
    return node.op == "derivative" or (
        node.op == "texture" and node.attr.mode in ("implicit", "bias")
    )


def _needs_neighbours_after_discard(body: Block) -> bool:
    has_discarded = False
    for node in body.walk():
        # In a loop, whatever comes before a discard also comes after it.
        scope = node.blocks[0].walk() if node.op == "loop" else [node]
        has_discarded = has_discarded or any(each.op == "discard" for each in scope)
        if has_discarded and _needs_neighbours(node):
            return True
    return False
