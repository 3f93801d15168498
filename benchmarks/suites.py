"""Teaches a suite into a scratch memory."""

import json
import os
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from vision_memory_ros.api import Settings, VisionMemory
from vision_memory_ros.evaluation import Query
from vision_memory_ros.lessons import Lesson
from vision_memory_ros.records import Box

# As the command line does; this module is imported before NumPy is.
os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")

SCENES = ("lmo", "drinks", "boards")
SHOWN = ("eth80", "grocery", "dreambooth")


def labelled_boxes(query: Query) -> list[Box]:
    """As a detector that finds every object and names none would supply them."""
    return [label.box for label in query.labels if label.box and not label.hard]


@contextmanager
def taught(lessons: list[Lesson], **settings: Any) -> Iterator[VisionMemory]:
    with tempfile.TemporaryDirectory() as home, VisionMemory(Settings(home=home, **settings)) as memory:
        memory.teach_lessons(lessons)
        yield memory


def depth_frames(folder: Path) -> list[Any]:
    """The queries of a suite that gives each a `depth` and `intrinsics`."""
    from vision_memory_ros.vision.decode import read_depth, read_image
    from vision_memory_ros.vision.frame import Frame, Intrinsics

    return [
        Frame(read_image(folder / each["image"]), read_depth(folder / each["depth"]), Intrinsics(*each["intrinsics"]))
        for each in json.loads((folder / "suite.json").read_bytes())["queries"]
    ]
