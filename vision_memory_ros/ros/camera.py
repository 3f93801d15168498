"""The `image` topic in, and `~/results` and `~/debug_image` out: the fast loop."""

from __future__ import annotations

import time

from rclpy.clock import Clock, ClockType
from rclpy.node import Node
from rclpy.qos import QoSProfile, ReliabilityPolicy
from sensor_msgs.msg import Image
from std_msgs.msg import Header

from vision_memory_ros.errors import BadInput
from vision_memory_ros.live import Live
from vision_memory_ros.msg import LookupResultArray
from vision_memory_ros.records import SeenObject
from vision_memory_ros.ros.convert import object_message, to_frame, to_image
from vision_memory_ros.vision.draw import annotated

# Deep enough to ride out a hiccup, and shallow enough that lag cannot build up.
_QUEUE = 5
_GRAPH_POLL_SECONDS = 0.25
_QUIET_SECONDS = 0.25
_SAME_CLOCK_SECONDS = 2.0


class Camera:
    """Idle until `live` is set."""

    def __init__(self, node: Node) -> None:
        self.live: Live | None = None
        self._node = node
        self._topic = node.resolve_topic_name("image")
        self._results = node.create_publisher(LookupResultArray, "~/results", 10)
        self._debug = node.create_publisher(Image, "~/debug_image", 1)
        self._subscription = None
        self._reliability: ReliabilityPolicy | None = None
        self._header = Header()
        self._arrived = self._taken = 0.0
        self._malformed = 0
        node.create_timer(_GRAPH_POLL_SECONDS, self._tick, clock=Clock(clock_type=ClockType.STEADY_TIME))

    def _tick(self) -> None:
        if not self.live:
            return
        self._match_qos()
        if time.monotonic() - self._arrived > _QUIET_SECONDS and (objects := self.live.settle()) is not None:
            self._publish(objects)

    def _match_qos(self) -> None:
        """A reliable reader hears nothing from a best-effort camera; a best-effort one loses most large frames."""
        offers = {info.qos_profile.reliability for info in self._node.get_publishers_info_by_topic(self._topic)}
        wanted = (
            ReliabilityPolicy.BEST_EFFORT if ReliabilityPolicy.BEST_EFFORT in offers else ReliabilityPolicy.RELIABLE
        )
        if wanted != self._reliability and (offers or not self._reliability):
            if self._subscription:
                self._node.destroy_subscription(self._subscription)
            qos = QoSProfile(depth=_QUEUE, reliability=wanted)
            self._subscription, self._reliability = (
                self._node.create_subscription(Image, "image", self._on_image, qos),
                wanted,
            )
            self._node.get_logger().info(f"Reading {self._topic}, {wanted.name.lower().replace('_', ' ')}")

    def _on_image(self, image: Image) -> None:
        assert self.live
        try:
            frame = to_frame(image)
        except BadInput as error:
            self._malformed += 1
            self._node.get_logger().warning(
                f"Skipped malformed frame {self._malformed}: {error}", throttle_duration_sec=5
            )
            return
        # A stamp says when the frame was taken only if it is on our clock; a bag's or an unset one is not.
        age = self._node.get_clock().now().nanoseconds / 1e9 - frame.stamp
        self._header, self._arrived = image.header, time.monotonic()
        self._taken = max(self._arrived - (age if 0 < age < _SAME_CLOCK_SECONDS else 0), self._taken + 1e-6)
        self._publish(self.live.step(frame, self._taken))

    def _publish(self, objects: list[SeenObject]) -> None:
        results = [object_message(seen, self._header.frame_id) for seen in objects]
        self._results.publish(LookupResultArray(header=self._header, results=results))
        if self._debug.get_subscription_count() and self.live and self.live.scene:
            self._debug.publish(to_image(annotated(self.live.scene.frame.image, objects), self._header))
