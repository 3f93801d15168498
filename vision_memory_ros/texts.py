"""Gives objects the text that the static and dynamic layers need: a code on them, or another detector's label."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import replace

import numpy as np

from vision_memory_ros.errors import BadInput
from vision_memory_ros.memory.secrets import secret_in
from vision_memory_ros.memory.text import checked_query
from vision_memory_ros.records import Result, SeenObject, Text
from vision_memory_ros.vision.frame import MIN_BOX_SIDE, Frame, Region
from vision_memory_ros.vision.track import Sighting
from vision_memory_ros.vision.view import View

# A code on a desk does not name the desk: an object that bears one is at most this many times as long.
_MOST_LENGTHS = 8
# Codes that are nothing but a credential, whatever it looks like.
_CREDENTIALS = ("wifi:", "otpauth")

Read = Callable[[View, str, Result], SeenObject]


def with_texts(objects: list[Sighting], texts: Sequence[Text], frame: Frame, read: Read) -> list[Sighting]:
    """Codes come before labels, and the first text that a fact answers names the object.

    A code that a fact answers, but that is on no object or on one so named already, is an object itself.
    """
    objects = list(objects)
    for text in filter(_is_usable, texts):
        place = _bearer(text, objects)
        if place is None or objects[place].seen.result.by_text:
            box = text.box.grown(MIN_BOX_SIDE // 2).shared(frame.bounds)
            view = View(frame, Region(box, np.full((1, 1), 255, np.uint8)))
            if text.score is None and (seen := read(view, text.text, Result())).result.by_text:
                objects += [Sighting(seen, view)] * (place is None or objects[place].seen.result.id != seen.result.id)
            continue
        seen, view = objects[place]
        # "cup" must not hide "Anna's mug".
        if text.score is None or not seen.result.verified:
            result = read(view, text.text, seen.result).result
            if text.score is not None and result.by_text:
                result = replace(result, confidence=min(result.confidence, round(text.score, 3)))
            objects[place] = Sighting(replace(seen, result=result), view)
    return objects


def _bearer(text: Text, objects: list[Sighting]) -> int | None:
    """For a label, the object at its box. For a code, the one that it is on: a named one first, then the smallest."""
    boxes, box = [each.seen.box for each in objects], text.box
    if text.score is not None:
        near = [index for index, each in enumerate(boxes) if each.iou(box) > 0.25]
        return max(near, key=lambda index: boxes[index].iou(box), default=None)
    on = [
        index
        for index, each in enumerate(boxes)
        if box.share_in(each) > 0.8 and max(each[2:]) < _MOST_LENGTHS * max(box[2:])
    ]
    return min(on, key=lambda index: (not objects[index].seen.result.name, boxes[index].area), default=None)


def _is_usable(text: Text) -> bool:
    """A result repeats its text to every subscriber, so a secret is dropped here."""
    try:
        checked_query(text.text)
    except BadInput:
        return False
    return not (secret_in(text.text) or text.text.lower().startswith(_CREDENTIALS))
