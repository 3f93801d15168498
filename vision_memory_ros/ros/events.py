"""Keeps the diary of the node's cameras, off the fast loop, and publishes its events."""

from __future__ import annotations

from collections.abc import Sequence

from rclpy.duration import Duration
from rclpy.node import Node
from rclpy.qos import DurabilityPolicy, QoSProfile

from vision_memory_ros import msg
from vision_memory_ros.api import VisionMemory
from vision_memory_ros.chores import Chore
from vision_memory_ros.diary import Event
from vision_memory_ros.ros.camera import Camera
from vision_memory_ros.ros.convert import to_time
from vision_memory_ros.ros.recollection import position_fields
from vision_memory_ros.stays import BUFFER_SECONDS

_SECONDS = 0.25


class Events:
    def __init__(self, node: Node, memory: VisionMemory, cameras: Sequence[Camera]) -> None:
        self._node, self._settings, self._cameras = node, memory.settings, cameras
        recent = QoSProfile(
            depth=100, durability=DurabilityPolicy.TRANSIENT_LOCAL, lifespan=Duration(seconds=BUFFER_SECONDS)
        )
        self._publisher = node.create_publisher(msg.Event, "~/events", recent)
        self._diary = memory.diary(self._publish, self._is_recording)
        self._chore: Chore | None = None

    def start(self) -> None:
        self._chore = Chore("Keeping episodes", _SECONDS, self._look, self._diary.hand_off)

    def stop(self, wait: float) -> None:
        """Waits up to `wait` seconds for the last handoff."""
        if self._chore:
            self._chore.stop(wait)

    def _look(self) -> None:
        self._diary.see([live.scene for camera in self._cameras if (live := camera.live) and live.scene])
        # A reminder waits until someone listens.
        if self._publisher.get_subscription_count():
            self._diary.remind()

    def _is_recording(self) -> bool:
        choice = self._settings.episodes_record
        return choice == "always" or (choice == "auto" and not self._node.get_parameter("use_sim_time").value)

    def _publish(self, event: Event) -> None:
        fields = {
            name: getattr(event, name) for name in ("kind", "id", "name", "verified", "text", "place", "track_id")
        }
        where = position_fields(event.at.frame_id, event.at.position)
        self._publisher.publish(msg.Event(stamp=to_time(event.time), **fields, **where))
