"""What the commands share: their options, the memory they open, and how they print."""

from __future__ import annotations

import argparse
import json
import sys
from collections.abc import Callable, Iterable, Iterator
from typing import Any, TypeVar

from vision_memory_ros.api import VisionMemory
from vision_memory_ros.errors import BadInput, VisionMemoryError
from vision_memory_ros.settings import Settings, options

_LONGEST_LINE = 100_000
_Item = TypeVar("_Item")
# An answer as JSON, and as lines of text.
Answered = tuple[dict[str, Any], list[str]]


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
    return VisionMemory(settings_from(arguments))


def answer_each(
    arguments: argparse.Namespace, answer: Callable[[VisionMemory, str], Answered], empty: Callable[[str], Any]
) -> int:
    """Answers `text`, or with `-` each line of stdin. A line that is refused gets `empty`, with an error."""
    status, piped = 0, arguments.text == "-"
    with open_memory(arguments) as memory:
        for text in _lines() if piped else [arguments.text]:
            try:
                fields, lines = answer(memory, text)
            except BadInput as error:
                if not piped:
                    raise
                complain(error)
                status, fields, lines = 2, empty(text) | {"error": str(error)}, []
            if arguments.json:
                print_json(fields)
            elif lines:
                print(*lines, sep="\n", flush=True)
    return status


def _lines() -> Iterator[str]:
    """Of stdin. Only the start of a huge one is kept, which is enough to refuse it."""
    while line := sys.stdin.readline(_LONGEST_LINE):
        rest = line
        while rest and not rest.endswith("\n"):
            rest = sys.stdin.readline(_LONGEST_LINE)
        yield line.strip("\r\n\ufeff")


def settings_from(arguments: argparse.Namespace) -> Settings:
    defaults, values = {option.name: option.default for option in options()}, {}
    for name, _, text in (setting.partition("=") for setting in arguments.set):
        if name not in defaults:
            raise BadInput(f"there is no setting {name!r}; there are {', '.join(defaults)}")
        try:
            values[name] = text if isinstance(defaults[name], str) else json.loads(text)
        except ValueError:
            raise BadInput(f"{name} takes a value such as {json.dumps(defaults[name])}, not {text!r}") from None
    return Settings.from_names(values | ({} if arguments.scope is None else {"scope": arguments.scope}))


def progress(items: Iterable[_Item], doing: str, length: int = 0) -> Iterable[_Item]:
    """A bar on stderr, if that is a terminal and the job takes over a second."""
    from tqdm import tqdm

    return tqdm(items, doing, length or None, unit="picture", disable=None, delay=1, leave=False)


def print_json(value: object) -> None:
    print(json.dumps(value), flush=True)


def complain(error: object) -> None:
    print(f"vision-memory: {error}", file=sys.stderr)


def require_ros() -> None:
    try:
        import vision_memory_ros.ros.convert  # noqa: F401
    except ImportError as error:
        raise VisionMemoryError(
            f"ROS 2 cannot be loaded ({error}). Source your colcon workspace, or install this package with pip"
        ) from None
