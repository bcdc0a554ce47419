"""The typed IR: blocks of nodes in single-assignment form, with structured control flow.

A node is both an instruction and its result. It describes one pixel or vertex; lanes and masks
are the business of a back end. A result is visible in the rest of its block and in the blocks
nested there, and passes any other border through a variable.

    op                  args                 attr
    const                                    the components; it belongs to no block
    add sub mul div rem and or xor shl shr min max lt le eq ne
                        a, b                 per component; a scalar stands for all components
    neg not abs sqrt floor round
                        a                    `round` takes halves to the even neighbour
    select              condition, a, b
    convert, bitcast    a                    floats become integers clamped, and NaN the lowest
    truncate            a                    float to int; any value if it does not fit
    construct           parts                their components, one after another
    swizzle             a                    the components to take
    builtin             arguments            the name of a GLSL function
    pick                index, choices       the index is clamped
    declare                                  a variable, at first zero; its length if an array
    read                variable[, index]
    write               variable, value[, index]
    if                  condition            two blocks
    block                                    one block, run once; attr says what it was in source
    loop                carried variables    one block, run until something leaves it
    leave                                    the enclosing `block` or `loop` node to leave

Variables that a loop carries are read only inside it. `facette.shader.stage` and
`facette.shader.textures` add a shader's inputs and outputs, and `facette.jit` the memory and
lane operations of kernels.
"""

from __future__ import annotations

import hashlib
from collections import defaultdict
from collections.abc import Callable, Iterator
from typing import Any

from facette.shader.types import Type

ARITHMETIC = frozenset(
    "add sub mul div rem and or xor shl shr min max lt le eq ne "
    "neg not abs sqrt floor round select convert bitcast truncate".split()
)
# These depend on their arguments alone and cannot fail, so they may be shared, moved or repeated.
PURE = ARITHMETIC | {"const", "construct", "swizzle", "builtin", "pick", "input", "uniform", "lane"}


class Node:
    __slots__ = ("args", "attr", "block", "blocks", "op", "type")

    def __init__(
        self, op: str, type: Type | None, args: tuple[Node, ...] = (), attr: Any = None
    ) -> None:
        self.op = op
        self.type: Any = type  # None where there is no result
        self.args = args
        self.attr = attr
        self.block: Block | None = None
        self.blocks: tuple[Block, ...] = ()


class Block:
    __slots__ = ("is_open", "nodes")

    def __init__(self) -> None:
        self.nodes: list[Node] = []
        self.is_open = False  # whether the tracer is inside it, and so may use its results

    def extend(self, nodes: list[Node]) -> None:
        for node in nodes:
            node.block = self
        self.nodes += nodes

    def walk(self) -> Iterator[Node]:
        """Every node in program order, those of nested blocks included."""
        for node in self.nodes:
            yield node
            for block in node.blocks:
                yield from block.walk()


def listing(body: Block) -> str:
    """The IR as text. Two blocks with the same listing do the same."""
    names: dict[Node, str] = {}
    lines: list[str] = []

    def name(node: Node) -> str:
        return f"{node.type}{node.attr}" if node.op == "const" else names[node]

    def add(block: Block, indent: str) -> None:
        for node in block.nodes:
            names[node] = f"%{len(names)}"
            attr = names[node.attr] if node.op == "leave" else node.attr
            args = ", ".join(map(name, node.args))
            lines.append(f"{indent}{names[node]}: {node.type} = {node.op}({args}) {attr!r}")
            for inner in node.blocks:
                add(inner, indent + "  ")
                lines.append(f"{indent}end")

    add(body, "")
    return "\n".join(lines)


def digest(body: Block) -> str:
    return hashlib.sha256(listing(body).encode()).hexdigest()


def pruned(body: Block, is_wanted: Callable[[Node], bool] = lambda node: True) -> Block:
    """A copy with only the wanted effects, such as outputs and stores, and what they depend on."""
    needs: dict[Node, list[Node]] = defaultdict(list)
    pending: list[Node] = []

    def survey(block: Block, enclosing: list[Node]) -> None:
        for node in block.nodes:
            needs[node] += [*enclosing, *(() if node.op == "loop" else node.args)]
            if node.op == "write":
                needs[node.args[0]].append(node)
            elif node.op == "leave":
                needs[node.attr].append(node)
            elif node.blocks:
                for inner in node.blocks:
                    survey(inner, [node])
            elif (node.type is None or node.op in ("call", "atomic")) and is_wanted(node):
                pending.append(node)

    survey(body, [])
    copies: dict[Node, Node] = {}
    while pending:
        if (node := pending.pop()) not in copies:
            copies[node] = node if node.op == "const" else Node(node.op, node.type, (), node.attr)
            pending += needs[node]

    def copied(block: Block) -> Block:
        result = Block()
        for node in block.nodes:
            if copy := copies.get(node):
                copy.args = tuple(copies[arg] for arg in node.args if arg in copies)
                copy.attr = copies[node.attr] if node.op == "leave" else node.attr
                copy.blocks = tuple(map(copied, node.blocks))
                result.extend([copy])
        return result

    return copied(body)
