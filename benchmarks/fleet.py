"""Twenty robots, each a process with a store of its own, catch up through a real PostgreSQL.

usage: python benchmarks/fleet.py [CHANGES...]
"""

import os
import random
import sys
import tempfile
import time
from concurrent.futures import ProcessPoolExecutor
from dataclasses import replace
from pathlib import Path

from vision_memory_ros.api import Settings, VisionMemory
from vision_memory_ros.records import Kind, Record, Source, Status

sys.path.append(str(Path(__file__).parents[1] / "test"))
from postgres import Postgres

ROBOTS = 20


def work(home: Path, changes: int) -> None:
    """Three fifths static facts, a fifth claims, and a fifth reviews of those."""
    chance = random.Random(home.name)

    def text() -> str:
        return " ".join(f"word{int(chance.paretovariate(0.5)) % 20_000}" for _ in range(12))

    with VisionMemory(Settings(home=str(home))) as memory:
        memory.store.put(
            (Record(Kind.STATIC, f"Item {n}", text(), f"{home.name}.{n}") for n in range(changes * 3 // 5)), "seed"
        )
        trust = {"source": Source.USER, "status": Status.REQUIRES_REVIEW}
        told = memory.store.put(
            (Record(Kind.DYNAMIC, f"Claim {n}", text(), **trust) for n in range(changes // 5)), "add"
        )
        memory.store.put((replace(each, status=Status.VERIFIED) for each in told), "verify")


def sync(home: Path) -> int:
    with VisionMemory(Settings(home=str(home))) as memory:
        memory.sync()
        return memory.store.read("SELECT count(*) FROM changes WHERE shared")[0][0]


def main(server: Postgres, changes: int) -> None:
    os.environ["VISION_MEMORY_HUB"] = server.new_hub()
    with tempfile.TemporaryDirectory() as scratch, ProcessPoolExecutor(ROBOTS) as robots:
        homes = [Path(scratch, f"robot{number}") for number in range(ROBOTS)]
        list(robots.map(work, homes, [changes // ROBOTS] * ROBOTS))
        started = time.perf_counter()
        while set(robots.map(sync, homes)) != {changes}:
            pass
        seconds = time.perf_counter() - started
    print(
        f"{changes:>7,} changes: {seconds:.0f} s, {seconds / changes / ROBOTS * 1e6:.0f} µs a change and robot",
        flush=True,
    )


if __name__ == "__main__":
    with Postgres() as server:
        for count in map(int, sys.argv[1:] or (10_000, 30_000, 100_000)):
            main(server, count)
