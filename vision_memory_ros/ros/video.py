"""A small camera driver, for a laptop that has none: it publishes a webcam or a video file."""

from __future__ import annotations

import time
from collections.abc import Iterator
from pathlib import Path

import rclpy
from sensor_msgs.msg import Image
from std_msgs.msg import Header

from vision_memory_ros.errors import VisionMemoryError
from vision_memory_ros.recordings import read_video
from vision_memory_ros.ros.convert import to_image
from vision_memory_ros.ros.run import start
from vision_memory_ros.vision.frame import Frame


def publish(source: int | Path, arguments: list[str]) -> int:
    """Until it is told to stop. A file plays at its own rate, over and over."""
    stop = start(arguments)
    node = rclpy.create_node("camera")
    publisher = node.create_publisher(Image, "image", 5)
    for frame in _played(source):
        if stop.is_set():
            break
        publisher.publish(to_image(frame.image, Header(stamp=node.get_clock().now().to_msg(), frame_id="camera")))
    node.destroy_node()
    rclpy.shutdown()
    return 0


def _played(source: int | Path) -> Iterator[Frame]:
    if isinstance(source, int):
        yield from (frame for frame, _ in read_video(source).frames)
        raise VisionMemoryError(f"camera {source} has stopped")
    while True:
        video, started = read_video(source), time.monotonic()
        for frame, seconds in video.frames:
            yield frame
            time.sleep(max(started + seconds + 1 / video.rate - time.monotonic(), 0))
