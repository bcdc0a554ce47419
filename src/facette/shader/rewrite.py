"""Rewrites a Python function so that its control flow can act on traced values.

Python offers no hook for `if`, `while` or `and`. So each suite becomes a nested function, and
the statement a call to `facette.shader.statements`, which runs it as plain Python where the
condition is known and traces it where it is not:

    if d < 0.001:            def _then_():
        hit = True               nonlocal hit
        break                    hit = True
                                 _facette_.jump("loop")
                             _facette_.if_(d < 0.001, _then_, _else_, ("hit",))

Line numbers stay as they are, so errors point into the original file.
"""

from __future__ import annotations

import ast
import copy
import re
from collections.abc import Sequence
from types import CodeType
from typing import Any, cast

from facette.shader.source import definition_of

RUNTIME = "_facette_"
_NESTED_SCOPES = (ast.Lambda, ast.ListComp, ast.SetComp, ast.DictComp, ast.GeneratorExp)
_NO_HOOK = (ast.In, ast.NotIn, ast.Is, ast.IsNot)  # comparisons that a value cannot take over


def rewritten(code: CodeType, module_globals: dict[str, Any]) -> CodeType | None:
    """The code with traceable control flow, or None if Python has no source for it.

    The result has the same free variables, and `RUNTIME` as one more.
    """
    if (definition := definition_of(code, module_globals)) is None:
        return None
    # The function object has these already.
    definition.args.defaults = []
    definition.args.kw_defaults = [None] * len(definition.args.kwonlyargs)
    _take_out_of_class(definition, code)
    function = _Rewriter(_Scope([])).visit(definition)
    if isinstance(function, ast.FunctionDef):  # under its own name it would hide the original
        function.decorator_list, function.name = [], "_function_"
        vars(function).get("type_params", []).clear()  # as in `def lerp[T]`, a scope around it
    statement = function if isinstance(function, ast.stmt) else ast.Expr(function)
    outer = _define("_outer_", [RUNTIME, *code.co_freevars], [statement])
    _locate(outer, definition)
    compiled = compile(ast.Module([outer], []), code.co_filename, "exec")
    for _ in range(2):
        compiled = next(each for each in compiled.co_consts if isinstance(each, CodeType))
    return compiled.replace(co_name=code.co_name, co_qualname=code.co_qualname)


def _take_out_of_class(definition: ast.AST, code: CodeType) -> None:
    """Spell out what Python infers in a method: private names, and the arguments of `super`."""
    classes = re.findall(r"(\w+)\.(?!<locals>)", code.co_qualname)
    for node in ast.walk(definition) if classes else ():
        if isinstance(node, ast.Attribute) and re.fullmatch(r"__.*(?<!__)", node.attr):
            node.attr = f"_{classes[-1].lstrip('_')}{node.attr}"
        elif isinstance(node, ast.Call) and getattr(node.func, "id", "") == "super":
            names = ("__class__", *code.co_varnames[:1])
            node.args = node.args or [ast.copy_location(_name(each), node) for each in names]


class _Scope:
    """What a function's own statements bind, declare and do."""

    def __init__(self, body: Sequence[ast.AST], parameters: Sequence[str] = ()) -> None:
        self.kinds: set[type] = set()
        declared: dict[type, set[str]] = {ast.Nonlocal: set(), ast.Global: set()}
        bound, pending = set(), list(body)
        while pending:
            node = pending.pop()
            self.kinds.add(type(node))
            if name := _bound_by(node):
                bound.add(name)
            if isinstance(node, ast.Nonlocal | ast.Global):
                declared[type(node)].update(node.names)
            elif not isinstance(node, (ast.Name, ast.FunctionDef, ast.ClassDef, *_NESTED_SCOPES)):
                pending += ast.iter_child_nodes(node)
        self.outer, self.globals = declared.values()
        self.locals = bound - self.outer - self.globals - {*parameters}
        self.variables = self.locals | self.outer | {*parameters}


def _bound_by(node: ast.AST) -> str | None:
    if isinstance(node, ast.Name):
        return None if isinstance(node.ctx, ast.Load) else node.id
    if isinstance(node, ast.alias):
        return (node.asname or node.name).partition(".")[0]
    return node.name if isinstance(node, ast.FunctionDef | ast.ClassDef | ast.MatchAs) else None


def _locate(new: Any, original: Any) -> None:
    """Put new nodes at the start of an original one. Python reports a call at its last line."""
    if not hasattr(new, "lineno"):
        new.lineno = new.end_lineno = original.lineno
        new.col_offset = new.end_col_offset = original.col_offset
        for child in ast.iter_child_nodes(new):
            _locate(child, original)


def _name(name: str, context: ast.expr_context | None = None) -> ast.Name:
    return ast.Name(name, context or ast.Load())


def _call(name: str, *args: ast.expr) -> ast.Call:
    return ast.Call(ast.Attribute(_name(RUNTIME), name, ast.Load()), list(args), [])


def _parameters(names: Sequence[str]) -> ast.arguments:
    return ast.arguments([], [ast.arg(name) for name in names], None, [], [], None, [])


def _define(name: str, parameters: Sequence[str], body: list[ast.stmt]) -> ast.FunctionDef:
    fields: Any = {"type_params": []} if "type_params" in ast.FunctionDef._fields else {}
    return ast.FunctionDef(name, _parameters(parameters), body, [], None, **fields)


def _thunk(value: ast.expr) -> ast.Lambda:
    return ast.Lambda(_parameters([]), value)


class _Rewriter(ast.NodeTransformer):
    def __init__(self, scope: _Scope) -> None:
        self.scope = scope
        self.has_suites = not scope.kinds.isdisjoint((ast.If, ast.For, ast.While))
        self.assigned: set[str] = set()  # whole or in part, by the suites visited last

    def visit(self, node: Any) -> Any:
        if name := _bound_by(node):
            self.assigned.add(name)
        if isinstance(node, ast.Name | ast.Constant | ast.expr_context | ast.operator):
            return node
        result = super().visit(node)
        if result is not node:
            for each in result if isinstance(result, list) else [result]:
                _locate(each, node)
        return result

    def _statements(self, body: Sequence[ast.stmt]) -> list[ast.stmt]:
        results: list[ast.stmt] = []
        for statement in body:
            if self.scope.globals and isinstance(statement, ast.Assign | ast.AugAssign):
                for name in sorted(_Scope([statement]).locals & self.scope.globals):
                    results.append(ast.Expr(_call("assigning_global", ast.Constant(name))))
                    _locate(results[-1], statement)
            visited = self.visit(statement)
            results += visited if isinstance(visited, list) else [visited]
        return results

    def _suites(self, **bodies: Sequence[ast.stmt]) -> tuple[list[ast.stmt], ast.expr]:
        """A nested function for each body, and the variables that any of them assigns."""
        before, self.assigned = self.assigned, set()
        visited = {name: self._statements(body) or [ast.Pass()] for name, body in bodies.items()}
        assigned = sorted(self.assigned & self.scope.variables)
        self.assigned |= before
        head = _declarations(assigned, self.scope.globals)
        suites = [_define(n, ["_item_"] * (n == "_for_"), head + v) for n, v in visited.items()]
        return cast(list[ast.stmt], suites), _names(assigned)

    def visit_FunctionDef(self, node: ast.FunctionDef) -> ast.FunctionDef:
        parameters = [each for each in ast.iter_child_nodes(node.args) if isinstance(each, ast.arg)]
        scope = _Scope(node.body, [each.arg for each in parameters])
        if not scope.kinds.isdisjoint((ast.Yield, ast.YieldFrom)):
            return node
        for each in parameters:
            each.annotation = None
        inner, outer = _Rewriter(scope), sorted(scope.outer)
        inner.has_suites |= bool(outer)
        body = _declarations(outer, scope.globals)
        if inner.has_suites:
            # A bare annotation makes a name local without giving it a value.
            nothing = ast.Constant(None)
            body += [ast.AnnAssign(_name(n, ast.Store()), nothing, None, 1) for n in scope.locals]
            run = _call("function", _name("_body_"), _names(outer), ast.Constant(node.name))
            body += [*inner._suites(_body_=node.body)[0], ast.Return(run)]
        else:
            body += inner._statements(node.body)
        for statement in body:
            _locate(statement, node)
        node.body, node.returns = body, None
        return node

    def visit_ClassDef(self, node: ast.ClassDef) -> ast.stmt:
        return node

    def visit_Nonlocal(self, node: ast.stmt) -> ast.stmt:
        return ast.Pass()

    visit_Global = visit_Nonlocal

    def _visit_nested_scope(self, node: ast.expr) -> ast.AST:
        return _Rewriter(_Scope([])).generic_visit(node)

    visit_Lambda = visit_ListComp = visit_SetComp = _visit_nested_scope
    visit_DictComp = visit_GeneratorExp = _visit_nested_scope

    def visit_If(self, node: ast.If) -> list[ast.stmt]:
        test = self.visit(node.test)
        suites, assigned = self._suites(_then_=node.body, _else_=node.orelse)
        return [*suites, ast.Expr(_call("if_", test, _name("_then_"), _name("_else_"), assigned))]

    def visit_While(self, node: ast.While) -> list[ast.stmt]:
        test = [ast.copy_location(ast.Expr(node.test), node.test)]
        suites: Any
        suites, assigned = self._suites(_test_=test, _while_=node.body, _else_=node.orelse)
        suites[0].body[-1] = ast.Return(suites[0].body[-1].value)
        names = map(_name, ("_test_", "_while_", "_else_"))
        return [*suites, ast.Expr(_call("while_", *names, assigned))]

    def visit_For(self, node: ast.For) -> list[ast.stmt]:
        items, take_item = self.visit(node.iter), ast.Assign([node.target], _name("_item_"))
        _locate(take_item, node.target)
        suites, assigned = self._suites(_for_=[take_item, *node.body], _else_=node.orelse)
        return [*suites, ast.Expr(_call("for_", items, _name("_for_"), _name("_else_"), assigned))]

    def visit_Break(self, node: ast.Break) -> ast.stmt:
        return ast.Expr(_call("jump", ast.Constant("loop")))

    def visit_Continue(self, node: ast.Continue) -> ast.stmt:
        return ast.Expr(_call("jump", ast.Constant("iteration")))

    def visit_Return(self, node: ast.Return) -> ast.stmt:
        result = self.visit(node.value or ast.Constant(None))
        if not self.has_suites:
            return ast.Return(result)
        return ast.Expr(_call("jump", ast.Constant("function"), result))

    def visit_Assign(self, node: ast.Assign) -> list[ast.stmt]:
        value = self.visit(node.value)
        if all(isinstance(target, ast.Name) for target in node.targets):
            return [ast.Assign(list(map(self.visit, node.targets)), value)]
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
            return ast.Assign([self.visit(node.target)], value)
        old = copy.deepcopy(node.target)
        old.ctx = ast.Load()
        new = ast.copy_location(ast.BinOp(old, node.op, node.value), node)
        return self.visit_Assign(ast.Assign([node.target], new))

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
            return [ast.Assign([self.visit(target)], _name(source))]

        path: list[ast.expr] = []
        while isinstance(target, ast.Attribute | ast.Subscript):
            key = ast.Constant(target.attr) if isinstance(target, ast.Attribute) else None
            step = [ast.Constant(key is not None), key or self._key(target.slice)]  # type: ignore[union-attr]
            path.insert(0, ast.Tuple(step, ast.Load()))
            target = target.value
        arguments = (self.visit(target), ast.Tuple(path, ast.Load()), _name(source))
        if isinstance(target, ast.Name) and target.id in self.scope.variables:
            self.assigned.add(target.id)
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
        callee, node.func = node.func, _call("traceable", node.func)
        _locate(node.func, callee)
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
        if len(node.ops) == 1 and not isinstance(node.ops[0], _NO_HOOK):
            return node
        links = [
            ast.Tuple([ast.Constant(type(op).__name__), _thunk(right)], ast.Load())
            for op, right in zip(node.ops, node.comparators, strict=True)
        ]
        return _call("compare", node.left, *links)


def _names(names: Sequence[str]) -> ast.expr:
    return ast.Tuple([ast.Constant(name) for name in names], ast.Load())


def _declarations(outer: list[str], global_names: set[str]) -> list[ast.stmt]:
    pairs = ((ast.Nonlocal, outer), (ast.Global, sorted(global_names)))
    return [kind(names) for kind, names in pairs if names]
