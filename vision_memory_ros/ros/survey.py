"""Listens to the cameras of the ROS domain for a moment, for `doctor`."""

from __future__ import annotations

import time
from collections.abc import Iterator
from typing import Any

import rclpy
from rclpy.executors import SingleThreadedExecutor
from sensor_msgs.msg import CompressedImage, Image

from vision_memory_ros.errors import BadInput
from vision_memory_ros.ros.inputs import LOSSY_RATE, TRANSPORT_FIX, Input, image_topics
from vision_memory_ros.vision.messages import frame_of

# Fast DDS announces a program every 3 s, so on a busy computer one can take two rounds to be found.
_LEAST_DISCOVERY_SECONDS, _MOST_DISCOVERY_SECONDS = 2.0, 10.0
_LISTEN_SECONDS = 2.0
_MOST_TOPICS = 4


def survey(topic: str) -> Iterator[tuple[bool, str]]:
    """For `topic`, or else the first few colour topics: whether it can be used, and what there is to say."""
    context = rclpy.Context()
    rclpy.init(args=[], context=context)
    node, executor = rclpy.create_node("vision_memory_doctor", context=context), SingleThreadedExecutor(context=context)
    executor.add_node(node)
    try:
        deadline = time.monotonic() + _MOST_DISCOVERY_SECONDS
        time.sleep(_LEAST_DISCOVERY_SECONDS)
        while not (topics := [topic] if topic else _colour_topics(node)) and time.monotonic() < deadline:
            time.sleep(0.1)
        for name in topics[:_MOST_TOPICS] or ["image"]:
            yield _listened(node, executor, name, deadline)
    finally:
        node.destroy_node()
        context.shutdown()


def _colour_topics(node: Any) -> list[str]:
    return [each for each in image_topics(node) if "depth" not in each.lower()]


def _listened(node: Any, executor: Any, name: str, discovered_by: float) -> tuple[bool, str]:
    newest: list[Any] = []
    count = 0

    def hear(image: Any) -> None:
        nonlocal count
        count, newest[:] = count + 1, [image]

    try:
        camera = Input(node, name, (Image, CompressedImage), hear)
    except RuntimeError:
        raise BadInput(f"{name!r} is not a topic's name") from None
    camera.follow()
    while not newest and time.monotonic() < discovered_by:
        executor.spin_once(timeout_sec=0.1)
        camera.follow()
    deadline = time.monotonic() + _LISTEN_SECONDS
    while time.monotonic() < deadline:
        executor.spin_once(timeout_sec=0.1)
    rate, careless, silence = count / _LISTEN_SECONDS, camera.best_effort, camera.why_silent()
    camera.close()
    if not newest:
        return False, f"{silence}. Start the camera's driver, or launch with camera:=0"
    try:
        width, height = frame_of(newest[0]).bounds[2:]
    except BadInput as error:
        return False, f"{camera.topic}: {error}"
    if careless and rate < LOSSY_RATE:
        return False, f"{camera.topic} gives {rate:.1f} Hz. If the camera sends more, {TRANSPORT_FIX}"
    return True, f"{width} x {height} at {rate:.0f} Hz; launch with image:={camera.topic}"
