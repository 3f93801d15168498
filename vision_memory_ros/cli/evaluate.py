"""The evaluate command: how well the user's own labelled pictures are recognised."""

from __future__ import annotations

import argparse
import dataclasses
import tempfile
from pathlib import Path

from vision_memory_ros.api import VisionMemory
from vision_memory_ros.cli.common import Commands, print_json, progress, settings_from
from vision_memory_ros.lessons import read_suite


def register(commands: Commands) -> None:
    parser = commands.add("evaluate", _evaluate, "score your own labelled pictures, in a temporary store")
    parser.add_argument(
        "folder", metavar="DIR", type=Path, help="a suite.json, or a subfolder of pictures for each object"
    )
    parser.add_argument(
        "--output", default="confusions.jpg", type=Path, metavar="FILE", help="(default: confusions.jpg)"
    )
    parser.add_argument("--json", action="store_true")


def _evaluate(arguments: argparse.Namespace) -> None:
    from vision_memory_ros.vision.draw import confusion_table, write_jpeg

    suite = read_suite(arguments.folder)
    with tempfile.TemporaryDirectory() as home:
        settings = dataclasses.replace(settings_from(arguments), home=home, admin_enabled=True, ai_auto=False)
        with VisionMemory(settings) as memory:
            memory.teach_lessons(progress(suite.lessons, "Teaching"))
            tally = memory.evaluate(suite.kind, progress(suite.queries, "Recognising"))
    write_jpeg(arguments.output, confusion_table(tally.confusions))
    figures = {**tally.figures(), "wrong_names": tally.wrong_names}
    if arguments.json:
        print_json({**figures, "confusions": [[*pair, count] for pair, count in sorted(tally.confusions.items())]})
    else:
        print(*(f"{name.replace('_', ' ')} {value:.3g}" for name, value in figures.items()), sep=", ")
        print(f"The confusions are in {arguments.output}")
