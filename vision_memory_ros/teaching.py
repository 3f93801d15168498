"""From pictures of an object to its stored views."""

from __future__ import annotations

import time
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from vision_memory_ros.errors import BadInput
from vision_memory_ros.gallery import Gallery
from vision_memory_ros.live import Live
from vision_memory_ros.memory.concepts import Concepts
from vision_memory_ros.memory.scorer import Profile
from vision_memory_ros.memory.text import checked, fold
from vision_memory_ros.pipeline import Pipeline
from vision_memory_ros.records import Appearance, Box, Record, Source
from vision_memory_ros.specimen import Specimen, Study
from vision_memory_ros.vision import motion
from vision_memory_ros.vision.appearance import sharpness
from vision_memory_ros.vision.discover import shown_object
from vision_memory_ros.vision.frame import Frame
from vision_memory_ros.vision.segment import is_blank, object_in_box
from vision_memory_ros.vision.view import View

_MOST_VIEWS = 12
# Small, since `ros2 service call` prints every byte of it.
_THUMBNAIL = 80
_TINY, _BLURRED = 32, 0.3
_SAMPLE_SECONDS = 0.3
# Likenesses: above the first a view adds nothing, and below the others the box has slid off the object.
_SAME_VIEW, _SAME_OBJECT, _SAME_OBJECT_WITH_NO_MODEL = 0.95, 0.65, 0.82


class Taught(NamedTuple):
    """A stored view, a JPEG of what was learned, and whatever the teacher should know about it.

    `id` is the one to review: the concept's, unless this is an unverified view of a concept that was already there.
    """

    name: str
    id: str
    view_id: str
    box: Box
    crop: bytes
    advice: tuple[str, ...]


class Teacher:
    def __init__(self, concepts: Concepts, pipeline: Pipeline, profile: Profile) -> None:
        self._profile = profile
        self._concepts, self._backbone, self._curator = concepts, pipeline.backbone, pipeline.curator

    def view(self, frame: Frame, box: Box | None) -> View:
        """The object in the box, or the one being shown. Raises BadInput if there is none."""
        if box:
            box = frame.checked(box)
            if is_blank(frame.image[box.grown(max(box[2:]) // 4).shared(frame.bounds).slices]):
                raise BadInput(f"there is nothing to see in the box {list(box)}")
            return View(frame, object_in_box(self._backbone, frame, box))
        if not (region := shown_object(self._backbone, frame)):
            raise BadInput("no object stands out in the picture; give a box")
        return View(frame, region)

    def follow(self, live: Live, first: View, seconds: float) -> list[View]:
        """Follows the object as it is turned, and returns the views that differ. Stops early if it is lost."""
        kept, looks = [first], [Specimen(self._backbone, first).look()]
        last, least = looks[0], _SAME_OBJECT if self._backbone else _SAME_OBJECT_WITH_NO_MODEL
        for frame, box in _followed(live, first, seconds):
            view = View(frame, object_in_box(self._backbone, frame, box))
            look = Specimen(self._backbone, view).look()
            if self._profile.likeness(look, [last]) < least or len(kept) == _MOST_VIEWS:
                break
            if self._profile.likeness(look, looks) < _SAME_VIEW:
                kept.append(view)
                looks.append(look)
            last = look
        return kept

    def keep(self, views: Iterable[tuple[str, View]], source: Source = Source.ADMIN, content: str = "") -> list[Taught]:
        """Stores the named views, all or none. The model's work is done before the transaction starts."""
        gallery, studied, taught = self._curator.gallery(), [], []
        for name, view in views:
            name, specimen = checked(name, "name"), Specimen(self._backbone, view)
            advice = tuple(_advice(name, specimen, gallery)) if source is Source.ADMIN else ()
            studied.append((name, advice, view.region.box, view.crop(_THUMBNAIL), self._study(specimen)))
        with self._concepts.store.transaction():
            for name, advice, box, crop, (words, pixels, study) in studied:
                example = self._concepts.learn(name, words, pixels, source, content)
                study.keep(self._concepts.store, example.view.id)
                taught.append(Taught(example.concept.title, example.review_id, example.view.id, box, crop, advice))
        return taught

    def correct(self, view: View, wrong: Record | None, right: str) -> None:
        """Bars the wrong concept's name for this look, and teaches the right name if there is one."""
        words, pixels, study = self._study(Specimen(self._backbone, view))
        with self._concepts.store.transaction():
            examples = [self._concepts.bar(wrong, words, pixels)] if wrong else []
            examples += [self._concepts.learn(right, words, pixels, Source.ADMIN)] if right else []
            for example in examples:
                study.keep(self._concepts.store, example.view.id)

    def _study(self, specimen: Specimen) -> tuple[Appearance, bytes, Study]:
        pixels = specimen.view.pack()
        return specimen.measures.words, pixels, Study.of(self._backbone, pixels)


def _advice(name: str, specimen: Specimen, gallery: Gallery) -> Iterator[str]:
    frame, region = specimen.view.frame, specimen.view.region
    if region.box.area < _TINY**2:
        yield f"It is tiny, {region.box.width} x {region.box.height} pixels: teach it from closer too."
    elif sharpness(frame, region.box) < _BLURRED:
        yield "It is blurred: teach it again, held still and in focus."
    if (other := gallery.match(specimen).result.name) and fold(other) != fold(name):
        yield f"It looks like {other}: where the two cannot be told apart, both will be unknown."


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
