"""One camera's topics in, and its results out: the fast loop."""

from __future__ import annotations

import time
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import Any

from rclpy.node import Node
from sensor_msgs.msg import CameraInfo, CompressedImage, Image
from std_msgs.msg import Header

from vision_memory_ros.errors import BadInput
from vision_memory_ros.live import Live
from vision_memory_ros.ros import detections
from vision_memory_ros.ros.health import Health
from vision_memory_ros.ros.inputs import LOSSY_RATE, TRANSPORT_FIX, Input
from vision_memory_ros.ros.outputs import Outputs
from vision_memory_ros.ros.transforms import Transforms
from vision_memory_ros.vision.messages import stamp_of
from vision_memory_ros.vision.pairing import Paired, Pairer

_QUIET_SECONDS = 0.25
_SILENT_SECONDS = 3.0
_SAME_CLOCK_SECONDS = 2.0


class Camera:
    """Reads nothing until `tick` is called, or after `stop`. `make_live` gives None until the model is loaded."""

    def __init__(self, node: Node, name: str, transforms: Transforms, make_live: Callable[[], Live | None]) -> None:
        self.name, self.health = name, Health()
        self.live: Live | None = None
        self._node, self._transforms, self._make_live = node, transforms, make_live
        prefix = f"{name}/" if name else ""
        self._outputs = Outputs(node, f"~/{prefix}", transforms)
        self._image = Input(node, f"{prefix}image", (Image, CompressedImage), self._on_image)
        self._inputs = [
            self._image,
            Input(node, f"{prefix}depth", (Image, CompressedImage), self._on_depth),
            Input(node, f"{prefix}camera_info", (CameraInfo,), lambda info: self._pairer.add_info(info), latched=True),
        ]
        if detections.messages:
            kinds = (detections.messages.Detection2DArray,)
            self._inputs.append(Input(node, f"{prefix}detections_in", kinds, self._on_detections))
        self._pairer, self._header = Pairer(), Header()
        self._started = self._heard = self._taken = self._depth_used = 0.0

    def tick(self) -> None:
        now = time.monotonic()
        self._started, self.live = self._started or now, self.live or self._make_live()
        for each in self._inputs:
            each.follow()
        self._process_ready()
        if self.live and now - self._heard > _QUIET_SECONDS and (objects := self.live.settle()) is not None:
            self._outputs.publish(self._header, objects, self.live.scene)
        self._check(now)

    def stop(self) -> None:
        for each in self._inputs:
            each.close()
        if self.live:
            self.live.close()
        self.live, self._pairer, self.health, self._started = None, Pairer(), Health(), 0.0

    def _on_image(self, image: Any) -> None:
        self._heard = time.monotonic()
        self.health.arrived(self._heard, stamp_of(image))
        self._pairer.add_image(image, self._heard)
        self._process_ready()

    def _on_depth(self, depth: Any) -> None:
        self._pairer.add_depth(depth, time.monotonic())
        self._process_ready()

    def _on_detections(self, message: Any) -> None:
        if self.live:
            # A detector that leaves the stamp unset means the newest frame.
            stamp = stamp_of(message) or (self.live.scene.frame.stamp if self.live.scene else 0.0)
            self.live.label(stamp, detections.labels_of(message))

    def _process_ready(self) -> None:
        for paired in self._pairer.ready(time.monotonic()):
            if self.live:
                self._process(paired, self.live)

    def _process(self, paired: Paired, live: Live) -> None:
        try:
            frame, problem = paired.frame()
        except BadInput as error:
            self.health.malformed += 1
            self._node.get_logger().warning(
                f"Skipped malformed frame {self.health.malformed}: {error}", throttle_duration_sec=5
            )
            return
        if paired.depth is not None:
            frame = replace(frame, pose=partial(self._transforms.pose, frame.frame_id, frame.stamp))
            self._depth_used = paired.arrived
            self.health.report("depth", problem and f"Staying in 2D: {problem}")
        if live.scene and frame.stamp < live.scene.frame.stamp:
            self._transforms.clear()
        # A stamp says when the frame was taken only if it is on our clock; a bag's or an unset one is not.
        age = self._node.get_clock().now().nanoseconds / 1e9 - frame.stamp
        taken = time.monotonic() - age if 0 < age < _SAME_CLOCK_SECONDS else paired.arrived
        self._header, self._taken = paired.image.header, max(taken, self._taken + 1e-6)
        self._outputs.publish(self._header, live.step(frame, self._taken), live.scene)
        self.health.answered(time.monotonic() - self._taken)

    def _check(self, now: float) -> None:
        if now - self._started < _SILENT_SECONDS:
            return
        problem = ""
        if now - self._heard > _SILENT_SECONDS:
            problem = f"No frames: {self._image.why_silent()}"
        elif self._image.best_effort and (self.health.rate(now) < LOSSY_RATE or self.health.is_gappy):
            problem = f"Few frames arrive on {self._image.topic}. If the camera sends more, {TRANSPORT_FIX}"
        self.health.report("image", problem)
        if not problem and self.live and self._depth_used < now - _SILENT_SECONDS:
            late = "its stamps do not match the images', or it comes over 0.2 s after them"
            cause = late if self._pairer.has_depth(now) else "it has stopped" if self._depth_used else ""
            self.health.report("depth", cause and f"Staying in 2D, with no depth: {cause}")
