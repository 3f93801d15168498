"""The demo: the real node, taught and questioned over ROS, with a store that is thrown away afterwards."""

from __future__ import annotations

import itertools
import json
import sys
import tempfile
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

import cv2
import numpy as np
from sensor_msgs.msg import Image
from std_msgs.msg import Header

from vision_memory_ros import srv
from vision_memory_ros.errors import BadInput, VisionMemoryError
from vision_memory_ros.recordings import read_video
from vision_memory_ros.records import Box
from vision_memory_ros.ros.convert import to_box, to_image, to_roi
from vision_memory_ros.ros.harness import Harness
from vision_memory_ros.vision.draw import write_jpeg
from vision_memory_ros.vision.messages import frame_of

# Boxes in the left picture of the Middlebury 2014 "Motorcycle" pair (Scharstein et al.), as scikit-image ships it.
GARAGE = {
    "red bin": Box(547, 181, 71, 73),
    "headlight": Box(509, 124, 53, 65),
    "car wash": Box(399, 56, 21, 37),
    "saddle": Box(145, 158, 212, 100),
    "white tub": Box(562, 139, 61, 30),
}
FACTS = {
    "red bin": "Holds the winter gloves.",
    "headlight": "Takes an H4 bulb.",
    "car wash": "Keep upright: the cap leaks.",
    "garage door": "Opens from the switch by the bench.",
}
_PAN_FRAMES = 120
_SHOW_SECONDS, _WATCH_SECONDS = 4, 20


def garage() -> tuple[np.ndarray, np.ndarray]:
    """Two photographs of one cluttered garage, from different places."""
    from skimage.data import stereo_motorcycle

    left, right, _ = stereo_motorcycle()
    return cv2.cvtColor(left, cv2.COLOR_RGB2BGR), cv2.cvtColor(right, cv2.COLOR_RGB2BGR)


def demo(source: int | Path | None, name: str, box: Box | None, output: Path) -> None:
    """`source` is a camera's number or a video file, whose object is taught as `name`; None shows the garage."""
    video = None if source is None else read_video(source)
    with tempfile.TemporaryDirectory() as home, Harness(Path(home)) as robot:
        robot.wait_ready()
        facts = FACTS if video is None else {name: "Taught in the demo."}
        seed = Path(home, "facts.json")
        seed.write_text(json.dumps([{"memoryKey": key, "title": key, "content": text} for key, text in facts.items()]))
        print(_ask(robot, "seed", srv.Seed, file=str(seed)).message)
        if video is None:
            left, right = garage()
            _teach(robot, left, GARAGE.items())
            _watch(robot, _panning(right), 30, output)
        else:
            frames, rate = (frame.image for frame, _ in video.frames), min(video.rate, 60)
            if isinstance(source, int):
                print(
                    f"Hold the object in the middle of the picture: it is taught in {_SHOW_SECONDS} s.", file=sys.stderr
                )
                robot.play(itertools.islice(frames, round(_SHOW_SECONDS * rate)), rate)
            if (first := next(frames, None)) is None:
                raise BadInput(f"{source} gives no frames")
            _teach(robot, first, [(name, box)])
            _watch(robot, itertools.islice(frames, round(_WATCH_SECONDS * rate)), rate, output)
        print("\nLooking things up by text:")
        for query in (list(facts)[-1], "saddle" if video is None else name, "unicorn"):
            print(f"  {query!r}: {_answer_text(_ask(robot, 'lookup', srv.Lookup, query=query).result)}")
    print(f"\nThe annotated picture is {output}")


def _teach(robot: Harness, image: np.ndarray, boxes: Iterable[tuple[str, Box | None]]) -> None:
    for name, box in boxes:
        roi = to_roi(box or Box(0, 0, 0, 0))
        print(_ask(robot, "teach", srv.Teach, name=name, roi=roi, image=to_image(image, Header())).message, flush=True)


def _watch(robot: Harness, frames: Iterable[np.ndarray], rate: float, output: Path) -> None:
    """Prints each track's answer once, and keeps the last debug image with the most names on it."""
    print("\nPlaying other views:", flush=True)
    printed: set[tuple[int, str]] = set()
    named = most = 0
    pictures: list[Image] = []

    def on_picture(image: Image) -> None:
        nonlocal named, most
        for _, message in robot.drain():
            named = sum(bool(result.name) for result in message.results)
            for result in message.results:
                if (result.track_id, result.name) not in printed and result.state == "confirmed":
                    printed.add((result.track_id, result.name))
                    print(
                        f"  #{result.track_id} at {list(to_box(result.box) or ())}: {_answer_text(result)}", flush=True
                    )
        if named >= most:
            most, pictures[:] = named, [image]

    robot.node.create_subscription(Image, "vision_memory/debug_image", on_picture, 1)
    robot.wait_until(lambda: robot.node.count_publishers("vision_memory/debug_image"), "~/debug_image")
    if not robot.play(frames, rate):
        raise BadInput("the video has only one frame")
    robot.wait_until(lambda: pictures, "a picture from ~/debug_image", 10)
    write_jpeg(output, frame_of(pictures[0]).image)


def _answer_text(result: Any) -> str:
    if not result.name:
        return "unknown  [layer: none]"
    said = "".join(f'  "{text}"' for text in (result.content, *(fact.content for fact in result.facts)) if text)
    return f"{result.name}  [layer: {result.layer}, {result.confidence:.2f}]{said}"


def _ask(robot: Harness, service: str, kind: Any, **fields: object) -> Any:
    if not (response := robot.call(service, kind, **fields)).success:
        raise VisionMemoryError(response.message)
    return response


def _panning(image: np.ndarray) -> Iterator[np.ndarray]:
    """A camera that drifts across the photograph."""
    for left in np.linspace(0, 40, _PAN_FRAMES).astype(int):
        yield image[:480, 20 + left : 660 + left]
