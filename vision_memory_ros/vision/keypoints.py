"""SIFT keypoints: they read the print on an object, which tells apart what the embedding confuses."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import cv2
import numpy as np

from vision_memory_ros.vision.appearance import cut_out
from vision_memory_ros.vision.backbone import resized, unit
from vision_memory_ros.vision.frame import Frame, Region

KEYPOINT = np.dtype([("point", np.float32, 2), ("descriptor", np.uint8, 128)])
# Finding no matches is not a conflict: plain objects have none, and nor has the far side of any object.
NO_EVIDENCE = 0.3
_SIDE = 200
_MOST = 200
_AFFINE_POINTS = 3
# Descriptors are RootSIFT, scaled to fill a byte.
_UNIT = 500
_SHRINK = 0.25
# It takes more matches than this, and this many pixels in common, to lay one picture on another.
_ROUGH_MATCHES, _LEAST_OVERLAP = 8, 40
# Distances in Lab's a and b: up to the first, two pictures show one print, and from the second on, two.
_SAME_COLOURS, _OTHER_COLOURS = 5.0, 11.0
_SLACK = np.ones((3, 3), np.uint8)


class Print(NamedTuple):
    """An array of KEYPOINT, empty for a plain object, and a small picture with the mask as its fourth channel."""

    keypoints: np.ndarray
    picture: np.ndarray


class _Alignment(NamedTuple):
    matches: int
    affine: np.ndarray
    taught: Print


def detect(frame: Frame, region: Region) -> Print:
    image, mask = cut_out(frame, region, min(_SIDE / math.sqrt(region.box.area), 2))
    points, descriptors = cv2.SIFT_create(_MOST).detectAndCompute(image, mask)  # type: ignore[attr-defined]
    found = np.zeros(len(points), KEYPOINT)
    if len(points):
        found["point"] = np.array([point.pt for point in points])
        found["descriptor"] = np.minimum(unit(np.sqrt(descriptors)) * _UNIT + 0.5, 255)
    return Print(found, resized(np.dstack([image, mask]), mask.shape[1] * _SHRINK, mask.shape[0] * _SHRINK))


def agreement(seen: Print, views: Sequence[Print]) -> float:
    """From NO_EVIDENCE to 1, by how many distinctive matches with one of an object's views agree on an affine map.

    Another flavour of the same brand matches just as well, so matches count only if the colours then line up too.
    """
    alignments = sorted(filter(None, (_aligned(seen, each) for each in views)), key=lambda each: -each.matches)
    matches = alignments[0].matches if alignments else 0
    strength, rough = (min(math.log1p(max(n - _AFFINE_POINTS, 0) / 4) / 3, 1.0) for n in (matches, _ROUGH_MATCHES))
    if strength > rough:
        clash = min(_clash(seen, each) for each in alignments if each.matches >= matches / 2)
        strength = rough + (strength - rough) * float(np.interp(clash, (_SAME_COLOURS, _OTHER_COLOURS), (1, -1)))
    return NO_EVIDENCE + (1 - NO_EVIDENCE) * max(strength, 0.0)


def _aligned(seen: Print, taught: Print) -> _Alignment | None:
    if min(len(seen.keypoints), len(taught.keypoints)) <= _AFFINE_POINTS:
        return None
    ours, theirs = (each.keypoints["descriptor"] * np.float32(1 / _UNIT) for each in (seen, taught))
    likeness, rows = ours @ theirs.T, np.arange(len(ours))
    nearest = likeness.argmax(axis=1)
    first, mutual = likeness[rows, nearest], likeness.max(axis=0)[nearest]
    likeness[rows, nearest] = 0
    sure = (1 - first < 0.72 * (1 - likeness.max(axis=1))) & (first == mutual)
    if sure.sum() <= _AFFINE_POINTS:
        return None
    points = seen.keypoints["point"][sure], taught.keypoints["point"][nearest[sure]]
    affine, inliers = cv2.estimateAffine2D(*points, ransacReprojThreshold=6, maxIters=200)
    return None if affine is None else _Alignment(int(inliers.sum()), affine, taught)


def _clash(seen: Print, alignment: _Alignment) -> float:
    """How far the colours are apart where the two pictures overlap, once they are under the same light."""
    affine, flags = alignment.affine * [1, 1, _SHRINK], cv2.WARP_INVERSE_MAP | cv2.INTER_LINEAR
    laid = cv2.warpAffine(alignment.taught.picture, affine, seen.picture.shape[1::-1], flags=flags)
    overlap = cv2.erode(np.minimum(seen.picture[..., 3], laid[..., 3]), _SLACK) > 128
    if overlap.sum() < _LEAST_OVERLAP:
        return _OTHER_COLOURS
    ours, theirs = (cv2.GaussianBlur(each[..., :3] / np.float32(255), (0, 0), 0.7) for each in (seen.picture, laid))
    ours = ours * np.float32(0.8 / max(np.quantile(ours[overlap].max(axis=1), 0.9), 0.05))
    theirs *= np.median((ours[overlap] + 0.04) / (theirs[overlap] + 0.04), axis=0)
    ours, theirs = (cv2.cvtColor(np.minimum(each, 1), cv2.COLOR_BGR2Lab)[..., 1:] for each in (ours, theirs))
    # An affine map is not exact, so a colour need only lie among those next to its place.
    gaps = (
        np.square(one - np.clip(one, cv2.erode(other, _SLACK), cv2.dilate(other, _SLACK))).sum(axis=2)
        for one, other in ((ours, theirs), (theirs, ours))
    )
    return math.sqrt(np.maximum(*gaps)[overlap].mean())
