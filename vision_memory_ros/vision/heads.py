"""Search heads: one vector a concept, whose product with a patch's features is about 1 on it and 0 elsewhere."""

import math
from typing import NamedTuple

import numpy as np

from vision_memory_ros.vision.backbone import FEATURES, PATCH, Backbone
from vision_memory_ros.vision.view import View
from vision_memory_ros.vision.window import Window

# The object's side in pixels and its quarter turns, so that one view teaches near, far and lying down.
_POSES = ((47, 0), (100, 0), (67, 1), (235, 0))
_BACKGROUND_RANK = 96
_OBJECT_RANK = 32
# How much the taught objects count as each other's negative examples, and the ridge.
# Heads that find must respond to all of an object; heads that judge, only to what sets it apart.
_FINDING = (0.1, 1e-3)
_JUDGING = (3.0, 3e-3)


class Lesson(NamedTuple):
    """What a view teaches: its mean patch, the head that it gives alone, and a sketch.

    That is a few rows whose scatter stands for all its patches and surroundings.
    """

    mean: np.ndarray
    head: np.ndarray
    sketch: np.ndarray


def study(backbone: Backbone, view: View) -> Lesson:
    box, bounds = view.region.box, view.frame.bounds
    windows = [(Window.close_up(box), 0)]
    for side, turns in _POSES:
        scale = side / math.sqrt(box.area)
        columns, rows = (min(max(round(length * scale / PATCH), 10), 26) for length in bounds[2:])
        windows.append((Window.centred(box, scale, columns, rows), turns))
    objects, backgrounds = [], []
    for window, turns in windows:
        features = backbone.look(np.rot90(window.cut(view.frame.image), turns)).features
        cover = np.rot90(window.patch_cover(view.region), turns)
        objects.append(covered(features, cover))
        backgrounds.append(features[cover < 0.1])
    background = np.vstack(backgrounds)
    # Each pose counts the same, however few patches it has.
    balanced = np.vstack([patches / math.sqrt(len(patches) * len(objects)) for patches in objects])
    parts = _sketch(background / math.sqrt(len(background)), _BACKGROUND_RANK), _sketch(balanced, _OBJECT_RANK)
    mean, sketch = np.mean([patches.mean(axis=0) for patches in objects], axis=0), np.vstack(parts)
    return Lesson(mean, solve(mean[None], sketch[None])[0][:, 0].astype(np.float32), sketch)


def solve(means: np.ndarray, sketches: np.ndarray) -> list[np.ndarray]:
    """The finding and the judging heads, each (FEATURES, concepts), from mean patches and views' sketches.

    This is ridge regression with one scatter matrix for all, so every concept is the others' negative example.
    """
    background = sketches[:, :_BACKGROUND_RANK].reshape(-1, FEATURES)
    objects = sketches[:, _BACKGROUND_RANK:].reshape(-1, FEATURES)
    background, objects = (rows.T @ rows / len(sketches) for rows in (background, objects))
    scatters = (background + weight * objects + ridge * np.eye(FEATURES) for weight, ridge in (_FINDING, _JUDGING))
    solved = (np.linalg.solve(scatter, means.T) for scatter in scatters)
    return [heads / (heads * means.T).sum(axis=0) for heads in solved]


def covered(features: np.ndarray, cover: np.ndarray) -> np.ndarray:
    """The patches that are mostly object; at least one."""
    return np.asarray(features[cover >= min(0.5, cover.max())])


def _sketch(rows: np.ndarray, rank: int) -> np.ndarray:
    values, vectors = np.linalg.eigh(rows.T @ rows)
    return np.asarray((vectors[:, -rank:] * np.sqrt(np.maximum(values[-rank:], 0))).T)
