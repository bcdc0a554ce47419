"""Options that several commands share, and the spellings of their values."""

import argparse
import re
from collections.abc import Callable, Iterable
from typing import TYPE_CHECKING, Any

from facette.errors import Error

if TYPE_CHECKING:
    from facette.scene.scene import Scene


def add_model(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "model", metavar="MODEL", help="a glTF, GLB, OBJ, STL, PLY, OFF, 3MF or DAE file"
    )
    parser.add_argument(
        "--root", metavar="FOLDER", help="also let the model read files under this folder"
    )
    parser.add_argument(
        "--scene", type=index_or_name, metavar="NAME", help="a glTF scene, by name or index"
    )


def load_model(args: argparse.Namespace) -> "Scene":
    from facette.api.load import load

    return load(args.model, root=args.root, scene=args.scene)


def add_threads(parser: "argparse._ActionsContainer") -> None:
    parser.add_argument("--threads", type=int, metavar="N", help="(default: every allowed core)")


def group(parser: argparse.ArgumentParser, title: str) -> Callable[..., None]:
    """A function that adds options under a heading, such as "--size WxH" or "--play"."""
    add_argument = parser.add_argument_group(title).add_argument

    def add(usage: str, parse: Callable[[str], Any] | None, help: str, **settings: Any) -> None:
        name, _, metavar = usage.partition(" ")
        if parse is None:
            add_argument(name, action="store_const", const=True, help=help)
        else:
            add_argument(name, type=parse, metavar=metavar, help=help, **settings)

    return add


def given(args: argparse.Namespace, *names: str) -> dict[str, Any]:
    """The options that the user set, so that the others keep the library's defaults."""
    return {name: value for name in names if (value := getattr(args, name)) is not None}


def refuse_pairs(args: argparse.Namespace, pairs: Iterable[tuple[str, str]]) -> None:
    for pair in pairs:
        if len(given(args, *pair)) == 2:
            raise Error("--{} cannot go with --{}".format(*pair))


def size(text: str) -> tuple[int, int]:
    match = re.fullmatch(r"(\d+)(?:\s*[xX,\u00d7]\s*(\d+))?", text.strip())
    if match is None:
        raise argparse.ArgumentTypeError(f"{text!r} is not WIDTHxHEIGHT, such as 800x600")
    return int(match[1]), int(match[2] or match[1])


def vector(text: str) -> tuple[float, float, float]:
    try:
        x, y, z = map(float, text.replace(",", " ").split())
    except ValueError:
        raise argparse.ArgumentTypeError(f"{text!r} is not X,Y,Z, such as 2,1,-3") from None
    return x, y, z


def direction(text: str) -> str | tuple[float, float, float]:
    return vector(text) if "," in text else text


def color(text: str) -> str | list[float]:
    """A name, hex with or without the # that shells dislike, or R,G,B[,A]."""
    if re.fullmatch(r"[\d.\s]+(,[\d.\s]+){2,3}", text):
        return [(float if "." in text else int)(channel) for channel in text.split(",")]
    return f"#{text}" if re.fullmatch(r"([\da-fA-F]{2}){3,4}", text) else text


def names(text: str) -> list[str]:
    return text.replace(",", " ").split()


def index_or_name(text: str) -> int | str:
    return int(text) if text.isdecimal() else text
