"""Between ROS messages and the core's records."""

from __future__ import annotations

import array
import math
from collections.abc import Sequence

import numpy as np
from builtin_interfaces.msg import Time
from geometry_msgs.msg import Point, PointStamped, Pose, Quaternion, Vector3
from sensor_msgs.msg import CompressedImage, Image, PointCloud2, PointField, RegionOfInterest
from std_msgs.msg import Header

from vision_memory_ros import msg
from vision_memory_ros.records import PARTS, Box, Fact, Result, SeenObject, Solid
from vision_memory_ros.vision.geometry import Transform, surface
from vision_memory_ros.vision.track import Sighting

_ENCODINGS = {"uint8": "mono8", "uint16": "16UC1", "float32": "32FC1"}
_MOST_POINTS = 20_000


def to_image(pixels: np.ndarray, header: Header) -> Image:
    height, width = pixels.shape[:2]
    data, encoding = array.array("B", pixels.tobytes()), "bgr8" if pixels.ndim == 3 else _ENCODINGS[pixels.dtype.name]
    return Image(header=header, height=height, width=width, encoding=encoding, step=len(data) // height, data=data)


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
        "facts": [fact_message(fact) for fact in result.facts],
        "steps": [msg.Step(layer=s.layer.value, status=s.status.value, detail=s.detail, ms=s.ms) for s in result.steps],
        "scores": msg.Scores(**scores),
    }
    return msg.LookupResult(**{**vars(result), **nested})


def object_message(seen: SeenObject) -> msg.LookupResult:
    message, words, header = result_message(seen.result), seen.appearance, header_of(seen)
    message.box, message.track_id, message.state = to_roi(seen.box), seen.track_id, seen.state.value
    message.confirmed_at = header.stamp
    message.appearance = msg.Appearance(**{**vars(words), "aspect": words.aspect or 0.0, "size_m": words.size_m or ()})
    if seen.solid:
        message.has_position, message.position_m = True, PointStamped(header=header, point=to_pose(seen.solid).position)
    return message


def shape_message(sighting: Sighting, transform: Transform) -> msg.Shape:
    seen, frame, region = sighting.seen, sighting.view.frame, sighting.view.region
    taken = header_of(seen)
    header, mask = Header(stamp=taken.stamp, frame_id=transform.frame_id), region.mask_at(*region.box[2:])
    shape = msg.Shape(header=header, box=to_roi(region.box), mask=to_image(mask, taken))
    if seen.solid:
        solid, points = transform.solid(seen.solid), transform.points(surface(frame, region, _MOST_POINTS))
        shape.pose, shape.size, shape.points = to_pose(solid), to_size(solid.extent), _cloud(points, header)
    return shape


def header_of(seen: SeenObject) -> Header:
    """The stamp and the frame of its position."""
    return Header(stamp=to_time(seen.confirmed_at), frame_id=seen.frame_id)


def to_time(seconds: float) -> Time:
    """Held within the years that the message can hold."""
    whole, microseconds = divmod(round(min(max(seconds, 0), 2**31 - 1) * 1e6), 10**6)
    return Time(sec=whole, nanosec=microseconds * 1000)


def to_jpeg(data: bytes) -> CompressedImage:
    return CompressedImage(format="jpeg", data=array.array("B", data))


def fact_message(fact: Fact) -> msg.Fact:
    return msg.Fact(**{**vars(fact), "layer": fact.layer.value})


def to_pose(solid: Solid) -> Pose:
    position, orientation = (
        dict(zip("xyz", solid.centre, strict=True)),
        dict(zip("xyzw", solid.orientation, strict=True)),
    )
    return Pose(position=Point(**position), orientation=Quaternion(**orientation))


def to_size(sides: Sequence[float]) -> Vector3:
    return Vector3(**dict(zip("xyz", sides, strict=True)))


def _cloud(points: np.ndarray, header: Header) -> PointCloud2:
    fields = [
        PointField(name=name, offset=4 * at, datatype=PointField.FLOAT32, count=1) for at, name in enumerate("xyz")
    ]
    data, layout = (
        array.array("B", points.astype("<f4").tobytes()),
        {"height": 1, "width": len(points), "point_step": 12},
    )
    return PointCloud2(header=header, fields=fields, data=data, row_step=len(data), is_dense=True, **layout)
