"""Whether an object is where it was, and whether its place is empty. Where the picture cannot tell, it says so."""

from __future__ import annotations

import math
from dataclasses import dataclass

import cv2
import numpy as np

from vision_memory_ros.records import Box, Place, Solid
from vision_memory_ros.vision import motion
from vision_memory_ros.vision.frame import Frame
from vision_memory_ros.vision.track import Sighting

# A move is this much of the object's length, and more than depth and localisation err by.
_MOVE_LENGTHS, _MOVE_M, _MOVE_OF_RANGE = 0.75, 0.15, 0.03
_DEPTH_NOISE_M, _DEPTH_NOISE_OF_RANGE = 0.02, 0.015
# The camera has not moved if this share of the picture's textured blocks has not changed, and there are enough.
_STILL, _TEXTURED, _LEAST_TEXTURE = 0.7, 12.0, 0.05
_SAME_PICTURE = 0.1
# Most of an emptied place has changed and little round it has, or else something may be in the way.
_EMPTIED, _UNDISTURBED = 0.3, 0.3


def place_of(solid: Solid | None, frame: Frame) -> Place:
    pose = frame.pose() if frame.pose and solid else None
    if not (pose and solid and np.isfinite([*pose.translation, *pose.rotation]).all()):
        return Place(frame.frame_id.lstrip("/") or "camera", solid.centre if solid else None)
    return Place(pose.frame_id, tuple(pose.points(np.array(solid.centre)).round(3).tolist()), fixed=True)


@dataclass(frozen=True, eq=False)
class Spot:
    """Where an object was, and what the camera saw then. `box` is in fractions of the frame; lengths are metres."""

    place: Place
    camera: str
    glance: np.ndarray
    box: np.ndarray
    length: float
    distance: float

    @classmethod
    def of(cls, sighting: Sighting, glance: np.ndarray) -> Spot:
        seen, frame = sighting.seen, sighting.view.frame
        length, distance = (max(seen.solid.extent), seen.solid.centre[2]) if seen.solid else (0.0, 0.0)
        box = motion.fractions(sighting.view.region.box, frame.bounds)
        return cls(place_of(seen.solid, frame), frame.frame_id, glance, box, length, distance)

    def is_at(self, other: Spot) -> bool | None:
        """None if there is no fixed frame, and the camera may have moved."""
        ours, theirs = self.place, other.place
        if ours.fixed and theirs.fixed and ours.frame_id == theirs.frame_id and ours.position and theirs.position:
            allowed = max(_MOVE_M, _MOVE_LENGTHS * self.length) + _MOVE_OF_RANGE * max(self.distance, other.distance)
            return math.dist(ours.position, theirs.position) <= allowed
        if self.camera != other.camera:
            return False
        if self.glance.shape != other.glance.shape:
            return None
        shift = np.abs(self._centre - other._centre)
        same = bool((shift <= _MOVE_LENGTHS * np.maximum(self.box[2:], other.box[2:])).all())
        # Even before a blank wall, the same picture means the same place.
        if same and motion.changes(self.glance, other.glance).mean() < _SAME_PICTURE:
            return True
        return None if self._changes(other.glance, other.box) is None else same

    def apart(self, other: Spot) -> float:
        """Up to 1 for what counts as near: within a metre, or else within half of one picture."""
        ours, theirs = self.place, other.place
        if ours.frame_id == theirs.frame_id and ours.position and theirs.position:
            return math.dist(ours.position, theirs.position)
        return 2 * math.dist(self._centre, other._centre) if self.camera == other.camera else math.inf

    def is_empty(self, frame: Frame, glance: np.ndarray) -> bool:
        """Only on evidence: depth that reaches past where it was, or a change there alone before a still camera."""
        gap = self._depth_beyond(frame, self._projected(frame))
        if gap is not None and gap > 1:
            return True
        if frame.frame_id != self.camera or glance.shape != self.glance.shape:
            return False
        if (changes := self._changes(glance, self.box)) is None:
            return False
        centre = np.multiply(self._centre, frame.bounds[2:])
        if (gap := self._depth_beyond(frame, (*centre, self.distance) if self.distance else None)) and gap < -1:
            return False
        inside = _blocks(self.box, changes.shape)
        around = inside.grown(max(min(inside[2:]) // 2, 1)).shared(Box(0, 0, *changes.shape[::-1]))
        within, outside = changes[inside.slices].sum(), changes[around.slices].sum() - changes[inside.slices].sum()
        return bool(within >= _EMPTIED * inside.area and outside <= _UNDISTURBED * (around.area - inside.area))

    @property
    def _centre(self) -> np.ndarray:
        return np.asarray(self.box[:2] + self.box[2:] / 2)

    def _changes(self, glance: np.ndarray, box: np.ndarray) -> np.ndarray | None:
        """Which blocks differ from then; None unless the camera is known to be where it was."""
        changes = motion.changes(self.glance, glance)
        textured = motion.blocks(cv2.convertScaleAbs(cv2.Laplacian(self.glance, cv2.CV_16S))) > _TEXTURED
        for each in (self.box, box):
            textured[_blocks(each, changes.shape).grown(1).shared(Box(0, 0, *changes.shape[::-1])).slices] = False
        still = textured.mean() >= _LEAST_TEXTURE and 1 - changes[textured].mean() >= _STILL
        return changes if still else None

    def _projected(self, frame: Frame) -> tuple[float, ...] | None:
        """The place as a pixel and a depth in this frame."""
        pose = frame.pose() if frame.pose and frame.intrinsics and self.place.fixed else None
        if not (pose and frame.intrinsics and pose.frame_id == self.place.frame_id):
            return None
        (x, y, z), (fx, fy, cx, cy) = pose.back(np.array(self.place.position)), frame.intrinsics
        # From much farther than it was seen, an object is too small to tell from its background.
        return (x / z * fx + cx, y / z * fy + cy, z) if 0.05 < z <= 1.5 * self.distance else None

    def _depth_beyond(self, frame: Frame, point: tuple[float, ...] | None) -> float | None:
        """How far behind the point the nearest surface round it lies, in units of depth's noise."""
        if not (point and frame.depth is not None and frame.intrinsics):
            return None
        x, y, z = point
        patch = Box(round(x), round(y), 1, 1).grown(max(round(self.length / 4 / z * frame.intrinsics.fx), 2))
        if patch.share_in(frame.bounds) < 1:
            return None
        depths = frame.depth[patch.slices]
        if len(valid := depths[np.isfinite(depths) & (depths > 0)]) < patch.area / 2:
            return None
        gap, noise = float(np.quantile(valid, 0.1)) - z, _DEPTH_NOISE_M + _DEPTH_NOISE_OF_RANGE * z
        # The object's own front lies before its centre.
        return gap / noise if gap > 0 else gap / (noise + self.length)


def _blocks(box: np.ndarray, shape: tuple[int, ...]) -> Box:
    found = motion.pixels(box, Box(0, 0, shape[1], shape[0]))
    return found._replace(width=max(found.width, 1), height=max(found.height, 1))
