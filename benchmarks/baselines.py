"""The usual recipes, timed beside this package in one run.

usage: python benchmarks/baselines.py DATA

It needs an environment of its own, with this package and: pip install torch timm transformers, and
opencv-contrib-python-headless in place of opencv-python-headless.
"""

import statistics
import sys
import time
from collections.abc import Callable, Iterable
from pathlib import Path

from suites import SCENES, taught  # isort: split

import cv2
import numpy as np
import torch
from transformers import DetrForObjectDetection

from vision_memory_ros.api import FRAME_RATE
from vision_memory_ros.evaluation import Tally
from vision_memory_ros.lessons import Lesson, read_suite
from vision_memory_ros.records import Appearance, Box, Result, SeenObject
from vision_memory_ros.vision.backbone import Backbone, unit
from vision_memory_ros.vision.frame import Frame
from vision_memory_ros.vision.graph import IMAGENET_MEAN, IMAGENET_STD

PROPOSALS, CROP, STRIDE = 20, 224, 3


def seen(name: str, box: Box, confidence: float = 1.0) -> SeenObject:
    return SeenObject(Result(name=name, confidence=confidence), box, Appearance())


class ProposeAndEmbed:
    """DETR-R50's 20 likeliest boxes, an int8 DINOv2-S class token for each crop, and the best box for each name."""

    def __init__(self, detector: DetrForObjectDetection, backbone: Backbone, lessons: list[Lesson]) -> None:
        self._detector, self._backbone = detector, backbone
        self._names = np.array([lesson.name for lesson in lessons])
        self._tokens = np.array([self._token(cv2.imread(str(each.image)), each.box) for each in lessons])

    def __call__(self, image: np.ndarray) -> list[SeenObject]:
        bounds, pixels = Frame(image).bounds, (image[..., ::-1] - IMAGENET_MEAN) / IMAGENET_STD
        # At the frame's own size, which is faster than the 800 pixels that DETR's processor would enlarge it to.
        with torch.inference_mode():
            found = self._detector(torch.from_numpy(pixels.transpose(2, 0, 1)[None].copy()))
        likeliest = found.logits[0].softmax(-1)[:, -1].argsort()[:PROPOSALS]
        rows = found.pred_boxes[0, likeliest].numpy() * np.tile(bounds[2:], 2)
        boxes = [Box(int(x - w / 2), int(y - h / 2), int(w) + 2, int(h) + 2).shared(bounds) for x, y, w, h in rows]
        likeness = np.array([self._token(image, box) for box in boxes]) @ self._tokens.T
        best = {name: likeness[:, self._names == name].max(axis=1) for name in set(self._names)}
        return [seen(name, boxes[scores.argmax()], scores.max()) for name, scores in best.items()]

    def _token(self, image: np.ndarray, box: Box) -> np.ndarray:
        crop = cv2.resize(image[box.shared(Frame(image).bounds).slices], (CROP, CROP))
        return unit(self._backbone.outputs(crop)[0][0])


def timed(
    recognize: Callable[[np.ndarray], list[SeenObject]], images: Iterable[np.ndarray]
) -> tuple[float, list[list[SeenObject]]]:
    started, answers = time.perf_counter(), [recognize(image) for image in images]
    return (time.perf_counter() - started) / len(answers) * 1000, answers


def score(queries: list, answers: list[list[SeenObject]], cut: float = 0.0) -> float:
    tally = Tally(boxed=True)
    for query, objects in zip(queries, answers, strict=True):
        tally.add(query.labels, [each for each in objects if each.result.confidence >= cut])
    return tally.figures()["score"]


def scenes(data: Path) -> None:
    detector, rows = DetrForObjectDetection.from_pretrained("facebook/detr-resnet-50").eval(), []
    for name in SCENES:
        _, lessons, queries = read_suite(data / name)
        images = [cv2.imread(str(query.image)) for query in queries[::STRIDE]]
        with taught(lessons) as memory:
            methods = memory.recognize, ProposeAndEmbed(detector, memory.pipeline.backbone, lessons)
            for method in methods:
                method(images[0])
            rows.append((name, queries[::STRIDE], *(timed(method, images) for method in methods)))
    # The baseline gets the one threshold that suits it best here.
    cut = max(np.arange(0.2, 0.9, 0.01), key=lambda cut: statistics.mean(score(row[1], row[3][1], cut) for row in rows))
    for name, queries, (our_ms, ours), (their_ms, theirs) in rows:
        print(
            f"{name:<8}ours {our_ms:.0f} ms, F1 {score(queries, ours):.3f}; propose and embed {their_ms:.0f} ms,",
            f"F1 {score(queries, theirs, cut):.3f}; {their_ms / our_ms:.1f} times as fast",
        )


def video(data: Path) -> None:
    _, (lesson,), queries = read_suite(data / "coke")
    images, csrt = [cv2.imread(str(query.image)) for query in queries], cv2.TrackerCSRT.create()
    csrt.init(cv2.imread(str(lesson.image)), lesson.box)
    their_ms, theirs = timed(lambda image: [seen(lesson.name, Box(*csrt.update(image)[1]))], images)
    with taught([lesson]) as memory:
        memory.prepare()
        live, times = memory.live(repeatable=True), iter(np.arange(len(images)) / FRAME_RATE)
        our_ms, ours = timed(lambda image: live.step(Frame(image), next(times)), images)
    print(
        f"{'coke':<8}ours {our_ms:.1f} ms, F1 {score(queries, ours):.3f}; CSRT {their_ms:.1f} ms,",
        f"F1 {score(queries, theirs):.3f}; {their_ms / our_ms:.1f} times as fast",
    )


if __name__ == "__main__":
    video(Path(sys.argv[1]))
    scenes(Path(sys.argv[1]))
