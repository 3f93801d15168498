"""Accuracy on the evaluation suites, as they are and under stress.

usage: python benchmarks/recognition.py DATA [TRIAL...]
"""

import statistics
import sys
from collections.abc import Callable, Iterable
from pathlib import Path

from suites import SCENES, SHOWN, depth_frames, labelled_boxes, taught  # isort: split

import cv2
import numpy as np

from vision_memory_ros.api import VisionMemory
from vision_memory_ros.evaluation import Label, Query, Tally
from vision_memory_ros.lessons import Suite, read_suite
from vision_memory_ros.vision.frame import Frame

Change = Callable[[np.ndarray, list[Label]], tuple[np.ndarray, list[Label]]]
STRIDE = 3


def scored(memory: VisionMemory, queries: Iterable[Query], change: Change) -> float:
    tally = Tally(boxed=True)
    for query in queries:
        image, labels = change(cv2.imread(str(query.image)), list(query.labels))
        tally.add(labels, memory.recognize(image))
    return tally.figures()["score"]


def exposed(gain: float) -> Change:
    """Scales the light, not the gamma-encoded values."""
    table = (np.minimum((np.arange(256) / 255) ** 2.2 * gain, 1) ** (1 / 2.2) * 255).round().astype(np.uint8)
    return lambda image, labels: (cv2.LUT(image, table), labels)


def warmer(image: np.ndarray, labels: list[Label]) -> tuple[np.ndarray, list[Label]]:
    """A lamp's light, with the camera's white balance left at daylight."""
    return cv2.multiply(image, (0.75, 0.9, 1.0, 0), dtype=cv2.CV_8U), labels


def twice(image: np.ndarray, labels: list[Label]) -> tuple[np.ndarray, list[Label]]:
    copies = [each._replace(box=each.box._replace(x=each.box.x + image.shape[1])) for each in labels]
    return np.hstack([image, image]), labels + copies


def a_third(image: np.ndarray, labels: list[Label]) -> tuple[np.ndarray, list[Label]]:
    small = cv2.resize(image, None, fx=1 / 3, fy=1 / 3, interpolation=cv2.INTER_AREA)
    padding = np.subtract(image.shape[:2], small.shape[:2])
    shrunk = [each._replace(box=each.box.scaled(1 / 3, 1 / 3)) for each in labels]
    return cv2.copyMakeBorder(small, 0, padding[0], 0, padding[1], cv2.BORDER_CONSTANT, value=(128,) * 3), shrunk


def stress(name: str, suites: dict[str, Suite]) -> dict[str, float]:
    queries = suites[name].queries[::STRIDE]
    changes = {"unchanged": exposed(1), "half": exposed(0.5), "double": exposed(2), "warmer": warmer}
    changes |= {"twice": twice, "third": a_third}
    with taught(suites[name].lessons) as memory:
        return {what: scored(memory, queries, change) for what, change in changes.items()}


def foreign(name: str, suites: dict[str, Suite]) -> dict[str, float]:
    others = [Query(query.image, []) for other in SCENES if other != name for query in suites[other].queries[::STRIDE]]
    with taught(suites[name].lessons) as memory:
        return {"wrong names per 50 frames": memory.evaluate("scene", others).wrong_names * 50 / len(others)}


def sparse(name: str, suites: dict[str, Suite]) -> dict[str, float]:
    _, lessons, queries = suites[name]
    firsts, alone = {lesson.name: lesson for lesson in reversed(lessons)}, Tally(boxed=True)
    for start, only in enumerate(firsts):
        asked = [
            Query(q.image, [each for each in q.labels if each.name == only]) for q in queries[start :: len(firsts)]
        ]
        with taught([lesson for lesson in lessons if lesson.name == only]) as memory:
            alone.confusions += memory.evaluate("scene", asked).confusions
    with taught(list(firsts.values())) as memory:
        one_view = memory.evaluate("scene", queries[::STRIDE])
    return {"one view": one_view.figures()["score"], "one concept": alone.figures()["score"]}


def boxed(queries: list[Query], pictures: Iterable[Path | Frame], **settings: str) -> float:
    """The share of the labelled objects that an empty memory puts a box on."""
    hits = []
    with taught([], **settings) as memory:
        for query, picture in zip(queries, pictures, strict=True):
            boxes = [seen.box for seen in memory.recognize(picture)]
            hits += [any(each.box.iou(box) >= 0.5 for box in boxes) for each in query.labels if not each.hard]
    return statistics.mean(hits)


def unknown(name: str, suites: dict[str, Suite]) -> dict[str, float]:
    return {"boxed": boxed(suites[name].queries, (query.image for query in suites[name].queries))}


def depth(name: str, suites: dict[str, Suite]) -> dict[str, float]:
    queries = suites[name].queries
    frames = depth_frames(queries[0].image.parents[1])
    return {"boxed": boxed(queries, frames), "boxed with no model": boxed(queries, frames, backbone="none")}


def plain(name: str, suites: dict[str, Suite]) -> dict[str, float]:
    """With `backbone: none`. The scenes are asked with their labelled boxes."""
    kind, lessons, queries = suites[name]
    tally = Tally(boxed=kind != "shown")
    with taught(lessons, backbone="none") as memory:
        for query in queries:
            if (boxes := labelled_boxes(query)) or not tally.boxed:
                tally.add(query.labels, memory.recognize(query.image, boxes))
    return tally.figures()


def together(suites: dict[str, Suite]) -> None:
    with taught([lesson for name in (*SCENES, *SHOWN) for lesson in suites[name].lessons]) as memory:
        for name in (*SCENES, *SHOWN):
            tally = memory.evaluate(suites[name].kind, suites[name].queries)
            print(f"{'together':<10}{name:<12}score {tally.figures()['score']:.3f}", flush=True)


TRIALS = {stress: SCENES, foreign: SCENES, sparse: SCENES, unknown: ("boards", "drinks", "rgbd")}
TRIALS |= {depth: ("rgbd",), plain: (*SCENES, "eth80")}


def main(data: Path, wanted: list[str]) -> None:
    suites = {name: read_suite(data / name) for name in (*SCENES, *SHOWN, "rgbd")}
    for trial, names in TRIALS.items():
        for name in names if trial.__name__ in wanted or not wanted else ():
            figures = (f"{what} {value:.3f}" for what, value in trial(name, suites).items())
            print(f"{trial.__name__:<10}{name:<12}{', '.join(figures)}", flush=True)
    if "together" in wanted or not wanted:
        together(suites)


if __name__ == "__main__":
    main(Path(sys.argv[1]), sys.argv[2:])
