"""Times each operation through Python, HTTP, ROS and the command line, on a usual memory and on ten times as much.

usage: python benchmarks/interfaces.py DATA CACHE
"""

import itertools
import json
import os
import random
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

import cv2
import requests
from facts import words
from skimage import data as photographs
from std_msgs.msg import Header
from text import THUMBNAIL, sightings

from vision_memory_ros import srv
from vision_memory_ros.api import Settings, VisionMemory
from vision_memory_ros.records import Box, Kind, Record, Source, Status
from vision_memory_ros.ros.convert import to_image, to_roi
from vision_memory_ros.ros.harness import Harness

PORT, TOKEN = 18766, "benchmark"
PHOTO, BOX = cv2.resize(photographs.astronaut()[..., ::-1], (640, 480)), Box(190, 20, 190, 200)
numbers = itertools.count()


def fill(home: Path, data: Path, size: int) -> None:
    """`size` concepts, and for each 40 static facts, 10 claims and 200 episodes."""
    pictures = sorted(path for suite in ("eth80", "grocery", "dreambooth") for path in (data / suite).rglob("*.jpg"))
    with VisionMemory(Settings(home=str(home))) as memory:
        for number, path in enumerate(random.Random(0).sample(pictures, size)):
            memory.teach(f"object {number}", cv2.resize(cv2.imread(str(path)), (200, 200)), (40, 40, 120, 120))
        memory.store.put((Record(Kind.STATIC, words(2), words(10), f"key{n}") for n in range(40 * size)), "seed")
        trust = {"source": Source.USER, "status": Status.REQUIRES_REVIEW, "confidence": 0.74}
        memory.store.put((Record(Kind.DYNAMIC, words(2), words(10), **trust) for _ in range(10 * size)), "add")
        episodes = sightings(memory.store.select(Kind.CONCEPT, None), 200 * size, time.time() - 1e6, time.time())
        memory.store.put(episodes, "see", {each.id: THUMBNAIL for each in episodes})
        memory.prepare_text()


def median_ms(run: Callable | None, prepare: Callable[[], object], repeats: int) -> str:
    times = []
    for _ in range(repeats + 1 if run else 0):
        argument, started = prepare(), time.perf_counter()
        run(argument)
        times.append((time.perf_counter() - started) * 1000)
    return f"{statistics.median(times[1:]):.{int(min(times) < 20)}f}" if times else "-"


def table(memory: VisionMemory, robot: Harness, scratch: Path) -> dict[str, list[str]]:
    session, photo, pack, seed = requests.Session(), scratch / "a.jpg", scratch / "a.pack", scratch / "a.json"
    session.headers["Authorization"], session.trust_env = f"Bearer {TOKEN}", False
    cv2.imwrite(str(photo), PHOTO)
    box, image = ",".join(map(str, BOX)), to_image(PHOTO, Header())

    def http(path: str, method: str = "POST", **options: object) -> None:
        session.request(method, f"http://127.0.0.1:{PORT}/v1/{path}", **options).raise_for_status()

    def ros(service: str, kind: type, **fields: object) -> None:
        assert robot.call(service, kind, **fields).success

    def cli(*arguments: object) -> None:
        command = [
            sys.executable,
            "-m",
            "vision_memory_ros",
            *map(str, arguments),
            "--set",
            f"home={memory.settings.home}",
        ]
        subprocess.run(command, check=True, stdout=subprocess.DEVNULL)

    def text(method: Callable, name: str, kind: type, route: str, field: str) -> list[Callable]:
        return [
            method,
            lambda x: http(route, json={field: x}),
            lambda x: ros(name, kind, **{field: x}),
            lambda x: cli(name, x),
        ]

    def claim() -> str:
        return memory.add_dynamic("Claim", words(8), source=Source.USER, confidence=0.7).id

    def new_seed() -> Path:
        seed.write_text(
            json.dumps([{"memoryKey": f"s{n}", "title": "Seeded", "content": words(8)} for n in range(100)])
        )
        return seed

    def fresh() -> str:
        return f"new {next(numbers)}"

    def an_object() -> str:
        return f"object {random.randrange(50)}"

    def recall(depth: str) -> list[Callable]:
        return [
            lambda x: memory.recall(x, depth),
            lambda x: http("memory/search", "GET", params={"q": x, "depth": depth}),
            lambda x: ros("recall", srv.Recall, text=x, depth=depth),
            lambda x: cli("recall", x, "--depth", depth),
        ]

    def page(path: str) -> list[Callable | None]:
        return [None, lambda _: http(path, "GET"), None, None]

    operations = {
        "lookup": (lambda: words(1), text(memory.lookup, "lookup", srv.Lookup, "lookup", "query")),
        **{f"recall, {depth}": (lambda: words(3), recall(depth)) for depth in ("fast", "balanced", "deep")},
        "where": (
            an_object,
            [
                memory.where,
                lambda x: http(f"where?name={x}", "GET"),
                lambda x: ros("where", srv.Where, name=x),
                lambda x: cli("where", x),
            ],
        ),
        "remember": (
            lambda: f"The crate {next(numbers)} is in the hall",
            text(memory.remember, "remember", srv.Remember, "memory/add", "text"),
        ),
        "add a fact": (
            fresh,
            [
                lambda x: memory.add_static(x, x, x),
                lambda x: http("add_static", json={"key": x, "title": x, "content": x}),
                lambda x: ros("add_static", srv.AddStatic, key=x, title=x, content=x),
                lambda x: cli("add-static", x, x, x),
            ],
        ),
        "seed 100 facts": (
            new_seed,
            [
                memory.seed,
                lambda x: http("seed?name=a.json", data=x.read_bytes()),
                lambda x: ros("seed", srv.Seed, file=str(x)),
                lambda x: cli("seed", x),
            ],
        ),
        **{
            name: (claim, text(getattr(memory.review, name), name, srv.Review, name, "id"))
            for name in ("verify", "reject", "forget")
        },
        "list concepts": (
            str,
            [
                lambda _: memory.records("conceptual"),
                lambda _: http("concepts", "GET"),
                lambda _: ros("list", srv.List, layer="conceptual"),
                lambda _: cli("list", "conceptual"),
            ],
        ),
        "recognize": (
            str,
            [
                lambda _: memory.recognize(PHOTO),
                lambda _: http("recognize", data=photo.read_bytes()),
                lambda _: ros("recognize", srv.Recognize, image=image),
                lambda _: cli("recognize", photo),
            ],
        ),
        "teach": (
            fresh,
            [
                lambda x: memory.teach(x, PHOTO, BOX),
                lambda x: http(f"teach?name={x}&box={box}", data=photo.read_bytes()),
                lambda x: ros("teach", srv.Teach, name=x, image=image, roi=to_roi(BOX)),
                lambda x: cli("teach", x, photo, "--box", box),
            ],
        ),
        "compact": (
            str,
            [lambda _: memory.compact(), lambda _: http("memory/compact"), None, lambda _: cli("compact")],
        ),
        **{
            path: (str, page(path))
            for path in ("memory/stats", "review", "facts?q=ba", "graph/entities", "graph/relations")
        },
        "export": (lambda: pack, [memory.export, None, None, lambda x: cli("export", x)]),
        "import": (
            lambda: scratch / fresh(),
            [lambda x: VisionMemory(Settings(home=str(x))).import_pack(pack), None, None, None],
        ),
    }
    return {
        name: [median_ms(run, prepare, 1 if name.endswith("port") else 3 if run is runs[3] else 7) for run in runs]
        for name, (prepare, runs) in operations.items()
    }


def measure(data: Path, cache: Path, size: int) -> dict[str, list[str]]:
    if not (filled := cache / f"interfaces-{size}").exists():
        fill(filled, data, size)
    with tempfile.TemporaryDirectory() as scratch, Path(os.devnull).open("w") as log:
        home, settings = (
            shutil.copytree(filled, Path(scratch, "home")),
            {"console.enabled": "true", "console.port": PORT},
        )
        with (
            Harness(home, settings, {"VISION_MEMORY_TOKEN": TOKEN}, log) as robot,
            VisionMemory(Settings(home=str(home))) as memory,
        ):
            robot.wait_ready()
            return table(memory, robot, Path(scratch))


if __name__ == "__main__":
    usual, large = (measure(Path(sys.argv[1]), Path(sys.argv[2]), size) for size in (50, 500))
    print("| Median ms, usual / large | Python | HTTP | ROS | Command |\n|---|---|---|---|---|")
    for name in usual:
        print(
            f"| {name} |",
            *(" |" if a == "-" else f"{a} / {b} |" for a, b in zip(usual[name], large[name], strict=True)),
        )
