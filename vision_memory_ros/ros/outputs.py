"""What one camera publishes. All but the results is computed only while someone subscribes."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

from rclpy.node import Node
from sensor_msgs.msg import Image
from std_msgs.msg import ColorRGBA, Header
from visualization_msgs.msg import Marker, MarkerArray

from vision_memory_ros.live import Scene
from vision_memory_ros.msg import LookupResultArray
from vision_memory_ros.records import SeenObject
from vision_memory_ros.ros import detections
from vision_memory_ros.ros.convert import header_of, object_message, to_image, to_pose, to_size
from vision_memory_ros.ros.transforms import Transforms
from vision_memory_ros.vision.draw import COLOURS, annotated

_THINNEST = 0.005
_TEXT_HEIGHT = 0.03


class Outputs:
    def __init__(self, node: Node, prefix: str, transforms: Transforms) -> None:
        self._transforms = transforms
        self._results = node.create_publisher(LookupResultArray, f"{prefix}results", 10)
        self._debug = node.create_publisher(Image, f"{prefix}debug_image", 1)
        writers: list[tuple[Any, str, Callable[[Header, list[SeenObject]], Any]]] = [(MarkerArray, "markers", markers)]
        if detections.messages:
            writers.append((detections.messages.Detection2DArray, "detections", detections.flat))
            writers.append((detections.messages.Detection3DArray, "detections_3d", self._solid))
        self._optional = [(node.create_publisher(kind, prefix + name, 10), write) for kind, name, write in writers]

    def publish(self, header: Header, objects: list[SeenObject], scene: Scene | None) -> None:
        objects = [self._transforms.placed(seen) for seen in objects]
        self._results.publish(LookupResultArray(header=header, results=[object_message(seen) for seen in objects]))
        for publisher, write in self._optional:
            if publisher.get_subscription_count():
                publisher.publish(write(header, objects))
        if self._debug.get_subscription_count() and scene:
            self._debug.publish(to_image(annotated(scene.frame.image, objects), header))

    def _solid(self, header: Header, objects: list[SeenObject]) -> Any:
        return detections.solid(
            Header(stamp=header.stamp, frame_id=self._transforms.target or header.frame_id), objects
        )


def markers(header: Header, objects: list[SeenObject]) -> MarkerArray:
    """A box for each object that has a position, and its name if that is verified."""
    drawn = [Marker(header=header, action=Marker.DELETEALL)]
    for seen, solid in ((seen, seen.solid) for seen in objects if seen.solid):
        blue, green, red = (channel / 255 for channel in COLOURS[seen.result.layer])
        common = {"header": header_of(seen), "id": seen.track_id, "pose": to_pose(solid)}
        size = to_size([max(side, _THINNEST) for side in solid.extent])
        drawn.append(
            Marker(ns="boxes", type=Marker.CUBE, scale=size, color=ColorRGBA(r=red, g=green, b=blue, a=0.4), **common)
        )
        if seen.result.verified:
            white, size = ColorRGBA(r=1.0, g=1.0, b=1.0, a=1.0), to_size([0.0, 0.0, _TEXT_HEIGHT])
            drawn.append(
                Marker(
                    ns="names", type=Marker.TEXT_VIEW_FACING, text=seen.result.name, scale=size, color=white, **common
                )
            )
    return MarkerArray(markers=drawn)
