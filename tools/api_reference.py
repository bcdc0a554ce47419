"""Write docs/api from the signatures and docstrings of the public names."""

import inspect
import re
from functools import cached_property
from itertools import starmap
from pathlib import Path
from types import ModuleType

import facette as fc
from facette import gl

FOLDER = Path(__file__).resolve().parents[1] / "docs" / "api"
HEAD = """# API reference: {}

[Functions](functions.md) · [Scenes](scenes.md) · [Results](results.md) · [The pipeline](gl.md) ·
[Shader functions](../shaders.md#functions). `python tools/api_reference.py` writes these pages."""


class _Shown(str):
    __repr__ = str.__str__


def signature(thing):
    """Without annotations, which the source has for editors and type checkers."""
    try:
        parameters = inspect.signature(thing).parameters.values()
    except ValueError:  # an exception
        return ""
    bare = [
        each.replace(annotation=each.empty, default=_default(each.default))
        for each in parameters
        if each.name != "self" and not each.name.startswith("_")
    ]
    return str(inspect.Signature(bare))


def _default(value):
    value = tuple(value) if isinstance(value, fc.Color) else value
    is_plain = value is inspect.Parameter.empty or not re.search(r"[<{\n]|array", repr(value))
    return value if is_plain else _Shown("...")


def description(thing):
    """A docstring as Markdown, with its arguments as a list."""
    text = inspect.cleandoc(thing.__doc__ or "")
    if text.startswith(f"{getattr(thing, '__name__', '')}("):  # made by a dataclass
        return ""
    text = re.sub(r"^(Args|Attributes):\n", "", text, flags=re.MULTILINE)
    text = re.sub(r"^    (\w[\w, ]*): ", r"- `\1`: ", text, flags=re.MULTILINE)
    return re.sub(r"(?<=\S)\n {8}(?=\S)", "\n  ", text)


def members(kind):
    for name, member in vars(kind).items():
        if name.startswith("_"):
            continue
        if isinstance(member, property | cached_property):
            shown = name
        elif inspect.isroutine(member) and callable(getattr(kind, name)):
            shown, member = name + signature(getattr(kind, name)), getattr(kind, name)
        else:
            continue
        summary = " ".join(description(member).split("\n\n")[0].split())
        yield f"| `{shown}` | {summary.replace('|', '&#124;')} |"


def entry(name, thing):
    parts = [f"## {name}\n`{name}{signature(thing)}`", description(thing)]
    if inspect.isclass(thing) and (rows := list(members(thing))):
        parts.append("\n".join(["| Member | |", "|---|---|", *rows]))
    return "\n\n".join(filter(None, parts))


def own_functions(module):
    return {
        name: function
        for name, function in inspect.getmembers(module, inspect.isfunction)
        if function.__module__ == module.__name__ and not name.startswith("_")
    }


def pages():
    """The text of each, by its file's name."""
    names = {f"fc.{name}": getattr(fc, name) for name in fc.__all__}
    functions = {name: each for name, each in names.items() if inspect.isfunction(each)}
    for prefix, module in names.items():
        if isinstance(module, ModuleType):
            functions |= {f"{prefix}.{name}": each for name, each in own_functions(module).items()}
    classes = {name: each for name, each in names.items() if inspect.isclass(each)}
    scenes = {n: each for n, each in classes.items() if each.__module__.startswith("facette.scene")}
    groups = {
        "functions": functions,
        "scenes": scenes,
        "results": {name: each for name, each in classes.items() if name not in scenes},
        "gl": {f"gl.{name}": getattr(gl, name) for name in gl.__all__},
    }
    return {
        f"{title}.md": "\n\n".join([HEAD.format(title), *starmap(entry, sorted(things.items()))])
        + "\n"
        for title, things in groups.items()
    }


if __name__ == "__main__":
    FOLDER.mkdir(exist_ok=True)
    for name, text in pages().items():
        (FOLDER / name).write_text(text, "utf-8")
