"""Finds objects with no model: what stands off the planes in a depth image, or differs from a plain background."""

import math
from collections.abc import Iterator

import cv2
import numpy as np

from vision_memory_ros.vision.backbone import resized
from vision_memory_ros.vision.frame import Frame, Region
from vision_memory_ros.vision.geometry import points_of

_PIXELS = 200 * 150
_MIN_PIXELS = 30
_MAX_SHARE = 0.8
_PLANES = 3
_PLANE_TRIES, _PLANE_SAMPLE = 200, 1500
# A plane is a table, a floor or a wall only if it is this wide, in metres, and takes up this share of the points.
_MIN_PLANE_SPAN, _MIN_PLANE_SHARE = 0.3, 0.12
_STEP = 0.015
_SMALLEST, _LARGEST = 0.02, 1.0
# In Lab units, but for the number of shades and the share of the edge that must be plain.
_MIN_DIFFERENCE, _MAX_SHADING, _SHADES, _MIN_PLAIN = 12, 22, 16, 0.75


def foreground(frame: Frame) -> list[Region]:
    return standing(frame) or _on_plain_background(frame)


def standing(frame: Frame) -> list[Region]:
    """The clusters of points that are no part of a large plane, largest first. Without depth there are none."""
    if frame.depth is None:
        return []
    points = points_of(frame, frame.bounds, math.ceil(math.sqrt(frame.bounds.area / _PIXELS)))
    distance, free = points[..., 2], np.isfinite(points[..., 2])
    least, random = _MIN_PLANE_SHARE * free.sum(), np.random.RandomState(0)
    untried = free.copy()
    for _ in range(_PLANES):
        if untried.sum() < max(least, _MIN_PIXELS):
            break
        depth = _behind(points, _largest_plane(points[untried], random))
        on = untried & (np.abs(depth) < 1)
        untried &= ~on
        if on.sum() >= max(least, 3) and _span(points[on]) > _MIN_PLANE_SPAN and _is_solid(on, depth > 2):
            free &= ~on
    # Of two neighbours at different depths the farther one goes, which parts the objects and spares their outlines.
    nearest = cv2.erode(np.where(free, distance, np.float32(1e6)), np.ones((3, 3), np.uint8))
    free &= distance < nearest * (1 + _STEP)
    blobs = (each for each in _blobs(free) if _SMALLEST < _span(points[each]) < _LARGEST)
    return _regions(frame, blobs)


def _on_plain_background(frame: Frame) -> list[Region]:
    """What differs from the colour round the frame's edge, largest first; nothing if that edge is busy."""
    scale = math.sqrt(_PIXELS / frame.bounds.area)
    small = resized(frame.image, frame.bounds.width * scale, frame.bounds.height * scale)
    # Lightness counts for less, because of shadows.
    lab = cv2.cvtColor(cv2.GaussianBlur(small, (3, 3), 0), cv2.COLOR_BGR2Lab) * np.array([0.3, 1, 1])
    edge = np.ones(small.shape[:2], bool)
    edge[2:-2, 2:-2] = False
    # A plain background still has many shades; what is far from them all is an object that reaches the edge.
    shades = lab[edge][np.linalg.norm(lab[edge] - np.median(lab[edge], axis=0), axis=1) < _MAX_SHADING]
    if len(shades) < _MIN_PLAIN * edge.sum():
        return []
    shades = shades[np.argsort(shades[:, 0])][np.linspace(0, len(shades) - 1, _SHADES).astype(int)]
    different = np.min([np.square(lab - shade).sum(axis=2) for shade in shades], axis=0) > _MIN_DIFFERENCE**2
    solid = cv2.morphologyEx(different.astype(np.uint8), cv2.MORPH_CLOSE, np.ones((3, 3), np.uint8))
    cv2.drawContours(solid, cv2.findContours(solid, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)[0], -1, (1,), -1)
    return _regions(frame, _blobs(solid))


def _largest_plane(points: np.ndarray, random: np.random.RandomState) -> np.ndarray:
    """Its unit normal and offset, by RANSAC and then least squares."""
    sample = points[random.randint(len(points), size=_PLANE_SAMPLE)]
    first, second, third = sample[: 3 * _PLANE_TRIES].reshape(3, -1, 3)
    normals = np.cross(second - first, third - first)
    normals /= np.linalg.norm(normals, axis=1, keepdims=True) + 1e-12
    planes = np.column_stack([normals, (normals * first).sum(axis=1)])
    on = (np.abs(_behind(sample[:, None], planes)) < 1) & normals.any(axis=1)
    best = sample[on[:, on.sum(axis=0).argmax()]] if on.any() else sample
    normal = np.linalg.eigh(np.cov(best.T))[1][:, 0]
    return np.append(normal, normal @ best.mean(axis=0))


def _behind(points: np.ndarray, plane: np.ndarray) -> np.ndarray:
    """How far beyond the plane, in units of a depth camera's noise, which grows with the square of the distance."""
    metres = (np.einsum("...d,...d->...", points, plane[..., :3]) - plane[..., 3]) * np.sign(plane[..., 3])
    return np.asarray(metres / (0.006 + 0.005 * points[..., 2] ** 2))


def _is_solid(on: np.ndarray, beyond: np.ndarray) -> bool:
    """One cannot see through a table, as one can through a plane that only grazes the tops of a pile."""
    within = cv2.fillConvexPoly(np.zeros(on.shape, np.uint8), cv2.convexHull(cv2.findNonZero(on.view(np.uint8))), (1,))
    return bool((beyond & (within > 0)).sum() < 0.25 * on.sum())


def _span(points: np.ndarray) -> float:
    return float(np.ptp(np.quantile(points, [0.02, 0.98], axis=0), axis=0).max())


def _blobs(mask: np.ndarray) -> Iterator[np.ndarray]:
    opened = cv2.morphologyEx(mask.astype(np.uint8), cv2.MORPH_OPEN, np.ones((2, 2), np.uint8))
    _, labels, statistics, _ = cv2.connectedComponentsWithStats(opened, connectivity=4)
    sizes = statistics[1:, cv2.CC_STAT_AREA]
    return (labels == label + 1 for label in np.argsort(-sizes) if sizes[label] >= _MIN_PIXELS)


def _regions(frame: Frame, blobs: Iterator[np.ndarray]) -> list[Region]:
    regions = (Region.around(blob, frame.bounds, frame.bounds) for blob in blobs)
    return [each for each in regions if each and each.box.area < _MAX_SHARE * frame.bounds.area]
