"""Which values differ between lanes, and where lanes part ways."""

from facette.shader.ir import PURE, Block, Node

_SAME_IN_ALL_LANES = {"lane_bits", "from_lane", "reduce", "call", "atomic"}


class Divergence:
    """Everything starts as uniform, and turns varying until nothing changes.

    An `if` diverges when its condition varies. A `leave` is masked, and no jump, when a divergent
    construct lies between it and its target; all that it leaves then diverges too. A write is
    masked when a divergent construct lies between it and its variable, which then varies.
    """

    def __init__(self, body: Block) -> None:
        self.varying: set[Node] = set()
        self.divergent: set[Node] = set()
        self.masked: set[Node] = set()  # writes and leaves
        self.leaky: set[Node] = set()  # constructs from which some lanes may go further out
        self._depth: dict[Node, int] = {}  # of each variable, in constructs
        size = -1
        while size != (size := len(self.varying) + len(self.divergent) + len(self.masked)):
            self._visit(body, [])

    def _visit(self, block: Block, enclosing: list[Node]) -> None:
        varying = self.varying
        for node in block.nodes:
            op = node.op
            if node.blocks:
                if op == "if" and node.args[0] in varying:
                    self.divergent.add(node)
                if op == "loop":
                    # What a loop carries is dead in lanes that have left it, so it needs no mask.
                    self._depth.update(dict.fromkeys(node.args, len(enclosing) + 1))
                for inner in node.blocks:
                    self._visit(inner, [*enclosing, node])
            elif op == "leave":
                between = enclosing[enclosing.index(node.attr) + 1 :]
                if not self.divergent.isdisjoint(between):
                    self.masked.add(node)
                    self.leaky.update(between)
                    self.divergent.update(c for c in (*between, node.attr) if c.op != "if")
            elif op == "write":
                variable, value = node.args
                if not self.divergent.isdisjoint(enclosing[self._depth[variable] :]):
                    self.masked.add(node)
                if node in self.masked or value in varying:
                    varying.add(variable)
            elif op == "declare":
                self._depth.setdefault(node, len(enclosing))
            elif op == "lane" or not (op in _SAME_IN_ALL_LANES or varying.isdisjoint(node.args)):
                varying.add(node)


def hoist_invariants(block: Block, varying: set[Node]) -> None:
    """Compute before a loop whatever is the same in all its iterations.

    From under a condition only scalars are taken, which cost little if they are never needed.
    """
    nodes, block.nodes = block.nodes, []
    for node in nodes:
        for inner in node.blocks:
            hoist_invariants(inner, varying)
        if node.op == "loop":
            body = node.blocks[0]
            block.extend(_take_invariants(body, set(body.walk()) | {*node.args}, varying, True))
        block.nodes.append(node)


def _take_invariants(
    block: Block, inside: set[Node], varying: set[Node], always_runs: bool
) -> list[Node]:
    nodes, block.nodes, taken = block.nodes, [], []
    for node in nodes:
        if (
            node.op in PURE
            and inside.isdisjoint(node.args)
            and (always_runs or node not in varying)
        ):
            inside.remove(node)
            taken.append(node)
            continue
        block.nodes.append(node)
        for inner in node.blocks:
            taken += _take_invariants(inner, inside, varying, always_runs and node.op == "block")
    return taken
