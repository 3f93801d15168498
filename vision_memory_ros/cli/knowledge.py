"""The commands that work on text: lookup, seed, list, history and the admin's operations."""

from __future__ import annotations

import argparse
import functools
import re
import sys

from vision_memory_ros.admin import OPERATIONS, VALIDITY, Operation
from vision_memory_ros.api import LISTS, VisionMemory, description
from vision_memory_ros.cli.common import Answered, Commands, answer_each, open_memory, print_json
from vision_memory_ros.errors import BadInput
from vision_memory_ros.memory.store import SHORT_ID
from vision_memory_ros.notation import parse_time
from vision_memory_ros.records import Layer, Record, Result
from vision_memory_ros.report import answer_text, change_json, plain, record_text, step_text

_NUMBER = r"\s*(\d+(?:[.,]\d+)?|\.\d+)\s*(?:cm)?\s*"


def register(commands: Commands) -> None:
    lookup = commands.add("lookup", _lookup, "ask the chain about text, a description, or both")
    lookup.add_argument("text", nargs="?", default="", metavar="TEXT", help="- reads one query a line from stdin")
    lookup.add_argument("--shape", default="", metavar="WORD")
    lookup.add_argument("--colour", "--color", default="", metavar="WORD")
    lookup.add_argument("--texture", default="", metavar="WORD")
    lookup.add_argument("--size", default="", metavar="WxH", help="in centimetres")
    lookup.add_argument("--layer", type=Layer, choices=list(Layer)[:-1], help="ask this layer alone")
    lookup.add_argument("--exact", action="store_true", help="match whole keys and titles only")
    lookup.add_argument("--local-only", action="store_true", help="never ask the AI")
    lookup.add_argument("--as-of", default="", metavar="TIME", help="what held then")
    lookup.add_argument("--known-at", default="", metavar="TIME", help="ignore what was recorded after then")
    lookup.add_argument("--save", action="store_true", help="keep an AI answer as a dynamic fact, for review")
    seed = commands.add("seed", _seed, "add static facts from JSON, YAML or CSV; all of them or none", "file")
    seed.add_argument("--replace", action="store_true", help="also remove the static facts that the file lacks")
    listing = commands.add("list", _list, "list records, unverified and expired ones too")
    listing.add_argument("what", choices=LISTS)
    history = commands.add("history", _history, "show a record's audit log", "id")
    for parser in (lookup, listing, history):
        parser.add_argument("--json", action="store_true")
    for operation in OPERATIONS:
        run = functools.partial(_operate, operation)
        parser = commands.add(operation.name.replace("_", "-"), run, operation.summary, *operation.fields)
        for name in VALIDITY if operation.dated else ():
            parser.add_argument(f"--{name.replace('_', '-')}", default="", metavar="TIME", help="ISO 8601")


def size_cm(text: str) -> tuple[float, float]:
    """Reads `22x22` or `22 × 22 cm`; empty text is no size."""
    if not text.strip():
        return 0.0, 0.0
    if not (found := re.fullmatch(f"{_NUMBER}[x×*]{_NUMBER}", text.lower())):
        raise BadInput(f"a size is width x height in centimetres, such as 22x22, not {text[:40]!r}")
    return float(found[1].replace(",", ".")), float(found[2].replace(",", "."))


def saved_text(fact: Record) -> str:
    return f"Saved as dynamic fact {fact.id[:SHORT_ID]} ({fact.status})"


def _lookup(arguments: argparse.Namespace) -> int:
    words = description(arguments.shape, arguments.colour, arguments.texture, *size_cm(arguments.size))
    options = {name: getattr(arguments, name) for name in ("layer", "exact", "local_only")}
    options |= {name: parse_time(getattr(arguments, name)) for name in ("as_of", "known_at")}

    def answer(memory: VisionMemory, text: str) -> Answered:
        result = memory.lookup(text, words, **options)
        saved = [memory.save(result)] if arguments.save and result.layer is Layer.AI else []
        lines = [*map(step_text, result.steps), answer_text(result), *map(saved_text, saved)]
        return plain(result) | ({"saved_id": saved[0].id} if saved else {}), lines

    return answer_each(arguments, answer, lambda text: plain(Result(text[:100])))


def _seed(arguments: argparse.Namespace) -> None:
    with open_memory(arguments) as memory:
        print(f"Seeded: {memory.seed(arguments.file, replace=arguments.replace)}")


def _list(arguments: argparse.Namespace) -> None:
    with open_memory(arguments) as memory:
        rows = memory.records(arguments.what)
    if arguments.json:
        print_json(rows)
    else:
        sys.stdout.writelines(f"{record_text(row)}\n" for row in rows)


def _history(arguments: argparse.Namespace) -> None:
    with open_memory(arguments) as memory:
        changes = [change_json(change) for change in memory.review.history(arguments.id)]
    if arguments.json:
        print_json(changes)
    else:
        for change in changes:
            value = record_text(change["value"]) if change["value"] else ""
            print(
                f"{change['recorded'][:19]}Z  {change['action']:<7}  by {change['origin'][:SHORT_ID]}  {value}".rstrip()
            )


def _operate(operation: Operation, arguments: argparse.Namespace) -> None:
    with open_memory(arguments) as memory:
        print(operation.run(memory, arguments)[1])
