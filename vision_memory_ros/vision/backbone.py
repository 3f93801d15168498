"""Runs DINOv2-small on onnxruntime: an image in, a feature for each 14-pixel patch out."""

from __future__ import annotations

import functools
from typing import TYPE_CHECKING, NamedTuple

import cv2
import numpy as np

from vision_memory_ros.vision import priors

if TYPE_CHECKING:
    from onnxruntime import InferenceSession

PATCH = 14
WIDTH = 384
HEADS = 6
_GRID = 37
_COLOUR_WAVES = 64
FEATURES = WIDTH + _COLOUR_WAVES + 1

# Random Fourier features of Lab colour: the model all but ignores colour, and objects often differ by little else.
_random = np.random.RandomState(0)
_FREQUENCIES = (_random.randn(3, _COLOUR_WAVES) / [[40], [15], [15]]).astype(np.float32)
_PHASES = (_random.rand(_COLOUR_WAVES) * 2 * np.pi).astype(np.float32)
_COLOUR_GAIN = np.float32(0.5 * np.sqrt(2 / _COLOUR_WAVES))
_BIAS = np.float32(0.5)


class Patches(NamedTuple):
    """`features` is (rows, columns, FEATURES): unit token, colour, bias. `attention` is where the class token looks.

    The last block's tokens say what kind of thing a patch is on. `details`, from a middle block, say more of which one.
    The last block's `keys` change less between an object and the picture that is printed on it.
    """

    features: np.ndarray
    details: np.ndarray
    attention: np.ndarray
    keys: np.ndarray


class Backbone:
    """Safe to call from several threads, and while `session` is replaced."""

    def __init__(self, session: InferenceSession, grid: np.ndarray) -> None:
        self.session, self.grid = session, grid.reshape(_GRID, _GRID, WIDTH)
        self._positions = functools.lru_cache(maxsize=64)(self._resized_positions)

    @property
    def provider(self) -> str:
        return str(self.session.get_providers()[0])

    def outputs(self, image: np.ndarray) -> list[np.ndarray]:
        """The graph's: a row for the class token, then one for each patch."""
        rows, columns = image.shape[0] // PATCH, image.shape[1] // PATCH
        patches = image.reshape(rows, PATCH, columns, PATCH * 3).swapaxes(1, 2).reshape(1, rows * columns, -1)
        inputs = {"patches": patches.astype(np.float32), "positions": self._positions(rows, columns)}
        return [output[0] for output in self.session.run(None, inputs)]

    def look(self, image: np.ndarray) -> Patches:
        """Both sides of `image` must be multiples of PATCH."""
        rows, columns = image.shape[0] // PATCH, image.shape[1] // PATCH
        tokens, details, queries, keys = self.outputs(image)
        features = np.concatenate([unit(tokens[1:]).reshape(rows, columns, WIDTH), colour_features(image)], axis=2)
        logits = np.einsum("hd,nhd->hn", queries[0].reshape(HEADS, -1), keys[1:].reshape(rows * columns, HEADS, -1))
        attention = np.exp((logits - logits.max(axis=1, keepdims=True)) / np.sqrt(WIDTH / HEADS))
        attention = (attention / attention.sum(axis=1, keepdims=True)).mean(axis=0)
        details = unit(details[1:] - priors.MEAN_DETAIL).reshape(rows, columns, WIDTH)
        attention = attention.reshape(rows, columns).astype(np.float32)
        return Patches(features, details, attention, keys[1:].reshape(rows, columns, WIDTH))

    def scan(self, image: np.ndarray, patches: int) -> Patches:
        """Looks at an image of any size, resized to about this many patches."""
        height, width = image.shape[:2]
        rows = min(max(round(np.sqrt(patches * height / width)), 3), patches // 3)
        return self.look(resized(image, round(patches / rows) * PATCH, rows * PATCH))

    def _resized_positions(self, rows: int, columns: int) -> np.ndarray:
        # OpenCV 5 takes at most 128 channels at a time.
        slabs = np.split(self.grid, 4, axis=2)
        grid = np.dstack([cv2.resize(slab, (columns, rows), interpolation=cv2.INTER_CUBIC) for slab in slabs])
        return grid.reshape(-1, WIDTH)


def unit(vectors: np.ndarray) -> np.ndarray:
    return np.asarray(vectors / (np.linalg.norm(vectors, axis=-1, keepdims=True) + np.float32(1e-9)))


def resized(image: np.ndarray, width: float, height: float) -> np.ndarray:
    """Averages when it shrinks, and interpolates when it enlarges."""
    size = max(round(width), 1), max(round(height), 1)
    return cv2.resize(image, size, interpolation=cv2.INTER_AREA if size[0] < image.shape[1] else cv2.INTER_LINEAR)


def colour_features(image: np.ndarray) -> np.ndarray:
    """Each patch's colour and bias. Taken from each of its quarters, so that red beside white does not read as pink."""
    rows, columns = image.shape[0] // PATCH, image.shape[1] // PATCH
    lab = cv2.cvtColor(resized(image, columns * 2, rows * 2).astype(np.float32) / 255, cv2.COLOR_BGR2Lab)
    waves = cv2.resize(np.cos(lab @ _FREQUENCIES + _PHASES), (columns, rows)) * _COLOUR_GAIN
    return np.dstack([waves, np.full((rows, columns), _BIAS)])
