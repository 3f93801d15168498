"""What the commands share: their options, the memory they open, and how they print."""

from __future__ import annotations

import argparse
import json
import re
import sys
from collections.abc import Callable
from typing import Any

from vision_memory_ros.api import VisionMemory
from vision_memory_ros.errors import BadInput
from vision_memory_ros.records import Box
from vision_memory_ros.settings import Settings, options


class Commands:
    def __init__(self, parser: argparse.ArgumentParser) -> None:
        self._parsers = parser.add_subparsers(required=True, metavar="COMMAND")

    def add(
        self, name: str, run: Callable[[Any], int | None], summary: str, *positional: str, settings: bool = True
    ) -> argparse.ArgumentParser:
        parser = self._parsers.add_parser(name, help=summary, description=summary)
        parser.set_defaults(run=run)
        for argument in positional:
            parser.add_argument(argument, metavar=argument.upper())
        if settings:
            parser.add_argument("--scope", help="read this scope and its ancestors, and write into it")
            parser.add_argument("--set", action="append", default=[], metavar="NAME=VALUE", help="change a setting")
        return parser


def open_memory(arguments: argparse.Namespace) -> VisionMemory:
    defaults, values = {option.name: option.default for option in options()}, {}
    for name, _, text in (setting.partition("=") for setting in arguments.set):
        if name not in defaults:
            raise BadInput(f"there is no setting {name!r}; there are {', '.join(defaults)}")
        try:
            values[name] = text if isinstance(defaults[name], str) else json.loads(text)
        except ValueError:
            raise BadInput(f"{name} takes a value such as {json.dumps(defaults[name])}, not {text!r}") from None
    return VisionMemory(Settings.from_names(values | ({} if arguments.scope is None else {"scope": arguments.scope})))


def numbers(text: str, what: str, form: str) -> list[float]:
    """Reads a list such as `10,20,30,40`, with as many numbers as `form` has names."""
    parts = text.strip(" []()").split(",")
    if len(parts) != len(form.split(",")) or not all(re.fullmatch(r"\s*-?\d{1,9}(\.\d*)?\s*", part) for part in parts):
        raise BadInput(f"{what} must be {form}, not {text[:60]!r}")
    return [float(part) for part in parts]


def box_from(text: str | None) -> Box | None:
    return Box(*map(round, numbers(text, "a box", "X,Y,W,H"))) if text else None


def print_json(value: object) -> None:
    print(json.dumps(value), flush=True)


def complain(error: object) -> None:
    print(f"vision-memory: {error}", file=sys.stderr)
