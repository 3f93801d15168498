"""Reads the frames of a video or a ROS 2 bag. What cannot be read raises BadInput."""

from __future__ import annotations

import logging
import math
import sqlite3
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any, NamedTuple

import cv2

from vision_memory_ros.errors import BadInput
from vision_memory_ros.vision.frame import Frame
from vision_memory_ros.vision.messages import IMAGE_TYPES
from vision_memory_ros.vision.pairing import Pairer

_VIDEO_SUFFIXES = {".mp4", ".m4v", ".mov", ".avi", ".mkv", ".webm", ".mpg", ".mpeg", ".wmv"}
_BAG_SUFFIXES = {".mcap", ".db3"}
_USUAL_RATE = 30.0

_log = logging.getLogger(__name__)


class Recording(NamedTuple):
    """`frames` gives each with the time it was recorded, in seconds. `length` is 0 if it is not known."""

    frames: Iterator[tuple[Frame, float]]
    length: int
    rate: float


class Topics(NamedTuple):
    """An empty `image` is the bag's only colour topic, and an empty `info` the camera_info beside it."""

    image: str = ""
    depth: str = ""
    info: str = ""


def is_recording(path: Path) -> bool:
    return path.suffix.lower() in _VIDEO_SUFFIXES | _BAG_SUFFIXES or (path / "metadata.yaml").is_file()


def read_recording(path: Path, topics: Topics) -> Recording:
    return read_video(path) if path.suffix.lower() in _VIDEO_SUFFIXES else _read_bag(path, topics)


def read_video(source: Path | int) -> Recording:
    """A file, or the camera with that number."""
    # Only a file, by its whole path: OpenCV would also take a URL or a GStreamer pipeline.
    if isinstance(source, Path) and not source.is_file():
        raise BadInput(f"there is no file {source}")
    capture = cv2.VideoCapture(source if isinstance(source, int) else str(source.absolute()))
    if not capture.isOpened():
        raise BadInput(f"camera {source} cannot be opened" if isinstance(source, int) else f"{source} is not a video")
    rate = rate if 0 < (rate := capture.get(cv2.CAP_PROP_FPS)) < 1000 else _USUAL_RATE

    def frames() -> Iterator[tuple[Frame, float]]:
        number = 0
        while (read := capture.read())[0]:
            yield Frame(read[1], stamp=number / rate), number / rate
            number += 1
        if not number:
            raise BadInput(f"{source} gives no frames")

    return Recording(frames(), max(int(capture.get(cv2.CAP_PROP_FRAME_COUNT)), 0), rate)


def _read_bag(path: Path, topics: Topics) -> Recording:
    from rosbags.highlevel import AnyReader, AnyReaderError
    from rosbags.rosbag2 import ReaderError
    from rosbags.serde import SerdeError
    from rosbags.typesys import Stores, get_typestore

    damage = AnyReaderError, ReaderError, SerdeError, sqlite3.Error, OSError, ValueError
    try:
        # Humble's bags hold no message definitions.
        reader = AnyReader([path], default_typestore=get_typestore(Stores.ROS2_HUMBLE))
        reader.open()
    except damage as error:
        raise BadInput(f"{path} cannot be read as a bag: {error}") from None
    topics = _chosen(topics, reader.connections, path)

    def frames() -> Iterator[tuple[Frame, float]]:
        pairer = Pairer()
        try:
            for connection, nanoseconds, data in reader.messages([c for c in reader.connections if c.topic in topics]):
                message, now = reader.deserialize(data, connection.msgtype), nanoseconds / 1e9
                if connection.topic == topics.info:
                    pairer.add_info(message)
                else:
                    (pairer.add_image if connection.topic == topics.image else pairer.add_depth)(message, now)
                yield from _decoded(pairer, now, said)
            yield from _decoded(pairer, math.inf, said)
        except damage as error:
            raise BadInput(f"{path} is damaged: {error}") from None
        finally:
            reader.close()

    said: set[str] = set()
    length, seconds = reader.topics[topics.image].msgcount, reader.duration / 1e9
    return Recording(frames(), length, (length - 1) / seconds if length > 1 and seconds > 1e-3 else _USUAL_RATE)


def _chosen(topics: Topics, connections: Sequence[Any], path: Path) -> Topics:
    images = sorted({each.topic for each in connections if each.msgtype in IMAGE_TYPES and each.msgcount})
    infos = sorted({each.topic for each in connections if each.msgtype == "sensor_msgs/msg/CameraInfo"})
    colour = [topic for topic in images if "depth" not in topic.lower()]

    def checked(topic: str, option: str, known: list[str]) -> str:
        if found := next((each for each in known if each.lstrip("/") == topic.lstrip("/")), None):
            return found
        raise BadInput(f"{path} needs {option}, one of: {', '.join(known) or 'none, for it has no such topic'}")

    image = checked(topics.image or (colour[0] if len(colour) == 1 else ""), "--topic", images)
    if not topics.depth:
        return Topics(image)
    beside = image.removesuffix("/compressed").rpartition("/")[0] + "/camera_info"
    depth = checked(topics.depth, "--depth-topic", [each for each in images if each != image])
    return Topics(image, depth, checked(topics.info or beside, "--info-topic", infos))


def _decoded(pairer: Pairer, now: float, said: set[str]) -> Iterator[tuple[Frame, float]]:
    for paired in pairer.ready(now):
        try:
            frame, problem = paired.frame()
            yield frame, paired.arrived
            problem = problem and f"Staying in 2D: {problem}"
        except BadInput as error:
            problem = f"Skipping malformed frames: {error}"
        if problem and problem not in said:
            said.add(problem)
            _log.warning("%s", problem)
