"""Teaches a suite into a scratch memory."""

import os
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from vision_memory_ros.api import Settings, VisionMemory
from vision_memory_ros.lessons import Lesson

# As the command line does; this module is imported before NumPy is.
os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")

SCENES = ("lmo", "drinks", "boards")
SHOWN = ("eth80", "grocery", "dreambooth")


@contextmanager
def taught(lessons: list[Lesson], **settings: Any) -> Iterator[VisionMemory]:
    with tempfile.TemporaryDirectory() as home, VisionMemory(Settings(home=home, **settings)) as memory:
        memory.teach_lessons(lessons)
        yield memory
