"""What episodes, the console and the hub cost the live pipeline.

usage: python benchmarks/background.py DATA/coke
"""

import contextlib
import os
import sys
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path

import cv2
import numpy as np
from fleet import Postgres, sync, work
from live import cpu_seconds, stamp

from vision_memory_ros.api import Settings, VisionMemory
from vision_memory_ros.lessons import read_suite
from vision_memory_ros.records import Kind
from vision_memory_ros.ros.harness import Harness

sys.path.append(str(Path(__file__).parents[1] / "test"))
from browser import console

PORT, TOKEN, LAPS = 18765, "benchmark", 2
_, (LESSON,), QUERIES = read_suite(Path(sys.argv[1]))
FRAMES = [cv2.imread(str(query.image)) for query in QUERIES]


@contextlib.contextmanager
def node(settings: dict, environment: dict | None = None) -> Iterator[tuple[Harness, VisionMemory]]:
    with tempfile.TemporaryDirectory() as home, VisionMemory(Settings(home=home)) as memory:
        memory.teach(LESSON.name, LESSON.image, LESSON.box)
        with Path(os.devnull).open("w") as log, Harness(Path(home), settings, environment, log) as robot:
            robot.wait_ready()
            robot.play(FRAMES[:30])
            yield robot, memory


def measure(name: str, robot: Harness) -> None:
    robot.drain()
    before, started = cpu_seconds(robot.process.pid), time.monotonic()
    sent = {stamp(header) for header in robot.play(FRAMES * LAPS)}
    seconds, load = time.monotonic() - started, cpu_seconds(robot.process.pid) - before
    time.sleep(0.5)
    results = {
        stamp(message.header): (at, message) for at, message in reversed(robot.drain()) if stamp(message.header) in sent
    }
    lags = np.array([at - taken for taken, (at, _) in results.items()]) * 1000
    named = np.mean([any(each.name for each in message.results) for _, message in results.values()])
    print(
        f"{name:<28} {len(results)} of {len(sent)} frames, {len(results) / seconds:.1f} a second, {named:.0%} named;"
        f" lag {np.median(lags):.0f} ms, 99th percentile {np.quantile(lags, 0.99):.0f}; {load / seconds:.0%} of a core",
        flush=True,
    )


if __name__ == "__main__":
    with node({"episodes.record": "never"}) as (robot, _):
        measure("no episodes", robot)
    with node({}) as (robot, _):
        measure("the defaults", robot)
    with node({"console.enabled": "true", "console.port": PORT}, {"VISION_MEMORY_TOKEN": TOKEN}) as (robot, _):
        measure("console, page closed", robot)
        with console(f"http://127.0.0.1:{PORT}/?token={TOKEN}") as page:
            page.wait_for_selector("#frame")
            measure("console, page open", robot)
    with Postgres() as server, tempfile.TemporaryDirectory() as other:
        os.environ["VISION_MEMORY_HUB"] = hub = server.new_hub()
        work(Path(other), 100_000)
        sync(Path(other))
        with node({}, {"VISION_MEMORY_HUB": hub}) as (robot, memory):
            before = memory.store.version(Kind.STATIC, Kind.DYNAMIC)
            measure("catching up with a hub", robot)
            print(f"  meanwhile it took in {memory.store.version(Kind.STATIC, Kind.DYNAMIC) - before:,} changes")
