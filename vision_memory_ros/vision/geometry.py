"""Where an object is and how large, in metres, from aligned depth."""

import cv2
import numpy as np

from vision_memory_ros.records import Box
from vision_memory_ros.vision.frame import Frame, Region

_MIN_VALID = 0.3
_NOWHERE = np.float32(1e6)

Located = tuple[tuple[float, float, float], tuple[float, float]]


def locate(frame: Frame, region: Region) -> Located | None:
    """The middle of the visible surface in the camera's optical frame, and the width and height it spans.

    None without depth, or if too little of the object has any: a size is never guessed.
    """
    if frame.depth is None or frame.intrinsics is None:
        return None
    box = region.box
    depths = frame.depth[box.slices][region.mask_at(box.width, box.height) > 0]
    valid = depths[np.isfinite(depths) & (depths > 0)]
    if len(valid) < _MIN_VALID * len(depths):
        return None
    distance = float(np.median(valid))
    fx, fy, cx, cy = frame.intrinsics
    x, y = box.centre
    position = round((x - cx) / fx * distance, 4), round((y - cy) / fy * distance, 4), round(distance, 4)
    return position, (round(box.width / fx * distance, 4), round(box.height / fy * distance, 4))


def points_of(frame: Frame, box: Box, stride: int = 1) -> np.ndarray:
    """(rows, columns, 3) in the camera's optical frame, the nearest of each `stride` squared; NaN with no depth."""
    assert frame.depth is not None and frame.intrinsics
    fx, fy, cx, cy = frame.intrinsics
    rows, columns = (slice(each.start + stride // 2, each.stop, stride) for each in box.slices)
    depth = frame.depth[box.slices]
    # Depth aligned from a coarser sensor has a hole between every two points, which a plain stride could land on.
    nearest = cv2.erode(np.where(depth > 0, depth, _NOWHERE), np.ones((stride, stride), np.uint8))
    z = nearest[stride // 2 :: stride, stride // 2 :: stride]
    z = np.where(z < _NOWHERE, z, np.nan)
    y, x = np.ogrid[rows, columns]
    return np.dstack([(x - cx) / fx * z, (y - cy) / fy * z, z]).astype(np.float32)
