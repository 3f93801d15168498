"""Between ROS messages and the core's records."""

from __future__ import annotations

import array
import math

import numpy as np
from builtin_interfaces.msg import Time
from geometry_msgs.msg import Point, PointStamped
from sensor_msgs.msg import Image, RegionOfInterest
from std_msgs.msg import Header

from vision_memory_ros import msg
from vision_memory_ros.records import PARTS, Box, Result, SeenObject
from vision_memory_ros.vision.decode import decode_raw
from vision_memory_ros.vision.frame import Frame


def to_frame(image: Image) -> Frame:
    """Raises BadInput for a malformed image."""
    pixels = decode_raw(image.data, image.encoding, image.width, image.height, image.step, bool(image.is_bigendian))
    return Frame(pixels, stamp=image.header.stamp.sec + image.header.stamp.nanosec / 1e9)


def to_image(pixels: np.ndarray, header: Header) -> Image:
    height, width = pixels.shape[:2]
    data = array.array("B", pixels.tobytes())
    return Image(header=header, height=height, width=width, encoding="bgr8", step=width * 3, data=data)


def to_box(roi: RegionOfInterest) -> Box | None:
    """None for the all-zero region, which is what a request holds if none was given."""
    box = Box(roi.x_offset, roi.y_offset, roi.width, roi.height)
    return box if any(box) else None


def to_roi(box: Box) -> RegionOfInterest:
    return RegionOfInterest(x_offset=box.x, y_offset=box.y, width=box.width, height=box.height)


def result_message(result: Result) -> msg.LookupResult:
    scores = {part: math.nan if (score := result.scores.get(part)) is None else score for part in PARTS}
    nested = {
        "layer": result.layer.value,
        "facts": [msg.Fact(**{**vars(fact), "layer": fact.layer.value}) for fact in result.facts],
        "steps": [msg.Step(layer=s.layer.value, status=s.status.value, detail=s.detail, ms=s.ms) for s in result.steps],
        "scores": msg.Scores(**scores),
    }
    return msg.LookupResult(**{**vars(result), **nested})


def object_message(seen: SeenObject, frame_id: str = "") -> msg.LookupResult:
    message, words = result_message(seen.result), seen.appearance
    message.box, message.track_id, message.state = to_roi(seen.box), seen.track_id, seen.state.value
    seconds, microseconds = divmod(round(seen.confirmed_at * 1e6), 10**6)
    message.confirmed_at = Time(sec=seconds, nanosec=microseconds * 1000)
    message.appearance = msg.Appearance(**{**vars(words), "aspect": words.aspect or 0.0, "size_m": words.size_m or ()})
    if seen.position_m:
        header, point = (
            Header(stamp=message.confirmed_at, frame_id=frame_id),
            dict(zip("xyz", seen.position_m, strict=True)),
        )
        message.has_position, message.position_m = True, PointStamped(header=header, point=Point(**point))
    return message
