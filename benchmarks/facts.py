"""Seeds 100,000 facts, and times lookups beside a plain scan of the same records, in Python and over ROS.

usage: python benchmarks/facts.py
"""

import functools
import itertools
import json
import os
import random
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

from vision_memory_ros import srv
from vision_memory_ros.api import Settings, VisionMemory
from vision_memory_ros.records import Kind, Layer, Record
from vision_memory_ros.ros.harness import Harness

FACTS = 100_000
chance = random.Random(0)
SYLLABLES = [start + vowel + end for start in "bcdfghklmnprstvw" for vowel in "aeiou" for end in ("", "n", "r", "s")]
WORDS = ["".join(chance.choices(SYLLABLES, k=chance.randint(2, 3))) for _ in range(30_000)]
ZIPF = list(itertools.accumulate(1 / rank for rank in range(1, len(WORDS) + 1)))


def words(count: int) -> str:
    return " ".join(chance.choices(WORDS, cum_weights=ZIPF, k=count))


def median_ms(run: Callable[[str], object], queries: list[str]) -> float:
    times = []
    for query in queries:
        started = time.perf_counter()
        run(query)
        times.append(time.perf_counter() - started)
    return statistics.median(times) * 1000


def scan(rows: list[dict], query: str) -> list[dict]:
    """The baseline: every record, already in memory, tested in turn."""
    query = query.lower()
    return [
        r
        for r in rows
        if query in r["memoryKey"].lower() or query in r["title"].lower() or query in r["content"].lower()
    ]


def main(home: Path) -> None:
    rows = [
        {"memoryKey": f"item.{n}", "title": words(3).title(), "content": f"{words(12)}.", "importance": chance.random()}
        for n in range(FACTS)
    ]
    (home / "facts.json").write_text(json.dumps(rows))
    memory = VisionMemory(Settings(home=str(home)))
    print(f"seeding {FACTS:,} facts: {median_ms(memory.seed, [str(home / 'facts.json')]) / 1000:.1f} s")
    memory.store.put((Record(Kind.DYNAMIC, row["title"], row["content"]) for row in rows), "add")
    sample = chance.sample(rows, 100)
    kinds = {
        "title": [row["title"] for row in sample],
        "common word": WORDS[:100],
        "rare word": WORDS[5000:5100],
        "phrase": [" ".join(row["content"].split()[3:6]) for row in sample],
        "part of a word": [word[1:] for word in WORDS[2000:2100]],
        "two letters": [word[:2] for word in WORDS[:100]],
        "miss": ["".join(chance.choices(SYLLABLES, k=4)) for _ in range(100)],
        "miss of known words": [f"{chance.choice(WORDS)} {chance.choice(WORDS)}" for _ in range(100)],
    }
    print(f"{'median ms':<22}{'scan':>8}{'static':>8}{'dynamic':>8}{'slower of the two':>20}")
    for kind, queries in kinds.items():
        baseline = median_ms(functools.partial(scan, rows), queries[:10])
        ours = [
            median_ms(functools.partial(memory.lookup, layer=layer), queries) for layer in (Layer.STATIC, Layer.DYNAMIC)
        ]
        print(f"{kind:<22}{baseline:8.1f}{ours[0]:8.2f}{ours[1]:8.2f}{f'1/{baseline / max(ours):.0f} of the scan':>20}")
    with Path(os.devnull).open("w") as log, Harness(home, log=log) as robot:
        robot.wait_ready()
        for kind in ("title", "miss"):
            trip = median_ms(lambda query: robot.call("lookup", srv.Lookup, query=query), kinds[kind] * 3)
            print(f"~/lookup round trip, {kind}: {trip:.2f} ms")
    command = [sys.executable, "-m", "vision_memory_ros", "lookup", "--local-only", "--set", f"home={home}"]
    started = median_ms(lambda query: subprocess.check_output([*command, query]), kinds["title"][:10])
    print(f"vision-memory lookup: {started:.0f} ms")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        main(Path(scratch))
