"""Where an object is and how large, in metres, from aligned depth."""

import math
from typing import NamedTuple

import cv2
import numpy as np

from vision_memory_ros.records import Box, Solid
from vision_memory_ros.vision.frame import Frame, Region

_MIN_VALID = 0.3
_MIN_POINTS = 8
_SAMPLE = 2000
_NOWHERE = np.float32(1e6)


class Located(NamedTuple):
    """`size_m` is the width and height that the object spans in the picture."""

    solid: Solid
    size_m: tuple[float, float]


def locate(frame: Frame, region: Region) -> Located | None:
    """None without depth, or if too little of the object has any: a size is never guessed."""
    box, points = region.box, surface(frame, region, _SAMPLE)
    if len(points) < _MIN_POINTS or not frame.intrinsics:
        return None
    axes = np.linalg.eigh(np.cov(points.T))[1][:, ::-1]
    axes[:, 2] = np.cross(axes[:, 0], axes[:, 1])
    low, high = np.quantile(points @ axes, [0.005, 0.995], axis=0)
    pose = axes @ (low + high) / 2, _quaternion(axes), high - low
    distance = float(np.median(points[:, 2]))
    size = box.width / frame.intrinsics.fx * distance, box.height / frame.intrinsics.fy * distance
    solid = Solid(*(tuple(each.round(4).tolist()) for each in pose))
    return Located(solid, (round(size[0], 4), round(size[1], 4)))


def surface(frame: Frame, region: Region, most: int) -> np.ndarray:
    """About `most` of the object's points at most, a row each; none if too little of it has depth."""
    if frame.depth is None or frame.intrinsics is None:
        return np.zeros((0, 3), np.float32)
    grid = points_of(frame, region.box, min(math.ceil(math.sqrt(region.box.area / most)), *region.box[2:]))
    inside = grid[region.mask_at(grid.shape[1], grid.shape[0]) > 0]
    points = inside[np.isfinite(inside[:, 2])]
    if len(points) < _MIN_VALID * len(inside):
        return np.zeros((0, 3), np.float32)
    # The mask's rim takes in whatever is behind the object or before it.
    near, middle, far = np.quantile(points[:, 2], [0.25, 0.5, 0.75])
    length = max(region.box[2:]) / frame.intrinsics.fx * middle
    return np.asarray(points[np.abs(points[:, 2] - middle) < min(2 * (far - near) + 0.1 * length, length)])


def points_of(frame: Frame, box: Box, stride: int) -> np.ndarray:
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


class Transform(NamedTuple):
    """Takes points into the frame `frame_id`. `rotation` is a unit quaternion: x, y, z, w."""

    frame_id: str
    translation: tuple[float, ...] = (0.0, 0.0, 0.0)
    rotation: tuple[float, ...] = (0.0, 0.0, 0.0, 1.0)

    def points(self, points: np.ndarray) -> np.ndarray:
        return np.asarray(points @ _matrix(self.rotation).T + self.translation)

    def back(self, points: np.ndarray) -> np.ndarray:
        return np.asarray((points - self.translation) @ _matrix(self.rotation))

    def solid(self, solid: Solid) -> Solid:
        centre, turn = self.points(np.array(solid.centre)), _matrix(self.rotation) @ _matrix(solid.orientation)
        return solid._replace(centre=tuple(centre.tolist()), orientation=tuple(_quaternion(turn).tolist()))


def _quaternion(matrix: np.ndarray) -> np.ndarray:
    turn = cv2.Rodrigues(matrix.astype(float))[0].ravel()
    angle = np.linalg.norm(turn)
    return np.append(turn * np.sinc(angle / 2 / np.pi) / 2, np.cos(angle / 2))


def _matrix(quaternion: tuple[float, ...]) -> np.ndarray:
    axis, length = np.array(quaternion[:3], float), math.hypot(*quaternion[:3])
    return np.asarray(cv2.Rodrigues(axis * 2 * math.atan2(length, quaternion[3]) / (length or 1))[0])
