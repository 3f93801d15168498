"""From pictures of an object to its stored views."""

from __future__ import annotations

import time
from collections.abc import Iterable, Iterator
from typing import NamedTuple

import numpy as np

from vision_memory_ros.errors import BadInput
from vision_memory_ros.live import Live
from vision_memory_ros.memory.concepts import Concepts
from vision_memory_ros.memory.text import checked
from vision_memory_ros.records import Appearance, Box, Record, Source
from vision_memory_ros.specimen import Specimen, Study
from vision_memory_ros.vision import motion
from vision_memory_ros.vision.backbone import WIDTH, Backbone, unit
from vision_memory_ros.vision.frame import Frame
from vision_memory_ros.vision.segment import SHOWN_PATCHES, is_blank, object_in_box, shown_object
from vision_memory_ros.vision.view import View

_MOST_VIEWS = 12
# Small, since `ros2 service call` prints every byte of it.
_THUMBNAIL = 80
_SAMPLE_SECONDS = 0.3
# Cosines of the embedding: above the first a view adds nothing, and below the second the box has slid off the object.
_SAME_VIEW, _SAME_OBJECT = 0.9, 0.65


class Taught(NamedTuple):
    """A stored view, and a JPEG of what was learned, for the teacher to check."""

    name: str
    concept_id: str
    view_id: str
    box: Box
    crop: bytes


class Teacher:
    def __init__(self, concepts: Concepts, backbone: Backbone) -> None:
        self._concepts, self._backbone = concepts, backbone

    def view(self, frame: Frame, box: Box | None) -> View:
        """The object in the box, or the one being shown. Raises BadInput if there is none."""
        if box:
            box = frame.checked(box)
            if is_blank(frame.image[box.grown(max(box[2:]) // 4).shared(frame.bounds).slices]):
                raise BadInput(f"there is nothing to see in the box {list(box)}")
            return View(frame, object_in_box(self._backbone, frame, box))
        if not (region := shown_object(frame, self._backbone.scan(frame.image, SHOWN_PATCHES))):
            raise BadInput("no object stands out in the picture; give a box")
        return View(frame, region)

    def follow(self, live: Live, first: View, seconds: float) -> list[View]:
        """Follows the object as it is turned, and returns the views that differ. Stops early if it is lost."""
        kept, embeddings = [first], [self._embedding(first)]
        last = embeddings[0]
        for frame, box in _followed(live, first, seconds):
            view = View(frame, object_in_box(self._backbone, frame, box))
            if (embedding := self._embedding(view)) @ last < _SAME_OBJECT or len(kept) == _MOST_VIEWS:
                break
            if max(embedding @ other for other in embeddings) < _SAME_VIEW:
                kept.append(view)
                embeddings.append(embedding)
            last = embedding
        return kept

    def keep(self, views: Iterable[tuple[str, View]], source: Source = Source.ADMIN, content: str = "") -> list[Taught]:
        """Stores the named views, all or none. The model's work is done before the transaction starts."""
        studied = [
            (checked(name, "name"), *self._study(view), view.region.box, view.crop(_THUMBNAIL)) for name, view in views
        ]
        taught = []
        with self._concepts.store.transaction():
            for name, words, pixels, study, box, crop in studied:
                example = self._concepts.learn(name, words, pixels, source, content)
                study.keep(self._concepts.store, example.view.id)
                id = example.concept.id if example.verified else example.review_id
                taught.append(Taught(example.concept.title, id, example.view.id, box, crop))
        return taught

    def correct(self, view: View, wrong: Record | None, right: str) -> None:
        """Bars the wrong concept's name for this look, and teaches the right name if there is one."""
        words, pixels, study = self._study(view)
        with self._concepts.store.transaction():
            examples = [self._concepts.bar(wrong, words, pixels)] if wrong else []
            examples += [self._concepts.learn(right, words, pixels, Source.ADMIN)] if right else []
            for example in examples:
                study.keep(self._concepts.store, example.view.id)

    def _study(self, view: View) -> tuple[Appearance, bytes, Study]:
        pixels = view.pack()
        return Specimen(self._backbone, view).measures.words, pixels, Study.of(self._backbone, pixels)

    def _embedding(self, view: View) -> np.ndarray:
        return unit(Specimen(self._backbone, view).features[:WIDTH])


def _followed(live: Live, first: View, seconds: float) -> Iterator[tuple[Frame, Box]]:
    bounds, sampled = first.frame.bounds, time.monotonic()
    deadline, taken = sampled + seconds, sampled
    before, boxes = motion.glance(first.frame.image), motion.fractions(first.region.box, bounds)[None]
    while time.monotonic() < deadline and (scene := live.wait(taken, deadline)) and scene.frame.bounds == bounds:
        after, taken = motion.glance(scene.frame.image), scene.taken
        before, boxes = after, motion.follow(before, after, boxes)
        box = motion.pixels(boxes[0], bounds)
        if box.area < first.region.box.area / 2:
            return
        if taken - sampled >= _SAMPLE_SECONDS:
            sampled = taken
            yield scene.frame, box.grown(min(box[2:]) // 10).shared(bounds)
