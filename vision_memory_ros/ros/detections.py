"""To and from `vision_msgs`. It has no field for trust, so only verified names go out in it."""

from __future__ import annotations

import importlib
import importlib.util
import math
from typing import Any

from std_msgs.msg import Header

from vision_memory_ros.records import Box, SeenObject, Text
from vision_memory_ros.ros.convert import header_of, to_pose, to_size

# None where the package is not installed, as with pip.
messages: Any = importlib.import_module("vision_msgs.msg") if importlib.util.find_spec("vision_msgs") else None

_MOST_LABELS = 100
_FARTHEST_PIXEL = 1e6


def labels_of(array: Any) -> list[Text]:
    """Each box, with its likeliest class. A turned box is taken by its upright bounds, and a malformed one left out."""
    labels = []
    for detection in array.detections[:_MOST_LABELS]:
        box = detection.bbox
        x, y, turn = box.center.position.x, box.center.position.y, box.center.theta
        if all(abs(number) < _FARTHEST_PIXEL for number in (x, y, turn, box.size_x, box.size_y)):
            cos, sin = abs(math.cos(turn)), abs(math.sin(turn))
            width, height = box.size_x * cos + box.size_y * sin, box.size_x * sin + box.size_y * cos
            guesses = [(each.hypothesis.score, each.hypothesis.class_id) for each in detection.results]
            score, text = max((each for each in guesses if each[0] >= 0), default=(0.0, ""))
            labels.append(Text(text, Box(*map(round, (x - width / 2, y - height / 2, width, height))), score))
    return labels


def flat(header: Header, objects: list[SeenObject]) -> Any:
    array = messages.Detection2DArray(header=header)
    for seen in objects:
        detection = messages.Detection2D(header=header, id=str(seen.track_id), results=_hypotheses(seen))
        detection.bbox.center.position.x, detection.bbox.center.position.y = seen.box.centre
        detection.bbox.size_x, detection.bbox.size_y = map(float, seen.box[2:])
        array.detections.append(detection)
    return array


def solid(header: Header, objects: list[SeenObject]) -> Any:
    """Only the objects that have a position in the header's frame."""
    array = messages.Detection3DArray(header=header)
    for seen in objects:
        if seen.solid and seen.frame_id == header.frame_id:
            detection = messages.Detection3D(header=header_of(seen), id=str(seen.track_id), results=_hypotheses(seen))
            detection.bbox.center, detection.bbox.size = to_pose(seen.solid), to_size(seen.solid.extent)
            for result in detection.results:
                result.pose.pose = detection.bbox.center
            array.detections.append(detection)
    return array


def _hypotheses(seen: SeenObject) -> list[Any]:
    hypothesis = messages.ObjectHypothesis(class_id=seen.result.name, score=float(seen.result.confidence))
    return [messages.ObjectHypothesisWithPose(hypothesis=hypothesis)] if seen.result.verified else []
