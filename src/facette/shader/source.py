"""Finds the syntax tree of a function, in a file or a notebook cell."""

from __future__ import annotations

import ast
import linecache
from collections.abc import Iterable
from functools import lru_cache
from types import CodeType
from typing import Any

Definition = ast.FunctionDef | ast.Lambda


def definition_of(code: CodeType, module_globals: dict[str, Any]) -> Definition | None:
    """A tree that the caller may change, or None if Python has no source for the code."""
    linecache.checkcache(code.co_filename)  # a module may have been edited and loaded again
    source = "".join(linecache.getlines(code.co_filename, module_globals))
    key = (code.co_name, code.co_firstlineno)
    # Copying a tree costs more than parsing it. So a file's own functions and methods are handed
    # out once each from one parse, and anything else is parsed anew.
    if unused := _outer_definitions(source).pop(key, None):
        candidates = [unused]
    else:
        candidates = [node for node in ast.walk(_parsed(source)) if _key(node) == key]  # type: ignore[misc]

    if len(candidates) > 1:
        candidates = [node for node in candidates if _lies_in(code, node)][-1:]
    for node in candidates:
        parameters = tuple(each.arg for each in node.args.posonlyargs + node.args.args)
        if parameters == code.co_varnames[: code.co_argcount]:
            return node
    return None


def _parsed(source: str) -> ast.Module:
    try:
        return ast.parse(source)
    except SyntaxError:  # the file has been edited since it ran
        return ast.Module([], [])


def _key(node: ast.AST) -> tuple[str, int] | None:
    if isinstance(node, ast.FunctionDef):
        return node.name, min([node.lineno, *(each.lineno for each in node.decorator_list)])
    return ("<lambda>", node.lineno) if isinstance(node, ast.Lambda) else None


@lru_cache(maxsize=64)
def _outer_definitions(source: str) -> dict[Any, Definition]:
    def functions(body: Iterable[ast.stmt]) -> Iterable[ast.FunctionDef]:
        for node in body:
            if isinstance(node, ast.ClassDef):
                yield from functions(node.body)
            elif isinstance(node, ast.FunctionDef):
                yield node

    return {_key(node): node for node in functions(_parsed(source).body)}


def _lies_in(code: CodeType, node: Any) -> bool:
    """Tells apart lambdas that start on one line."""
    places = [(line, start) for line, _, start, end in code.co_positions() if line and end]
    first, last = (node.body.lineno, node.body.col_offset), (node.end_lineno, node.end_col_offset)
    return bool(places) and first <= min(places) and max(places) <= last
