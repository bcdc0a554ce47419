"""Rewrites a Python function so that its control flow can act on traced values.

Python offers no hook for `if`, `while` or `and`. So each suite becomes a nested function, and
the statement a call to `facette.shader.statements`, which runs it as plain Python where the
condition is known and traces it where it is not:

    if d < 0.001:            def _then_():
        hit = True               nonlocal hit
        break                    hit = True
                                 _facette_.break_()
                             _facette_.if_(d < 0.001, _then_, None, ("hit",))

Line numbers stay as they are, so errors point into the original file.
"""

from __future__ import annotations

import ast
import linecache
import pickle
from collections.abc import Iterator, Sequence
from functools import lru_cache
from types import CodeType
from typing import Any

RUNTIME = "_facette_"
_SCOPES = (ast.FunctionDef, ast.AsyncFunctionDef, ast.Lambda, ast.ClassDef)
_COMPREHENSIONS = (ast.ListComp, ast.SetComp, ast.DictComp, ast.GeneratorExp)


def rewritten(code: CodeType, module_globals: dict[str, Any]) -> CodeType | None:
    """The code with traceable control flow, or None if Python has no source for it.

    The result has the same free variables, and `RUNTIME` as one more.
    """
    definition = _definition_of(code, "".join(linecache.getlines(code.co_filename, module_globals)))
    if definition is None:
        return None
    function = _Rewriter(set()).visit(_copied(definition))
    if isinstance(function, ast.FunctionDef):
        function.decorator_list, function.name = [], "_function_"
    else:
        function = ast.Expr(function)
    function_arguments = getattr(function, "value", function).args
    function_arguments.defaults = []
    function_arguments.kw_defaults = [None] * len(function_arguments.kwonlyargs)
    module = ast.Module([_define("_outer_", [RUNTIME, *code.co_freevars], [function])], [])
    compiled = compile(ast.fix_missing_locations(module), code.co_filename, "exec")
    for _ in range(2):
        compiled = next(each for each in compiled.co_consts if isinstance(each, CodeType))
    return compiled.replace(co_name=code.co_name, co_qualname=code.co_qualname)


@lru_cache(maxsize=32)
def _definitions(source: str) -> dict[tuple[str, int], list[ast.FunctionDef | ast.Lambda]]:
    found: dict[tuple[str, int], list[ast.FunctionDef | ast.Lambda]] = {}
    try:
        tree = ast.parse(source)
    except SyntaxError:
        return found
    for node in ast.walk(tree):
        if isinstance(node, ast.FunctionDef):
            first_line = (node.decorator_list or [node])[0].lineno
            found.setdefault((node.name, first_line), []).append(node)
        elif isinstance(node, ast.Lambda):
            found.setdefault(("<lambda>", node.lineno), []).append(node)
    return found


def _definition_of(code: CodeType, source: str) -> ast.FunctionDef | ast.Lambda | None:
    candidates = _definitions(source).get((code.co_name, code.co_firstlineno), [])
    if len(candidates) > 1:  # lambdas on one line: the code lies in the body of its own
        spans = [(line, start) for line, _, start, end in code.co_positions() if line and end]
        candidates = [
            node
            for node in candidates
            if spans and min(spans) >= (node.body.lineno, node.body.col_offset)  # type: ignore[union-attr]
            if max(spans) <= (node.end_lineno, node.end_col_offset)
        ][-1:]
    names = code.co_varnames[: code.co_argcount]
    for node in candidates:
        if tuple(each.arg for each in node.args.posonlyargs + node.args.args) == names:
            return node
    return None


def _in_scope(nodes: Sequence[ast.AST]) -> Iterator[ast.AST]:
    """The nodes and their descendants, short of the insides of nested scopes."""
    for node in nodes:
        yield node
        if not isinstance(node, _SCOPES + _COMPREHENSIONS):
            yield from _in_scope(list(ast.iter_child_nodes(node)))


def _root(target: ast.expr) -> ast.expr:
    while isinstance(target, ast.Attribute | ast.Subscript):
        target = target.value
    return target


def _bound(nodes: Sequence[ast.AST]) -> set[str]:
    names = set()
    for node in _in_scope(nodes):
        if isinstance(node, ast.Name) and not isinstance(node.ctx, ast.Load):
            names.add(node.id)
        elif isinstance(node, ast.alias):
            names.add((node.asname or node.name).partition(".")[0])
        elif isinstance(node, ast.FunctionDef | ast.ClassDef | ast.MatchAs) and node.name:
            names.add(node.name)
    return names


def _declared(nodes: Sequence[ast.AST], kind: type[ast.Global | ast.Nonlocal]) -> set[str]:
    return {name for node in _in_scope(nodes) if isinstance(node, kind) for name in node.names}


def _name(name: str, context: ast.expr_context | None = None) -> ast.Name:
    return ast.Name(name, context or ast.Load())


def _call(name: str, *args: ast.expr) -> ast.Call:
    return ast.Call(ast.Attribute(_name(RUNTIME), name, ast.Load()), list(args), [])


def _parameters(names: Sequence[str]) -> ast.arguments:
    return ast.arguments([], [ast.arg(name) for name in names], None, [], [], None, [])


def _define(name: str, parameters: Sequence[str], body: list[ast.stmt]) -> ast.FunctionDef:
    definition: Any = ast.parse(f"def {name}(): pass").body[0]
    definition.args, definition.body = _parameters(parameters), body
    del definition.lineno, definition.end_lineno, definition.col_offset, definition.end_col_offset
    return definition


def _thunk(value: ast.expr) -> ast.Lambda:
    return ast.Lambda(_parameters([]), value)


class _Rewriter(ast.NodeTransformer):
    def __init__(self, variables: set[str], global_names: set[str] | None = None) -> None:
        self.variables = variables  # those that the function being rewritten can assign
        self.global_names = global_names or set()

    def visit(self, node: ast.AST) -> Any:
        result = super().visit(node)
        if isinstance(node, ast.stmt | ast.expr) and hasattr(node, "lineno"):
            for each in result if isinstance(result, list) else [result]:
                if not hasattr(each, "lineno"):
                    # Python reports a call at its last line, so a statement keeps only its first.
                    each.lineno = each.end_lineno = node.lineno
                    each.col_offset = each.end_col_offset = node.col_offset
        return result

    def _statements(self, body: Sequence[ast.stmt]) -> list[ast.stmt]:
        results = [self.visit(statement) for statement in body]
        return [each for r in results for each in (r if isinstance(r, list) else [r])]

    def _assigned(self, nodes: Sequence[ast.AST]) -> list[str]:
        """The variables that the nodes assign, whole or in part."""
        roots = [
            _root(node)
            for node in _in_scope(nodes)
            if isinstance(node, ast.Attribute | ast.Subscript) and isinstance(node.ctx, ast.Store)
        ]
        names = _bound(nodes) | {root.id for root in roots if isinstance(root, ast.Name)}
        return sorted(names & self.variables)

    def _suite(
        self, name: str, body: Sequence[ast.stmt], assigned: list[str], *parameters: str
    ) -> ast.FunctionDef:
        head: list[ast.stmt] = [ast.Nonlocal(assigned)] if assigned else []
        head += [ast.Global(sorted(self.global_names))] if self.global_names else []
        return _define(name, parameters, head + (self._statements(body) or [ast.Pass()]))

    def visit_FunctionDef(self, node: ast.FunctionDef) -> ast.FunctionDef:
        inside = list(_in_scope(node.body))
        if any(isinstance(each, ast.Yield | ast.YieldFrom) for each in inside):
            return node
        parameters = {each.arg for each in ast.walk(node.args) if isinstance(each, ast.arg)}
        outer, global_names = _declared(node.body, ast.Nonlocal), _declared(node.body, ast.Global)
        local = _bound(node.body) - parameters - outer - global_names
        inner = _Rewriter(local | parameters | outer, global_names)

        # A bare annotation makes a name local without giving it a value.
        head: list[ast.stmt] = [ast.Nonlocal(sorted(outer))] if outer else []
        head += [
            ast.AnnAssign(_name(name, ast.Store()), ast.Constant(None), None, 1) for name in local
        ]
        body = inner._suite("_body_", node.body, inner._assigned(node.body))
        run = _call("function", _name("_body_"), _names(sorted(outer)), ast.Constant(node.name))
        node.body, node.returns = [*head, body, ast.Return(run)], None
        for each in ast.walk(node.args):
            if isinstance(each, ast.arg):
                each.annotation = None
        return node

    def visit_ClassDef(self, node: ast.ClassDef) -> ast.stmt:
        return node

    def visit_Nonlocal(self, node: ast.stmt) -> ast.stmt:
        return ast.Pass()

    visit_Global = visit_Nonlocal

    def visit_If(self, node: ast.If) -> list[ast.stmt]:
        assigned = self._assigned(node.body + node.orelse)
        test = self.visit(node.test)
        return [
            self._suite("_then_", node.body, assigned),
            self._suite("_else_", node.orelse, assigned),
            ast.Expr(_call("if_", test, _name("_then_"), _name("_else_"), _names(assigned))),
        ]

    def visit_While(self, node: ast.While) -> list[ast.stmt]:
        assigned = self._assigned([node])
        test = self._suite("_test_", [], assigned)
        test.body.append(ast.Return(self.visit(node.test)))
        return [test, *self._loop("while_", _name("_test_"), node.body, node.orelse, assigned)]

    def visit_For(self, node: ast.For) -> list[ast.stmt]:
        assigned = self._assigned([node.target, *node.body, *node.orelse])
        take_item = ast.copy_location(ast.Assign([node.target], _name("_item_")), node.target)
        body = [take_item, *node.body]
        return self._loop("for_", self.visit(node.iter), body, node.orelse, assigned, "_item_")

    def _loop(
        self,
        kind: str,
        head: ast.expr,
        body: list[ast.stmt],
        orelse: list[ast.stmt],
        assigned: list[str],
        *parameters: str,
    ) -> list[ast.stmt]:
        return [
            self._suite("_loop_", body, assigned, *parameters),
            self._suite("_else_", orelse, assigned),
            ast.Expr(_call(kind, head, _name("_loop_"), _name("_else_"), _names(assigned))),
        ]

    def visit_Break(self, node: ast.Break) -> ast.stmt:
        return ast.Expr(_call("jump", ast.Constant("loop")))

    def visit_Continue(self, node: ast.Continue) -> ast.stmt:
        return ast.Expr(_call("jump", ast.Constant("iteration")))

    def visit_Return(self, node: ast.Return) -> ast.stmt:
        return ast.Expr(_call("return_", self.visit(node.value or ast.Constant(None))))

    def visit_Assign(self, node: ast.Assign) -> list[ast.stmt]:
        value = self.visit(node.value)
        if all(isinstance(target, ast.Name) for target in node.targets):
            return [ast.Assign(node.targets, value)]
        stores = [each for target in node.targets for each in self._store(target, "_value_")]
        return [ast.Assign([_name("_value_", ast.Store())], value), *stores]

    def visit_AnnAssign(self, node: ast.AnnAssign) -> Any:
        return (
            self.visit_Assign(ast.Assign([node.target], node.value)) if node.value else ast.Pass()
        )

    def visit_AugAssign(self, node: ast.AugAssign) -> Any:
        if isinstance(node.target, ast.Name):
            # In place, `color += x` would change a NumPy constant that other code shares.
            operation = ast.Constant(type(node.op).__name__)
            value = _call("updated", _name(node.target.id), operation, self.visit(node.value))
            return ast.Assign([node.target], value)
        old = _copied(node.target)
        old.ctx = ast.Load()
        return self.visit_Assign(ast.Assign([node.target], ast.BinOp(old, node.op, node.value)))

    def _store(self, target: ast.expr, source: str) -> list[ast.stmt]:
        """Values are immutable, so `color.rgb = x` gives `color` a changed copy."""
        if isinstance(target, ast.Tuple | ast.List):
            names = [f"{source}{index}_" for index in range(len(target.elts))]
            slots: list[ast.expr] = [_name(name, ast.Store()) for name in names]
            stores = []
            for index, each in enumerate(target.elts):
                if isinstance(each, ast.Starred):
                    slots[index], each = ast.Starred(slots[index], ast.Store()), each.value
                stores += self._store(each, names[index])
            return [ast.Assign([ast.Tuple(slots, ast.Store())], _name(source)), *stores]
        if isinstance(target, ast.Name):
            return [ast.Assign([target], _name(source))]

        path: list[ast.expr] = []
        while isinstance(target, ast.Attribute | ast.Subscript):
            key = ast.Constant(target.attr) if isinstance(target, ast.Attribute) else None
            step = [ast.Constant(key is not None), key or self._key(target.slice)]  # type: ignore[union-attr]
            path.insert(0, ast.Tuple(step, ast.Load()))
            target = target.value
        arguments = (self.visit(target), ast.Tuple(path, ast.Load()), _name(source))
        if isinstance(target, ast.Name) and target.id in self.variables:
            return [ast.Assign([_name(target.id, ast.Store())], _call("stored", *arguments))]
        return [ast.Expr(_call("store_in_place", *arguments))]

    def _key(self, key: ast.expr) -> ast.expr:
        return ast.Subscript(
            ast.Attribute(_name(RUNTIME), "KEY", ast.Load()), self.visit(key), ast.Load()
        )

    def visit_Subscript(self, node: ast.Subscript) -> ast.AST:
        if not isinstance(node.ctx, ast.Load) or isinstance(node.slice, ast.Constant | ast.Slice):
            return self.generic_visit(node)
        return _call("item", self.visit(node.value), self._key(node.slice))

    def visit_Call(self, node: ast.Call) -> ast.Call:
        self.generic_visit(node)
        node.func = ast.copy_location(_call("traceable", node.func), node.func)
        return node

    def visit_IfExp(self, node: ast.IfExp) -> ast.expr:
        self.generic_visit(node)
        return _call("choice", node.test, _thunk(node.body), _thunk(node.orelse))

    def visit_BoolOp(self, node: ast.BoolOp) -> ast.expr:
        self.generic_visit(node)
        result = node.values[-1]
        for value in reversed(node.values[:-1]):
            result = _call("and_" if isinstance(node.op, ast.And) else "or_", value, _thunk(result))
        return result

    def visit_UnaryOp(self, node: ast.UnaryOp) -> ast.expr:
        self.generic_visit(node)
        return _call("not_", node.operand) if isinstance(node.op, ast.Not) else node

    def visit_Compare(self, node: ast.Compare) -> ast.expr:
        self.generic_visit(node)
        if len(node.ops) == 1 and not isinstance(node.ops[0], ast.In | ast.NotIn):
            return node
        links = [
            ast.Tuple([ast.Constant(type(op).__name__), _thunk(right)], ast.Load())
            for op, right in zip(node.ops, node.comparators, strict=True)
        ]
        return _call("compare", node.left, *links)


def _names(names: Sequence[str]) -> ast.expr:
    return ast.Tuple([ast.Constant(name) for name in names], ast.Load())


def _copied(node: ast.AST) -> Any:
    return pickle.loads(pickle.dumps(node))  # several times faster than `copy.deepcopy`
