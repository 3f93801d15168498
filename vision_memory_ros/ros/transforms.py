"""Puts positions into the `target_frame`, through TF at the stamp of the frame that they were measured in."""

from __future__ import annotations

import importlib
import importlib.util
from dataclasses import replace
from typing import Any

from rclpy.node import Node
from rclpy.time import Time

from vision_memory_ros.records import SeenObject
from vision_memory_ros.ros.convert import to_time
from vision_memory_ros.settings import Settings
from vision_memory_ros.vision.geometry import Transform

# None where the package is not installed, as with pip.
tf2_ros: Any = importlib.import_module("tf2_ros") if importlib.util.find_spec("tf2_ros") else None


class Transforms:
    """Never waits. Where there is no transform, a position stays in the camera's frame, and `problem` says why."""

    def __init__(self, node: Node, settings: Settings) -> None:
        self.problem = ""
        self._node, self._settings = node, settings
        self._buffer = tf2_ros and tf2_ros.Buffer()
        self._listener = None

    @property
    def target(self) -> str:
        return self._settings.target_frame.lstrip("/")

    def listen(self, active: bool) -> None:
        """Only while there is a target, since a robot's TF is thousands of messages a second."""
        if active and (self.target or self._settings.fixed_frame) and tf2_ros:
            self._listener = self._listener or tf2_ros.TransformListener(self._buffer, self._node)
        elif self._listener:
            self._listener.unregister()
            self._listener = None

    def clear(self) -> None:
        """After time has run backwards, TF would refuse every new transform as old."""
        if self._buffer:
            self._buffer.clear()

    def of(self, seen: SeenObject) -> Transform:
        found = self.target and seen.solid and self._between(self.target, seen.frame_id, seen.confirmed_at)
        return found or Transform(seen.frame_id)

    def pose(self, frame_id: str, stamp: float) -> Transform | None:
        """Of a camera, in the frame that stands still."""
        return self._between(fixed, frame_id, stamp) if (fixed := self._settings.fixed_frame) else None

    def placed(self, seen: SeenObject) -> SeenObject:
        return moved(seen, self.of(seen))

    def _between(self, target: str, frame_id: str, stamp: float) -> Transform | None:
        if target == frame_id.lstrip("/"):
            return Transform(target)
        if not tf2_ros:
            self.problem = "tf2_ros is not installed"
            return None
        try:
            found = self._buffer.lookup_transform(target, frame_id.lstrip("/"), Time.from_msg(to_time(stamp))).transform
        except tf2_ros.TransformException as error:
            self.problem = str(error)
            self._node.get_logger().warning(f"Positions stay in {frame_id}: {error}", throttle_duration_sec=10)
            return None
        self.problem, move, turn = "", found.translation, found.rotation
        return Transform(target, (move.x, move.y, move.z), (turn.x, turn.y, turn.z, turn.w))


def moved(seen: SeenObject, transform: Transform) -> SeenObject:
    if not seen.solid or transform.frame_id == seen.frame_id:
        return seen
    return replace(seen, solid=transform.solid(seen.solid), frame_id=transform.frame_id)
