"""The `facette` command. Each subcommand is a module with `add_arguments(parser)` and `run(args)`.

Those modules import the library only inside `run`, so that help and mistakes come back at once.
"""

import argparse
import gc
import os
import re
import sys
import warnings
from collections.abc import Sequence
from importlib import import_module
from typing import Any, NoReturn

from facette.errors import Error, ModelWarning

COMMANDS = {
    "render": "draw a model to a picture, an animation or data files",
    "view": "open a model in the browser, as one page to orbit and share",
    "shade": "run a fragment shader on every pixel, for a picture or an animation",
    "shards": "morph models into each other as coloured triangles, on a web page",
    "batch": "render many models to thumbnails or datasets",
    "info": "print a model's counts, size, cameras and animations",
}

_INTERRUPTED = 130  # 128 + SIGINT, as shells report it


class _Parser(argparse.ArgumentParser):
    def __init__(self, **settings: Any) -> None:
        super().__init__(allow_abbrev=False, **settings)

    def error(self, message: str) -> NoReturn:
        self.exit(2, f"facette: error: {message}; see `{self.prog} --help`\n")


class _Version(argparse.Action):
    def __call__(self, parser: argparse.ArgumentParser, *unused: Any) -> None:
        from importlib.metadata import version

        print("facette", version("facette"))
        parser.exit()


def run() -> NoReturn:
    """Be the whole process, which for one picture is mostly starting and ending."""
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")  # nothing here needs NumPy's threads
    gc.set_threshold(100_000)
    status = main()
    gc.freeze()
    sys.exit(status)


def main(arguments: Sequence[str] | None = None) -> int:
    """Run a command line, and return its exit status."""
    try:
        args = _parser().parse_args(_joined(sys.argv[1:] if arguments is None else arguments))
        with warnings.catch_warnings():
            warnings.simplefilter("default", ModelWarning)
            warnings.showwarning = lambda message, *place: _report("warning", message)
            args.run(args)
        sys.stdout.flush()
    except Error as error:
        _report("error", error)
        return 1
    except MemoryError:
        _report("error", "there is not enough memory")
        return 1
    except KeyboardInterrupt:
        return _INTERRUPTED
    except BrokenPipeError:
        # Python flushes standard output once more as it exits.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 1
    return 0


def _parser() -> argparse.ArgumentParser:
    parser = _Parser(prog="facette", description="Render 3D models with no GPU or display.")
    parser.add_argument("--version", action=_Version, nargs=0, help="print the version and exit")
    commands = parser.add_subparsers(metavar="COMMAND", required=True)
    for name, summary in COMMANDS.items():
        module = import_module(f"facette.cli.{name}")
        command = commands.add_parser(name, help=summary, description=module.__doc__)
        module.add_arguments(command)
        command.set_defaults(run=module.run)
    return parser


def _joined(arguments: Sequence[str]) -> list[str]:
    """Tie values such as `-1,2,3` and `-z` to their option, or argparse takes them for one."""
    joined: list[str] = []
    for argument in arguments:
        follows_option = joined and re.fullmatch(r"--[\w-]+", joined[-1])
        if follows_option and re.fullmatch(r"-[xyzXYZ](=.*)?|-\.?\d.*", argument):
            joined[-1] += f"={argument}"
        else:
            joined.append(argument)
    return joined


def _report(kind: str, message: object) -> None:
    print(f"facette: {kind}: {' '.join(str(message).splitlines())}", file=sys.stderr)
