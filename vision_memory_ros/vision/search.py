"""Dense search: where in a frame each head responds, and then a closer look at each such place."""

from collections.abc import Iterator
from typing import NamedTuple

import cv2
import numpy as np

from vision_memory_ros.records import Box
from vision_memory_ros.vision.backbone import WIDTH, Backbone, Patches, resized, unit
from vision_memory_ros.vision.frame import Frame, Region, tight_box
from vision_memory_ros.vision.heads import Heads, covered
from vision_memory_ros.vision.segment import is_blank, outline, rim
from vision_memory_ros.vision.window import Window

_MIN_PEAK = 0.33
_BLOB_LEVEL = 0.5
_UPSAMPLING = 4
_SAME_PLACE = 0.6
_FULL_SEPARATION = 0.75


class Proposal(NamedTuple):
    box: Box
    head: int
    merit: float


class CloseUp(NamedTuple):
    """A region in close-up: the means of its patches' features and details, and how unlike them its surroundings are.

    `separation` is low for a mere part of something, such as the logo that two different cartons share.
    """

    region: Region
    features: np.ndarray
    details: np.ndarray
    separation: float


def propose(frame: Frame, patches: Patches, heads: Heads, prototypes: np.ndarray, limit: int) -> list[Proposal]:
    """The likeliest blobs over all heads, several for one head if it responds in several places.

    Among many heads some respond strongly by chance, so the likeness to each head's row of `prototypes` counts too.
    """
    if not heads.finders.size:
        return []
    merits = patches.features @ heads.finders + patches.details @ prototypes.T
    # Only a head that is the best somewhere is heard, or the look-alikes of one object would fill the list.
    best = merits.max(axis=2)
    summits = best == cv2.dilate(best, np.ones((3, 3), np.uint8))
    heard = list(dict.fromkeys(merits[summits].argmax(axis=1)[np.argsort(-best[summits])].tolist()))[: 2 * limit]
    proposals = []
    for head in heard:
        for blob, peak in _blobs(patches.features @ heads.own(head), limit):
            details = unit(np.tensordot(resized(blob, *best.shape[::-1]).astype(np.float32), patches.details, 2))
            box = tight_box(blob).scaled(frame.bounds.width / blob.shape[1], frame.bounds.height / blob.shape[0])
            proposals.append(Proposal(box, head, peak + float(details @ prototypes[head])))
    kept: list[Proposal] = []
    for each in sorted(proposals, key=lambda each: -each.merit):
        if each.box.shared(frame.bounds).area and all(each.box.iou(other.box) < _SAME_PLACE for other in kept):
            kept.append(each)
    return kept[:limit]


def is_overlooked(region: Region, proposals: list[Proposal]) -> bool:
    """Whether heads respond within the region, but no proposal is all of it."""
    box = region.box
    within = any(each.box.share_in(box) > 0.7 for each in proposals)
    return within and all(each.box.iou(box) < 0.75 for each in proposals)


def look_closer(backbone: Backbone, frame: Frame, box: Box, head: np.ndarray) -> CloseUp | None:
    """Outlines what `head` responds to at `box`; None if nothing holds up in close-up."""
    found = _outlined(backbone, frame, box, head)
    if found and found.region.box.iou(box) < 0.5:
        # The close-up was badly framed, and its features would not compare with the taught ones.
        return _outlined(backbone, frame, found.region.box, head)
    return found


def look_at(backbone: Backbone, frame: Frame, region: Region) -> CloseUp:
    """The close-up of a region whose outline is already known."""
    window = Window.close_up(region.box)
    return _close_up(frame, region, window, backbone.look(window.cut(frame.image)))


def _blobs(response: np.ndarray, limit: int) -> Iterator[tuple[np.ndarray, float]]:
    """Each one's mask, finer than the patches, and its peak."""
    fine = cv2.resize(response, None, fx=_UPSAMPLING, fy=_UPSAMPLING, interpolation=cv2.INTER_CUBIC)
    unclaimed, floor = fine.copy(), max(_MIN_PEAK, fine.max() * _BLOB_LEVEL)
    for _ in range(2 * limit):
        _, peak, _, (x, y) = cv2.minMaxLoc(unclaimed)
        if peak < floor:
            break
        labels = cv2.connectedComponents((fine > peak * _BLOB_LEVEL).astype(np.uint8))[1]
        blob = labels == labels[y, x]
        # A blob that reaches a stronger one is only its shoulder.
        if unclaimed[blob].min() > 0:
            yield blob.astype(np.uint8) * np.uint8(255), peak
        unclaimed[blob] = 0


def _outlined(backbone: Backbone, frame: Frame, box: Box, head: np.ndarray) -> CloseUp | None:
    window = Window.close_up(box)
    pixels = window.cut(frame.image)
    if is_blank(pixels):
        return None
    patches = backbone.look(pixels)
    response = patches.features @ head
    peak = np.quantile(covered(response, window.patch_cover(box)), 0.9)
    if peak < _MIN_PEAK / 2:
        return None
    # Measured from the surroundings' level, or a red can would take in a red cloth.
    base = min(np.median(response[rim(*response.shape)]), 0.6 * peak)
    visible = window.cover(window.box.shared(frame.bounds))
    mask = outline(pixels, (response - base) / (peak - base), window.cover(box), visible)
    region = Region.around(mask, window.box, frame.bounds)
    return _close_up(frame, region, window, patches) if region else None


def _close_up(frame: Frame, region: Region, window: Window, patches: Patches) -> CloseUp:
    features, cover = patches.features, window.patch_cover(region)
    mean = covered(features, cover).mean(axis=0)
    around = features[(cover < 0.1) & (window.patch_cover(window.box.shared(frame.bounds)) > 0.5), :WIDTH]
    likeness = np.quantile(around @ unit(mean[:WIDTH]), 0.8) if len(around) else 0.5
    details = unit(covered(patches.details, cover).mean(axis=0))
    return CloseUp(region, mean, details, min(float(1 - likeness) / _FULL_SEPARATION, 1.0))
