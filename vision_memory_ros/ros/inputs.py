"""A subscription that takes whatever type and QoS its publisher offers, and can say why it hears nothing."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Any

from rclpy.node import Node
from rclpy.qos import DurabilityPolicy, QoSProfile, ReliabilityPolicy

from vision_memory_ros.vision.messages import IMAGE_TYPES

# Deep enough to ride out a hiccup, and shallow enough that lag cannot build up.
_QUEUE = 5
# Frames a second, below which a best-effort camera is suspected of losing them.
LOSSY_RATE = 3.0
TRANSPORT_FIX = (
    "best-effort transport drops large frames. Make the camera reliable, or give both ends "
    "FASTRTPS_DEFAULT_PROFILES_FILE=<share>/vision_memory_ros/config/fastdds_large_images.xml"
)


class Input:
    """Call `follow` now and then. `kinds` are the message classes that it can take."""

    def __init__(
        self, node: Node, name: str, kinds: Sequence[Any], heard: Callable[[Any], None], *, latched: bool = False
    ) -> None:
        self.topic = node.resolve_topic_name(name)
        self._node, self._name, self._heard, self._latched = node, name, heard, latched
        self._kinds = {f"{kind.__module__.partition('.')[0]}/msg/{kind.__name__}": kind for kind in kinds}
        self._subscription = None
        self._terms: tuple[str, ReliabilityPolicy, DurabilityPolicy] | None = None

    @property
    def best_effort(self) -> bool:
        return bool(self._terms and self._terms[1] == ReliabilityPolicy.BEST_EFFORT)

    def follow(self) -> None:
        """A reliable reader hears nothing from a best-effort camera; a best-effort one loses most large frames."""
        offers = [each for each in self._offers() if each.topic_type in self._kinds]
        if self._terms and not offers:
            return
        careless = any(each.qos_profile.reliability == ReliabilityPolicy.BEST_EFFORT for each in offers)
        kept = {each.qos_profile.durability for each in offers} == {DurabilityPolicy.TRANSIENT_LOCAL}
        terms = (
            offers[0].topic_type if offers else next(iter(self._kinds)),
            ReliabilityPolicy.BEST_EFFORT if careless else ReliabilityPolicy.RELIABLE,
            DurabilityPolicy.TRANSIENT_LOCAL if kept and self._latched else DurabilityPolicy.VOLATILE,
        )
        if terms == self._terms:
            return
        self.close()
        qos = QoSProfile(depth=_QUEUE, reliability=terms[1], durability=terms[2])
        self._subscription = self._node.create_subscription(self._kinds[terms[0]], self._name, self._heard, qos)
        self._terms = terms
        if offers:
            how = "best effort" if careless else "reliable"
            self._node.get_logger().info(f"Matched the publisher's type and QoS on {self.topic}: {terms[0]}, {how}")

    def why_silent(self) -> str:
        if not (offers := self._offers()):
            others = ", ".join(image_topics(self._node))
            return f"nobody publishes {self.topic}; " + (
                f"these image topics exist: {others}" if others else "no image topic exists in this ROS domain"
            )
        if not any(each.topic_type in self._kinds for each in offers):
            return f"{self.topic} is a {offers[0].topic_type}, not a {' or '.join(self._kinds)}"
        if self.best_effort:
            return f"{self.topic} has a publisher, but nothing arrives. Unless it is paused, {TRANSPORT_FIX}"
        return f"{self.topic} has a publisher, but it sends nothing, or the network loses all of it"

    def close(self) -> None:
        if self._subscription:
            self._node.destroy_subscription(self._subscription)
        self._subscription = self._terms = None

    def _offers(self) -> list[Any]:
        return list(self._node.get_publishers_info_by_topic(self.topic))


def image_topics(node: Node) -> list[str]:
    """Those that a camera publishes."""
    return [
        topic
        for topic, types in node.get_topic_names_and_types()
        if set(types) & set(IMAGE_TYPES) and node.count_publishers(topic) and not topic.endswith("/debug_image")
    ]
