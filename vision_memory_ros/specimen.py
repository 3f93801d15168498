"""An object's descriptors, whether it was just seen or was taught, and the cache of them for taught views."""

from __future__ import annotations

import io
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from vision_memory_ros.memory.scorer import Look
from vision_memory_ros.memory.store import Store
from vision_memory_ros.vision import heads, keypoints
from vision_memory_ros.vision.appearance import Measures, measure
from vision_memory_ros.vision.backbone import FEATURES, WIDTH, Backbone, unit
from vision_memory_ros.vision.search import Candidate, look_at
from vision_memory_ros.vision.view import View

# Raise this whenever a descriptor changes: caches are then made again from the views' pixels.
RECIPE = "dinov2-small/1"
_SKETCH = f"{RECIPE}/sketch"


@dataclass(frozen=True, eq=False)
class Specimen:
    """An object in a frame. Each descriptor is computed when it is first needed."""

    backbone: Backbone
    view: View
    proposed: Candidate | None = None

    @cached_property
    def close_up(self) -> Candidate:
        return self.proposed or look_at(self.backbone, self.view.frame, self.view.region)

    @property
    def embedding(self) -> np.ndarray:
        return unit(self.close_up.features[:WIDTH])

    @cached_property
    def measures(self) -> Measures:
        return measure(self.view.frame, self.view.region)

    @cached_property
    def look(self) -> Look:
        shape, colour, texture, elongation, words, _ = self.measures
        size = max(words.size_m) if words.size_m else 0.0
        return Look.of([shape, colour, size, texture, elongation, 0.0, self.embedding])

    @cached_property
    def keypoints(self) -> np.ndarray:
        return keypoints.detect(self.view.frame, self.view.region)


class Exemplar(NamedTuple):
    """What is kept in memory of a taught view."""

    look: Look
    mean: np.ndarray
    keypoints: np.ndarray


class Study(NamedTuple):
    """All that is computed from a view's pixels, as bytes for the store's cache."""

    exemplar: bytes
    sketch: bytes

    @classmethod
    def of(cls, backbone: Backbone, pixels: bytes) -> Study:
        """From the stored pixels and not the frame they came from, so that a rebuilt cache is the same cache."""
        specimen = Specimen(backbone, View.unpack(pixels))
        lesson = heads.study(backbone, specimen.view)
        buffer = io.BytesIO()
        for array in (*specimen.look, lesson.mean, specimen.keypoints):
            np.save(buffer, array)
        return cls(buffer.getvalue(), lesson.sketch.astype(np.float16).tobytes())

    def keep(self, store: Store, view_id: str) -> None:
        with store.transaction():
            store.cache(view_id, RECIPE, self.exemplar)
            store.cache(view_id, _SKETCH, self.sketch)


def load_exemplar(store: Store, backbone: Backbone, view_id: str) -> Exemplar | None:
    """None if the view has been erased meanwhile."""
    if not (data := store.cached(view_id, RECIPE)):
        if not (pixels := store.pixels(view_id)):
            return None
        study = Study.of(backbone, pixels)
        study.keep(store, view_id)
        data = study.exemplar
    buffer = io.BytesIO(data)
    vectors, numbers, edges, mean, points = (np.load(buffer) for _ in range(5))
    return Exemplar(Look(vectors, numbers, edges), mean, points)


def load_sketch(store: Store, view_id: str) -> np.ndarray | None:
    """For a view whose exemplar has been loaded; None if it has been erased since."""
    data = store.cached(view_id, _SKETCH)
    return np.frombuffer(data, np.float16).reshape(-1, FEATURES) if data else None
