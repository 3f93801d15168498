"""SIFT keypoints: they read the print on an object, which tells apart what the embedding confuses."""

import math

import cv2
import numpy as np

from vision_memory_ros.vision.appearance import cut_out
from vision_memory_ros.vision.backbone import unit
from vision_memory_ros.vision.frame import Frame, Region

KEYPOINT = np.dtype([("point", np.float32, 2), ("descriptor", np.uint8, 128)])
# Finding no matches is not a conflict: plain objects have none, and nor has the far side of any object.
NO_EVIDENCE = 0.3
_SIDE = 200
_MOST = 200
_AFFINE_POINTS = 3
# Descriptors are RootSIFT, scaled to fill a byte.
_UNIT = 500


def detect(frame: Frame, region: Region) -> np.ndarray:
    """An array of KEYPOINT, empty for a plain object."""
    image, mask = cut_out(frame, region, min(_SIDE / math.sqrt(region.box.area), 2))
    points, descriptors = cv2.SIFT_create(_MOST).detectAndCompute(image, mask)  # type: ignore[attr-defined]
    found = np.zeros(len(points), KEYPOINT)
    if len(points):
        found["point"] = [point.pt for point in points]
        found["descriptor"] = np.minimum(unit(np.sqrt(descriptors)) * _UNIT + 0.5, 255)
    return found


def agreement(seen: np.ndarray, taught: np.ndarray) -> float:
    """From NO_EVIDENCE to 1, by how many distinctive matches agree on one affine map."""
    if min(len(seen), len(taught)) <= _AFFINE_POINTS:
        return NO_EVIDENCE
    ours, theirs = (each["descriptor"] * np.float32(1 / _UNIT) for each in (seen, taught))
    likeness, rows = ours @ theirs.T, np.arange(len(seen))
    nearest = likeness.argmax(axis=1)
    first, mutual = likeness[rows, nearest], likeness.max(axis=0)[nearest]
    likeness[rows, nearest] = 0
    sure = (1 - first < 0.72 * (1 - likeness.max(axis=1))) & (first == mutual)
    if sure.sum() <= _AFFINE_POINTS:
        return NO_EVIDENCE
    points = seen["point"][sure], taught["point"][nearest[sure]]
    inliers = cv2.estimateAffine2D(*points, ransacReprojThreshold=6, maxIters=200)[1]
    beyond_chance = 0 if inliers is None else max(int(inliers.sum()) - _AFFINE_POINTS, 0)
    return NO_EVIDENCE + (1 - NO_EVIDENCE) * min(math.log1p(beyond_chance / 4) / 3, 1.0)
