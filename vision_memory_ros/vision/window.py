"""A resampled cut-out of an image, in whole patches, centred on an object."""

from __future__ import annotations

import math
from dataclasses import dataclass

import cv2
import numpy as np

from vision_memory_ros.records import Box
from vision_memory_ros.vision.backbone import PATCH, resized
from vision_memory_ros.vision.frame import Region

CLOSE_UP = 168
_FILL = 0.62
_MAX_PATCHES_A_SIDE = 24


@dataclass(frozen=True)
class Window:
    """Shows `box`, which may reach past the image, as `columns` x `rows` patches."""

    box: Box
    columns: int
    rows: int

    @classmethod
    def centred(cls, box: Box, scale: float, columns: int, rows: int) -> Window:
        width, height = math.ceil(columns * PATCH / scale), math.ceil(rows * PATCH / scale)
        x, y = box.centre
        return cls(Box(round(x - width / 2), round(y - height / 2), width, height), columns, rows)

    @classmethod
    def close_up(cls, box: Box, pixels: int = CLOSE_UP) -> Window:
        """Every object gets about the same area here, so features compare whatever its distance."""
        scale = min(pixels * _FILL / math.sqrt(box.area), pixels * 1.5 / max(box[2:]))
        columns, rows = (round((side * scale + pixels * (1 - _FILL)) / PATCH) for side in box[2:])
        return cls.centred(box, scale, min(columns, _MAX_PATCHES_A_SIDE), min(rows, _MAX_PATCHES_A_SIDE))

    def cut(self, image: np.ndarray) -> np.ndarray:
        """The window's pixels; past the image, its edge is repeated."""
        inside = self.box.shared(Box(0, 0, image.shape[1], image.shape[0]))
        return self._place(image[inside.slices], inside, cv2.BORDER_REPLICATE)

    def cover(self, what: Region | Box) -> np.ndarray:
        """For each of the window's pixels, how much of it `what` covers, from 0 to 1."""
        box, mask = (what, np.full((1, 1), 255, np.uint8)) if isinstance(what, Box) else (what.box, what.mask)
        return self._place(mask, box, cv2.BORDER_CONSTANT).astype(np.float32) / 255

    def patch_cover(self, what: Region | Box) -> np.ndarray:
        return resized(self.cover(what), self.columns, self.rows)

    def _place(self, pixels: np.ndarray, box: Box, border: int) -> np.ndarray:
        size = self.columns * PATCH, self.rows * PATCH
        across, down = size[0] / self.box.width, size[1] / self.box.height
        shift = np.array(
            [[1, 0, round((box.x - self.box.x) * across)], [0, 1, round((box.y - self.box.y) * down)]], float
        )
        pixels = resized(pixels, box.width * across, box.height * down)
        return cv2.warpAffine(pixels, shift, size, flags=cv2.INTER_NEAREST, borderMode=border)
