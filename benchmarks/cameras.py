"""The cost of decoding a 1080p frame in each raw encoding, and the errors of positions and sizes from depth.

usage: python benchmarks/cameras.py DATA
"""

import json
import sys
import timeit
from collections.abc import Callable
from pathlib import Path

from suites import depth_frames, taught  # isort: split

import cv2
import numpy as np

from vision_memory_ros.ros.demo import garage
from vision_memory_ros.vision import decode
from vision_memory_ros.vision.messages import frame_of

sys.path.append(str(Path(__file__).parents[1] / "test"))
from messages import COLOUR, GREY, pixels_in, raw


def milliseconds(work: Callable[[], object]) -> float:
    return min(timeit.repeat(work, number=5, repeat=15)) * 200


def bare(encoding: str, pixels: np.ndarray) -> np.ndarray:
    """The least that OpenCV can do, given an array. For BGR that is a copy."""
    conversion = decode._PLANAR.get(encoding) or decode._ENCODINGS[encoding][2]
    if pixels.dtype == np.uint16:
        pixels = cv2.convertScaleAbs(pixels, alpha=1 / 256)
    elif conversion is None:
        return pixels.copy()
    return pixels if conversion is None else cv2.cvtColor(pixels, conversion)


def decoding() -> None:
    picture = cv2.resize(garage()[0], (1920, 1080))
    for encoding in COLOUR + GREY:
        pixels = np.ascontiguousarray(pixels_in(encoding, picture))
        message = raw(encoding, pixels)
        ours, theirs = milliseconds(lambda: frame_of(message)), milliseconds(lambda: bare(encoding, pixels))  # noqa: B023
        print(f"{encoding:<14}{ours:6.2f} ms; OpenCV alone {theirs:5.2f} ms; {ours / theirs:.2f} times")


def placing(folder: Path) -> None:
    """On the first frame, given the true boxes of the objects that are at least 80% visible."""
    things = json.loads((folder / "suite.json").read_bytes())["queries"][0]["objects"]
    things = [thing for thing in things if thing["visible"] >= 0.8]
    with taught([]) as memory:
        for thing, seen in zip(
            things, memory.recognize(depth_frames(folder)[0], [t["box"] for t in things]), strict=True
        ):
            off = np.linalg.norm(np.subtract(seen.position_m, thing["centre_m"]))
            ratio = max(seen.solid.extent) / max(thing["extent_m"])
            print(f"{thing['name']:<14}position {off * 100:.1f} cm off; longest side {ratio - 1:+.0%}")


if __name__ == "__main__":
    decoding()
    placing(Path(sys.argv[1]) / "rgbd")
