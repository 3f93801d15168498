"""An object's descriptors, whether it was just seen or was taught, and the cache of them for taught views."""

from __future__ import annotations

import io
from functools import cache
from typing import NamedTuple

import numpy as np

from vision_memory_ros.memory.scorer import Look
from vision_memory_ros.memory.store import Store
from vision_memory_ros.vision import heads, keypoints
from vision_memory_ros.vision.appearance import Measures
from vision_memory_ros.vision.backbone import FEATURES, Backbone
from vision_memory_ros.vision.search import CloseUp, look_at
from vision_memory_ros.vision.view import View

# Raise this whenever a descriptor changes: caches are then made again from the views' pixels.
_RECIPE = 5


class Specimen:
    """An object in a frame, for one thread. Its close-up and print are computed when they are first needed."""

    def __init__(self, backbone: Backbone | None, view: View, close_up: CloseUp | None = None) -> None:
        self.view, self.measures = view, Measures(view.frame, view.region)
        # Not cached_property, whose lock holds up every other specimen's thread before Python 3.12.
        self.close_up = cache(lambda: close_up or (look_at(backbone, view.frame, view.region) if backbone else None))
        self.print = cache(lambda: keypoints.detect(view.frame, view.region))

    def look(self) -> Look:
        measures, close_up = self.measures, self.close_up()
        size, semantic = max(measures.words.size_m or [0.0]), close_up.details if close_up else 0.0
        return Look.of(
            [measures.shape, measures.colour(), size, measures.texture(), measures.elongation, 0.0, semantic]
        )


class Exemplar(NamedTuple):
    """What is kept in memory of a taught view."""

    look: Look
    mean: np.ndarray
    print: keypoints.Print


class Study(NamedTuple):
    """All that is computed from a view's pixels, as bytes for the store's cache."""

    recipe: str
    exemplar: bytes
    sketch: bytes

    @classmethod
    def of(cls, backbone: Backbone | None, pixels: bytes) -> Study:
        """From the stored pixels and not the frame they came from, so that a rebuilt cache is the same cache."""
        specimen = Specimen(backbone, View.unpack(pixels))
        lesson = heads.study(backbone, specimen.view) if backbone else heads.Lesson(*np.zeros((2, 0)))
        buffer = io.BytesIO()
        for array in (*specimen.look(), lesson.mean, *specimen.print()):
            np.save(buffer, array)
        return cls(_recipe(backbone), buffer.getvalue(), lesson.sketch.astype(np.float16).tobytes())

    def keep(self, store: Store, view_id: str) -> None:
        with store.transaction():
            store.cache(view_id, self.recipe, self.exemplar)
            store.cache(view_id, f"{self.recipe}/sketch", self.sketch)


def load_exemplar(store: Store, backbone: Backbone | None, view_id: str) -> Exemplar | None:
    """None if the view has been erased meanwhile."""
    if not (data := store.cached(view_id, _recipe(backbone))):
        if not (pixels := store.pixels(view_id)):
            return None
        study = Study.of(backbone, pixels)
        study.keep(store, view_id)
        data = study.exemplar
    buffer = io.BytesIO(data)
    vectors, numbers, edges, mean, points, picture = (np.load(buffer) for _ in range(6))
    return Exemplar(Look(vectors, numbers, edges), mean, keypoints.Print(points, picture))


def load_sketch(store: Store, backbone: Backbone | None, view_id: str) -> np.ndarray | None:
    """For a view whose exemplar has been loaded; None if it has been erased since."""
    data = store.cached(view_id, f"{_recipe(backbone)}/sketch")
    return np.frombuffer(data, np.float16).reshape(-1, FEATURES) if data else None


def _recipe(backbone: Backbone | None) -> str:
    return f"{'dinov2-small' if backbone else 'none'}/{_RECIPE}"
