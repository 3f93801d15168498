"""How well and how fast `recall`, `remember` and `where` work, and a month of sightings against the disk budget.

usage: python benchmarks/text.py DATA/text CACHE [accuracy] [speed] [month]
"""

import json
import random
import re
import sqlite3
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

import numpy as np
from skimage import data as photographs

from vision_memory_ros.api import Settings, VisionMemory, description
from vision_memory_ros.memory import claims, triples
from vision_memory_ros.memory.episodes import describing
from vision_memory_ros.recall import DEPTHS
from vision_memory_ros.records import Kind, Place, Record, Source
from vision_memory_ros.vision.view import preview

DAY = 24 * 3600
THUMBNAIL = preview(photographs.coffee(), 160, 75)
chance = random.Random(0)


def conversations(folder: Path) -> list[tuple[Path, list[dict]]]:
    files = sorted(folder.glob("*.facts.json"))
    return [(each, json.loads(Path(str(each).replace(".facts.", ".questions.")).read_text())) for each in files]


def bm25(facts: list[dict]) -> Callable[[str], list[str]]:
    """The baseline: FTS5 with the porter stemmer, on all of a question's words."""
    database = sqlite3.connect(":memory:")
    database.execute("CREATE VIRTUAL TABLE t USING fts5(key UNINDEXED, text, tokenize = porter)")
    database.executemany(
        "INSERT INTO t VALUES (?, ?)", ((f["memoryKey"], f"{f['title']} {f['content']}") for f in facts)
    )
    sql = "SELECT key FROM t WHERE t MATCH ? ORDER BY rank LIMIT 10"
    return lambda text: [key for (key,) in database.execute(sql, [" OR ".join(re.findall(r"\w+", text.lower()))])]


def accuracy(folder: Path, _: Path) -> None:
    shares = {name: [] for name in ("BM25", *DEPTHS)}
    for facts, questions in conversations(folder):
        with tempfile.TemporaryDirectory() as home, VisionMemory(Settings(home=home)) as memory:
            memory.seed(facts)
            baseline = bm25(json.loads(facts.read_text()))
            for asked in questions:
                found = {
                    depth: [each.key for each in memory.recall(asked["question"], depth).results] for depth in DEPTHS
                }
                for name, keys in {"BM25": baseline(asked["question"]), **found}.items():
                    shares[name].append(len(set(keys) & set(asked["keys"])) / len(asked["keys"]))
    print("recall@10:", ", ".join(f"{name} {np.mean(each):.3f}" for name, each in shares.items()))
    with tempfile.TemporaryDirectory() as home, VisionMemory(Settings(home=home)) as memory:
        for label, sentences in json.loads((folder / "salience.json").read_text()).items():
            print(f"of `{label}`, remember keeps {np.mean([memory.remember(each).stored for each in sentences]):.1%}")


def sightings(subjects: list[Record], count: int, since: float, until: float) -> list[Record]:
    def episode(at: float) -> Record:
        subject, place = (
            chance.choice(subjects),
            Place("map", (chance.uniform(0, 20), chance.uniform(0, 20), 1.0), True),
        )
        extra = describing(place, [each.id for each in chance.sample(subjects, 3)], "", subject.id)
        return Record(
            Kind.EPISODE, parent=subject.id, source=Source.CAMERA, valid_from=at - 5, valid_to=at, extra=extra
        )

    return [episode(at) for at in np.linspace(since, until, count).tolist()]


def objects(memory: VisionMemory, count: int) -> list[Record]:
    with memory.store.transaction():
        words = description("round")
        return [
            memory._concepts.learn(f"object {number}", words, None, Source.ADMIN).concept for number in range(count)
        ]


def statement() -> str:
    return chance.choice(
        ["The crate {} is in the bay {}", "I like recipe {} of book {}", "Tool {} belongs to worker {}"]
    ).format(chance.randrange(20_000), chance.randrange(100))


def fill(memory: VisionMemory, folder: Path) -> None:
    """90,000 facts made of halves of real sentences, 10,000 claims, and 100,000 episodes of 200 objects."""
    rows = [row for facts, _ in conversations(folder) for row in json.loads(facts.read_text())]
    halves = [row["content"].split()[start : start + 10] for row in rows for start in (0, 8)]
    texts = (" ".join(chance.choice(halves) + chance.choice(halves)) or "-" for _ in range(90_000))
    facts = (Record(Kind.STATIC, chance.choice(rows)["title"], text, f"key{n}") for n, text in enumerate(texts))
    memory.store.put(facts, "seed")
    told = (
        claims.Claim(memory._facts, text, triples.extract(text)).fact("", None)
        for text in {statement() for _ in range(10_100)}
    )
    memory.store.put((claims.weighed(each, False)[0] for each in told), "remember")
    memory.store.put(sightings(objects(memory, 200), 100_000, time.time() - 30 * DAY, time.time()), "see")
    memory.add_place("kitchen", "map:0,0,5,5")
    started = time.perf_counter()
    memory.prepare_text()
    print(f"embedding 100,000 records: {time.perf_counter() - started:.0f} s")


def timed(name: str, run: Callable[[str], object], inputs: list[str]) -> None:
    run(inputs[-1])
    times = []
    for each in inputs:
        started = time.perf_counter()
        run(each)
        times.append((time.perf_counter() - started) * 1000)
    print(
        f"{name:<32} median {np.median(times):6.1f} ms, 95th percentile {np.quantile(times, 0.95):6.1f} ms", flush=True
    )


def speed(folder: Path, cache: Path) -> None:
    with VisionMemory(Settings(home=str(cache / "text"))) as memory:
        if not memory.store.version(Kind.EPISODE):
            fill(memory, folder)
        questions = [each["question"] for _, asked in conversations(folder) for each in asked[::3]]
        questions += [f"where is {chance.choice(['object', 'crate', 'tool'])} {n}" for n in range(50)]
        questions += ["what is in the kitchen"] * 5
        rows = [
            {"memoryKey": each.key, "title": each.title, "content": each.content}
            for each in memory.store.select(Kind.STATIC, None)
        ]
        timed("plain BM25", bm25(rows), questions[::5])
        for depth in DEPTHS:
            timed(f"recall, {depth}", lambda text: memory.recall(text, depth), questions)  # noqa: B023
        timed("remember", memory.remember, [statement() for _ in range(300)])
        timed("where", memory.where, [f"object {number}" for number in range(200)])


def month(*_: Path) -> None:
    """A busy robot: a new episode every five seconds, day and night, and compaction each hour as the node does."""
    with tempfile.TemporaryDirectory() as home, VisionMemory(Settings(home=home)) as memory:
        subjects, start, peak, slowest = objects(memory, 200), time.time() - 30 * DAY, 0, 0.0
        for hour in range(30 * 24):
            episodes = sightings(subjects, 720, start + hour * 3600, start + (hour + 1) * 3600)
            memory.store.put(episodes, "see", {each.id: THUMBNAIL for each in episodes})
            peak, started = max(peak, sum(file.stat().st_size for file in Path(home).iterdir())), time.perf_counter()
            memory.compact()
            slowest = max(slowest, time.perf_counter() - started)
        counts = memory.browser.counts()
        print(f"a month: {30 * 24 * 720:,} episodes of {len(THUMBNAIL):,} bytes; {counts['episode']:,} are left")
        print(
            f"  at most {peak / 1e6:.0f} MB of {memory.settings.disk_budget_mb}; compaction took up to {slowest:.1f} s"
        )


if __name__ == "__main__":
    for part in sys.argv[3:] or ("accuracy", "speed", "month"):
        {"accuracy": accuracy, "speed": speed, "month": month}[part](Path(sys.argv[1]), Path(sys.argv[2]))
