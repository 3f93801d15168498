"""Reads the evaluation suites, and teaches one into a scratch memory."""

import json
import os
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from vision_memory_ros.api import Settings, VisionMemory

# As the command line does; this module is imported before NumPy is.
os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")

SCENES = ("lmo", "drinks", "boards")
SHOWN = ("eth80", "grocery", "dreambooth")

Entry = dict[str, Any]


def load(folder: Path) -> tuple[list[Entry], list[Entry]]:
    """The views to teach and the queries, with full image paths."""
    suite = json.loads((folder / "suite.json").read_text())
    views, queries = (
        [{**entry, "image": folder / entry["image"]} for entry in suite[part]] for part in ("teach", "queries")
    )
    return views, queries


@contextmanager
def taught(views: list[Entry], **settings: Any) -> Iterator[VisionMemory]:
    with tempfile.TemporaryDirectory() as home, VisionMemory(Settings(home=home, **settings)) as memory:
        if views:
            memory.teach_views((view["name"], memory.view(view["image"], view.get("box"))) for view in views)
        yield memory
