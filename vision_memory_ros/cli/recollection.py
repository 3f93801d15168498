"""The commands for what was told and seen: remember, recall, where and compact."""

from __future__ import annotations

import argparse
import base64
from collections.abc import Iterable
from pathlib import Path

from vision_memory_ros.api import VisionMemory
from vision_memory_ros.cli.common import Answered, Commands, answer_each, open_memory
from vision_memory_ros.memory.fading import HALF_LIFE_DAYS
from vision_memory_ros.memory.store import SHORT_ID
from vision_memory_ros.notation import parse_time
from vision_memory_ros.recall import DEPTHS, Recollection
from vision_memory_ros.recalled import Recalled
from vision_memory_ros.remember import Remembered
from vision_memory_ros.report import dossier_json, dossier_text, plain, visit_text
from vision_memory_ros.trace import Stage


def register(commands: Commands) -> None:
    remember = commands.add("remember", _remember, "keep a statement, for review", "text")
    remember.add_argument("--speaker", default="", metavar="NAME", help='whom "I" and "my" stand for')
    remember.add_argument("--due", default="", metavar="TIME", help="make it a reminder, announced on ~/events")
    remember.add_argument("--decay", default="", choices=HALF_LIFE_DAYS, help="without it, by what it says")
    recall = commands.add("recall", _recall, "search facts, concepts and episodes", "text")
    recall.add_argument("--depth", default="balanced", choices=DEPTHS)
    recall.add_argument("--since", default="", metavar="TIME")
    recall.add_argument("--until", default="", metavar="TIME")
    recall.add_argument("--place", default="", metavar="NAME")
    where = commands.add("where", _where, "where an object was last seen, and before that")
    where.add_argument("text", metavar="NAME")
    where.add_argument("--picture", type=Path, metavar="FILE", help="write its last picture here, as a JPEG")
    for parser in (recall, where):
        parser.add_argument("--limit", type=int, default=10, metavar="N")
    for parser in (remember, recall, where):
        parser.add_argument("--json", action="store_true")
    commands.add("compact", _compact, "drop faded claims, and old episodes beyond the disk budget")


def _remember(arguments: argparse.Namespace) -> int:
    due = parse_time(arguments.due)

    def answer(memory: VisionMemory, text: str) -> Answered:
        kept = memory.remember(text, speaker=arguments.speaker, decay=arguments.decay, due=due)
        return plain(kept), [*_stage_lines(kept.steps), str(kept)]

    return answer_each(arguments, answer, lambda _: plain(Remembered(False, "", "bad input", ())))


def _recall(arguments: argparse.Namespace) -> int:
    since, until = parse_time(arguments.since), parse_time(arguments.until)

    def answer(memory: VisionMemory, text: str) -> Answered:
        found = memory.recall(text, arguments.depth, arguments.limit, since=since, until=until, place=arguments.place)
        return plain(found), [
            *_stage_lines(found.steps),
            *(list(map(_result_line, found.results)) or ["Nothing found"]),
        ]

    return answer_each(arguments, answer, lambda _: plain(Recollection([], ())))


def _where(arguments: argparse.Namespace) -> int:
    def answer(memory: VisionMemory, name: str) -> Answered:
        dossier = memory.where(name, arguments.limit)
        picture = memory.store.pixels(dossier.episodes[0].id) if dossier.episodes else None
        if picture and arguments.picture:
            arguments.picture.write_bytes(picture)
        summary = {
            "Usually in": dossier.usual_place,
            "Usually near": ", ".join(dossier.usual_neighbours),
            "Notes": dossier.notes,
        }
        lines = [dossier_text(dossier), *(f"Before: {visit_text(each)}" for each in dossier.episodes[1:])]
        lines += [f"{label}: {text}" for label, text in summary.items() if text]
        lines += [f"Fact: {fact.content}" for fact in dossier.facts]
        return dossier_json(dossier) | {"picture": picture and base64.b64encode(picture).decode()}, lines

    return answer_each(arguments, answer, lambda _: {"found": False, "episodes": []})


def _compact(arguments: argparse.Namespace) -> None:
    with open_memory(arguments) as memory:
        print(memory.compact())


def _stage_lines(stages: Iterable[Stage]) -> list[str]:
    return [f"[{each.stage:<10} {each.ms:7.1f} ms] {each.detail}" for each in stages]


def _result_line(result: Recalled) -> str:
    said = result.content if result.content.startswith(result.title) else f"{result.title}: {result.content}"
    trust = f"{result.kind}, {result.tier}" + ("" if result.verified else ", unverified")
    return f"{result.score:.2f}  {result.id[:SHORT_ID]}  {said}  ({trust})"
