"""How the scorer, a search, teaching and a start fare as the memory grows.

usage: python benchmarks/scale.py DATA CACHE

The two memories are kept in the folder CACHE; teaching the larger takes about six minutes.
"""

import itertools
import os
import resource
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from multiprocessing import get_context
from pathlib import Path

from suites import SHOWN  # isort: split

import cv2
import numpy as np

from vision_memory_ros.api import Settings, VisionMemory
from vision_memory_ros.lessons import Lesson, read_suite
from vision_memory_ros.memory.scorer import Look, Profile
from vision_memory_ros.records import Box
from vision_memory_ros.vision.backbone import unit

VIEWS = 100_000
# As in a camera object's look; 0 is a number.
LENGTHS = (6, 424, 0, 20, 0, 0, 384)


def seconds(work: Callable[[], object], times: int) -> float:
    def once() -> float:
        started = time.perf_counter()
        work()
        return time.perf_counter() - started

    return statistics.median(once() for _ in range(times))


def scorer() -> None:
    random, profile = np.random.default_rng(0), Profile.seen(Settings())
    parts = [unit(random.random((VIEWS, n), np.float32) ** 4) if n else random.random(VIEWS) + 0.1 for n in LENGTHS]
    stored = Look.stacked([Look.of([part[row] for part in parts]) for row in range(VIEWS)])
    asked = [unit(part[7] + part[8] / 2) if part.ndim == 2 else part[7] for part in parts]
    look, evidence = Look.of(asked), random.random((VIEWS, len(LENGTHS)), np.float32) / 10

    def with_numpy() -> int:
        scores = [
            np.clip((1 - share) * (part @ ours) + share * given, 0, 1)
            if part.ndim == 2
            else np.maximum(1 - np.abs(part - ours) / np.maximum(part, ours) / tolerance, 0)
            for part, ours, share, tolerance, given in zip(
                parts, asked, profile.evidence_shares, profile.tolerances, evidence.T, strict=True
            )
        ]
        return int((np.array(profile.weights) @ scores).argmax())

    def with_numba() -> int:
        return int(profile.score(look, stored, evidence).totals.argmax())

    same, ours, theirs = with_numba() == with_numpy(), seconds(with_numba, 21), seconds(with_numpy, 21)
    print(f"{VIEWS:,} views: Numba {ours * 1000:.1f} ms, NumPy {theirs * 1000:.1f} ms; the same best match: {same}")


def fillers(data: Path) -> Iterator[Lesson]:
    """The middle, and then the quarters, of each photograph of a shown object."""
    images = [query.image for name in SHOWN for query in read_suite(data / name).queries]
    for number, (corner, image) in enumerate(itertools.product(((1, 1), (0, 0), (2, 2)), images)):
        height, width = cv2.imread(str(image)).shape[:2]
        yield Lesson(f"thing {number}", image, Box(*corner, 2, 2).scaled(width / 4, height / 4))


def memory_of(concepts: int, data: Path, cache: Path) -> Path:
    """The six of `lmo`, and fillers with a view each."""
    if not (home := cache / str(concepts)).exists():
        with tempfile.TemporaryDirectory() as draft:
            with VisionMemory(Settings(home=draft)) as memory:
                memory.teach_lessons(
                    [*read_suite(data / "lmo").lessons, *itertools.islice(fillers(data), concepts - 6)]
                )
            shutil.copytree(draft, home)
    return home


def measure(home: Path, data: Path) -> None:
    queries = read_suite(data / "lmo").queries[::4]
    with tempfile.TemporaryDirectory() as scratch:
        shutil.copytree(home, scratch, dirs_exist_ok=True)
        command = [sys.executable, "-m", "vision_memory_ros", "recognize", queries[0].image]
        environment = {**os.environ, "VISION_MEMORY_HOME": scratch}
        start = seconds(lambda: subprocess.run(command, env=environment, capture_output=True, check=True), 3)
        with VisionMemory(Settings(home=scratch)) as memory:
            memory.prepare()
            started, score = time.perf_counter(), memory.evaluate("scene", queries).figures()["score"]
            search = (time.perf_counter() - started) / len(queries)
            lesson = read_suite(data / "drinks").lessons[0]
            teach = seconds(lambda: (memory.teach(*lesson), memory.prepare()), 3)
    resident = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024
    print(
        f"{home.name} concepts: search {search * 1000:.0f} ms, F1 {score:.3f}; add a view {teach:.2f} s;",
        f"start to first result {start:.2f} s; {resident:.0f} MB at most",
        flush=True,
    )


def apart(work: Callable[..., object], *arguments: object) -> object:
    """In a new process, so that its peak memory is its own."""
    with get_context("spawn").Pool(1) as pool:
        return pool.apply(work, arguments)


if __name__ == "__main__":
    data, cache = map(Path, sys.argv[1:])
    apart(scorer)
    for concepts in (10, 1000):
        apart(measure, apart(memory_of, concepts, data, cache), data)
