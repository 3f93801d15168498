"""A picture with what came with it, and a region of one."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from vision_memory_ros.errors import BadInput
from vision_memory_ros.records import Box
from vision_memory_ros.vision.backbone import resized

if TYPE_CHECKING:
    from vision_memory_ros.vision.geometry import Transform

MAX_PIXELS = 64_000_000
MIN_SIDE = 16
MIN_BOX_SIDE = 4


class Intrinsics(NamedTuple):
    fx: float
    fy: float
    cx: float
    cy: float


@dataclass(frozen=True, eq=False)
class Frame:
    """A BGR image, with aligned depth in metres if there is any. Raises BadInput if they do not fit together.

    `pose` gives the camera's in a frame that stands still. It is asked late, since TF may lag behind the picture.
    """

    image: np.ndarray
    depth: np.ndarray | None = None
    intrinsics: Intrinsics | None = None
    stamp: float = 0.0
    frame_id: str = ""
    pose: Callable[[], Transform | None] | None = None

    def __post_init__(self) -> None:
        if self.image.dtype != np.uint8 or self.image.shape[2:] != (3,):
            raise BadInput(
                f"an image must be height x width x 3 of uint8, not {self.image.shape} of {self.image.dtype}"
            )
        height, width = self.image.shape[:2]
        if min(height, width) < MIN_SIDE or height * width > MAX_PIXELS:
            raise BadInput(
                f"the image is {width} x {height}; it needs {MIN_SIDE} pixels a side, {MAX_PIXELS:,} at most"
            )
        if self.depth is None:
            return
        if self.depth.shape != (height, width):
            raise BadInput(f"the depth is {self.depth.shape[1]} x {self.depth.shape[0]}, the image {width} x {height}")
        if self.intrinsics is None or not (np.isfinite(self.intrinsics).all() and min(self.intrinsics[:2]) > 0):
            raise BadInput("depth needs the camera's intrinsics: fx and fy above 0, cx and cy")

    @property
    def bounds(self) -> Box:
        return Box(0, 0, self.image.shape[1], self.image.shape[0])

    def checked(self, box: Box) -> Box:
        """`box`, trimmed if it only just crosses an edge, as a drawn box does. Raises BadInput if it lies outside."""
        if min(box.width, box.height) < MIN_BOX_SIDE:
            raise BadInput(f"the box {list(box)} is too small: its width and height must be {MIN_BOX_SIDE} or more")
        inside = box.shared(self.bounds)
        if inside.area < 0.9 * box.area:
            size = f"{self.bounds.width} x {self.bounds.height}"
            raise BadInput(f"the box {list(box)} is outside the {size} image; a box is x, y, width, height")
        return inside


@dataclass(frozen=True, eq=False)
class Region:
    """An object's box, and a uint8 mask of 0 and 255 that covers the box at any resolution."""

    box: Box
    mask: np.ndarray

    def mask_at(self, width: int, height: int) -> np.ndarray:
        """Never empty, however thin the object."""
        cover = resized(self.mask, width, height)
        return (cover >= min(128, cover.max())).astype(np.uint8) * np.uint8(255)

    @classmethod
    def around(cls, mask: np.ndarray, covered: Box, bounds: Box) -> Region | None:
        """The tight region of a boolean mask that covers the box `covered`; None if it is only a speck."""
        pixels = mask.astype(np.uint8) * np.uint8(255)
        tight = tight_box(mask)
        box = tight.scaled(covered.width / mask.shape[1], covered.height / mask.shape[0])
        box = box._replace(x=box.x + covered.x, y=box.y + covered.y).shared(bounds)
        return cls(box, pixels[tight.slices].copy()) if tight.area and min(box[2:]) >= MIN_BOX_SIDE else None


def tight_box(mask: np.ndarray) -> Box:
    """Of no area if the mask is empty. OpenCV 4.5's boundingRect gets some narrow masks wrong."""
    across, down = np.flatnonzero(mask.any(axis=0)).tolist(), np.flatnonzero(mask.any(axis=1)).tolist()
    return Box(across[0], down[0], across[-1] + 1 - across[0], down[-1] + 1 - down[0]) if down else Box(0, 0, 0, 0)
