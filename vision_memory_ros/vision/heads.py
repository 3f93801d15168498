"""Search heads: one vector a concept, whose product with a patch's features is about 1 on it and 0 elsewhere."""

import math
from collections.abc import Callable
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
# The least that a concept's own views count in its own head, however many other concepts there are.
_OWN_SHARE = 1 / 3
# Bounds on the work of solving, however much has been taught.
_MOST_SKETCHES, _MOST_OWN_SKETCHES = 128, 12

# A view's sketch by its number; None if there is no model, or the view has been erased.
Sketches = Callable[[int], "np.ndarray | None"]


class Lesson(NamedTuple):
    """What a view teaches: its mean patch, and a few rows whose scatter stands for its patches and surroundings."""

    mean: np.ndarray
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
    return Lesson(np.mean([patches.mean(axis=0) for patches in objects], axis=0), np.vstack(parts))


class Heads:
    """`finders` and `judges` have a column for each group of views. Verified ones are solved from verified views alone.

    This is ridge regression with one scatter matrix for all, so every concept is the others' negative example.
    """

    def __init__(self, means: np.ndarray, verified: np.ndarray, groups: np.ndarray, sketch: Sketches) -> None:
        """`means` and `verified` are by group, `groups` and `sketch` by view."""
        self._means, self._verified, self._groups, self._sketch = means, verified, groups, sketch
        self._scatters = {trust: self._scatter(verified[groups] >= trust, _MOST_SKETCHES) for trust in set(verified)}
        self._own: dict[int, np.ndarray] = {}
        self.finders, self.judges = np.zeros((2, FEATURES, len(means)), np.float32)
        for trust, scatter in self._scatters.items():
            if scatter.any():
                for heads, kind in ((self.finders, _FINDING), (self.judges, _JUDGING)):
                    heads[:, verified == trust] = _solve(means[verified == trust], scatter, *kind)

    def own(self, group: int) -> np.ndarray:
        """Among many concepts, a group's own views and surroundings are drowned out; this finder gives them more say.

        Each takes a regression of its own, so it is solved only once its concept may be in view.
        """
        trust = self._verified[group]
        # An unverified concept may not change a verified one's head, not even by being counted.
        crowd = int((self._verified >= trust).sum())
        if crowd * _OWN_SHARE <= 1 or not self._scatters[trust].any():
            return self.finders[:, group]
        if group not in self._own:
            share = (crowd * _OWN_SHARE - 1) / (crowd - 1)
            own = self._scatter(self._groups == group, _MOST_OWN_SKETCHES)
            scatter = (1 - share) * self._scatters[trust] + share * own
            self._own[group] = _solve(self._means[[group]], scatter, *_FINDING)[:, 0]
        return self._own[group]

    def _scatter(self, chosen: np.ndarray, most: int) -> np.ndarray:
        """That of the chosen views' surroundings, and that of their objects."""
        views = np.flatnonzero(chosen)[:: math.ceil(chosen.sum() / most)]
        found = [each for each in map(self._sketch, views) if each is not None]
        sketches = np.array(found, np.float32).reshape(-1, _BACKGROUND_RANK + _OBJECT_RANK, FEATURES)
        parts = (each.reshape(-1, FEATURES) for each in np.split(sketches, [_BACKGROUND_RANK], axis=1))
        return np.array([rows.T @ rows / max(len(found), 1) for rows in parts])


def covered(features: np.ndarray, cover: np.ndarray) -> np.ndarray:
    """The patches that are mostly object; at least one."""
    return np.asarray(features[cover >= min(0.5, cover.max())])


def _sketch(rows: np.ndarray, rank: int) -> np.ndarray:
    values, vectors = np.linalg.eigh(rows.T @ rows)
    return np.asarray((vectors[:, -rank:] * np.sqrt(np.maximum(values[-rank:], 0))).T)


def _solve(means: np.ndarray, scatter: np.ndarray, weight: float, ridge: float) -> np.ndarray:
    background, objects = scatter
    heads = np.linalg.solve(background + weight * objects + ridge * np.eye(FEATURES, dtype=np.float32), means.T)
    return np.asarray(heads / (heads * means.T).sum(axis=0), np.float32)
