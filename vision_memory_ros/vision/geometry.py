"""Where an object is and how large, in metres, from aligned depth."""

import numpy as np

from vision_memory_ros.vision.frame import Frame, Region

_MIN_VALID = 0.3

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
