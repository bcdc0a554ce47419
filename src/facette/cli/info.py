"""Print a model's counts, size, cameras and animations."""

import argparse
from typing import Any

from facette.cli import options


def add_arguments(parser: argparse.ArgumentParser) -> None:
    options.add_model(parser)
    parser.add_argument("--json", action="store_true", help="print one JSON object")


def run(args: argparse.Namespace) -> None:
    import json

    from facette.api.describe import describe

    facts = describe(options.load_model(args))
    if args.json:
        print(json.dumps(facts))
        return
    facts["cameras"] = [f"{index} {name!r}" for index, name in enumerate(facts["cameras"])]
    facts["animations"] = [
        f"{index} {one['name']!r} ({one['duration']:.3g} s)"
        for index, one in enumerate(facts["animations"])
    ]
    if facts["bounds"] is not None:
        facts["bounds"] = " to ".join(f"({_text(corner)})" for corner in facts["bounds"])
    for name, value in facts.items():
        if value or name == "triangles":
            print(f"{name:<12}{_text(value)}")


def _text(value: Any) -> str:
    if isinstance(value, list):
        return ", ".join(map(_text, value))
    return f"{value:.7g}" if isinstance(value, float) else str(value)
