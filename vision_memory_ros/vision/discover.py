"""Finds objects that nobody taught, among the clusters of a frame's patches."""

import itertools

import cv2
import numpy as np

from vision_memory_ros.records import Box
from vision_memory_ros.vision import priors
from vision_memory_ros.vision.backbone import WIDTH, Backbone, Patches, resized, unit
from vision_memory_ros.vision.clusters import Clusters
from vision_memory_ros.vision.foreground import foreground, standing
from vision_memory_ros.vision.frame import Frame, Region
from vision_memory_ros.vision.segment import holding_hand, is_blank, outline, rim
from vision_memory_ros.vision.window import Window

_MIN_PROMINENCE = 4.5
_MAX_SHARE = 0.8
_MOST_CLUSTERS = 30
# What a cluster gains by matching something that stands off a surface in the depth image.
_STANDING = 6.0
_RELATED = 0.25
_SAME_OBJECT = 0.5
_COLOUR_STRESS = 1.4
_SHOWN_SCALES = (196, 289, 400)
# Clusters take in a halo of plain background, which colour can only remove if they are not fully believed.
_MOST_BELIEF = 0.72
_OUTLINE_PIXELS = 112


def rank_clusters(frame: Frame, patches: Patches) -> list[Region]:
    """The clusters that stand out most, in that order, in colour and in depth, with one for each place."""
    rows, columns = patches.attention.shape
    clusters, table = cues(patches)
    prominence = table @ priors.PROMINENCE
    for region in standing(frame)[:_MOST_CLUSTERS]:
        cover = Window(frame.bounds, columns, rows).patch_cover(region)
        shared = clusters.total(cover)
        prominence += _STANDING * np.maximum(shared / (clusters.sizes + cover.sum() - shared) - 0.25, 0)
    regions: list[Region] = []
    while len(regions) < _MOST_CLUSTERS and prominence[index := prominence.argmax()] >= _MIN_PROMINENCE:
        cells, members = Box(*clusters.boxes[index].tolist()), clusters.members[index]
        # Its parts, and the groups it is in, must stand out all the more to be listed too.
        prominence -= _RELATED * (clusters.total(members) > 0)
        prominence[index] = -np.inf
        box = cells.scaled(frame.bounds.width / columns, frame.bounds.height / rows).shared(frame.bounds)
        if box.area and all(box.iou(other.box) <= _SAME_OBJECT for other in regions):
            regions.append(Region(box, members[cells.slices].astype(np.uint8) * np.uint8(255)))
    return regions


def cues(patches: Patches) -> tuple[Clusters, np.ndarray]:
    """The clusters, and for each a row of what speaks for or against its being an object."""
    features = patches.features.copy()
    features[..., WIDTH:-1] *= _COLOUR_STRESS
    clusters = Clusters(features)
    edge, size = rim(*patches.attention.shape), np.log(clusters.sizes)
    attention = np.minimum(patches.attention, np.quantile(patches.attention, 0.98))
    likeness = unit(clusters.sums) @ unit(features.reshape(edge.size, -1)).T
    return clusters, np.column_stack(
        [
            clusters.contrast(slice(WIDTH)),
            clusters.contrast(slice(WIDTH, -1)),
            np.quantile(likeness[:, edge.ravel()], 0.9, axis=1),
            np.log1p(((likeness > 0.7) & ~clusters.members.reshape(likeness.shape)).sum(axis=1) / clusters.sizes),
            size,
            size**2,
            clusters.sizes / clusters.boxes[:, 2:].prod(axis=1),
            np.log(clusters.total(attention / attention.mean()) / clusters.sizes),
            clusters.total(edge) / np.sqrt(clusters.sizes),
            np.linalg.norm(clusters.sums, axis=1) / clusters.sizes,
        ]
    )


def prominent_objects(frame: Frame, ranked: list[Region], taken: list[Box], limit: int) -> list[Region]:
    """Outlines the first few clusters that are neither at `taken` nor a part of what is."""
    free = (each for each in ranked if not any(_is_part(each.box, other) for other in taken))
    outlined = (_snapped(frame, each) for each in free)
    # A box round nearly everything is no object, and its crop would give the whole scene away to the AI.
    objects = (each for each in outlined if each and each.box.area < _MAX_SHARE * frame.bounds.area)
    return list(itertools.islice(objects, limit))


def shown_object(backbone: Backbone | None, frame: Frame) -> Region | None:
    """The thing near the middle that the model attends to, less the hand that holds it; None in a blank frame.

    Any one cluster is often only the label or the lid, so the likely ones of tokens and of keys vote, at three scales.
    """
    if not backbone:
        middle = frame.bounds.grown(-min(frame.bounds[2:]) // 4)
        return max(foreground(frame), key=lambda region: region.box.iou(middle), default=None)
    scale = 256 / np.sqrt(frame.bounds.area)
    pixels = resized(frame.image, frame.bounds.width * scale, frame.bounds.height * scale)
    if is_blank(pixels):
        return None
    scans = (backbone.scan(frame.image, patches) for patches in _SHOWN_SCALES)
    votes = (_shown_vote(each, Clusters(by)) for each in scans for by in (each.features[..., :WIDTH], unit(each.keys)))
    belief, hand = cv2.split(np.mean([resized(vote, pixels.shape[1], pixels.shape[0]) for vote in votes], axis=0))
    mask = outline(pixels, np.minimum(1.3 * belief / belief.max(), _MOST_BELIEF), belief**2, hand < 0.5)
    return Region.around(mask, frame.bounds, frame.bounds)


def _shown_vote(patches: Patches, clusters: Clusters) -> np.ndarray:
    """For each patch, how likely it is to be on the thing shown, and whether it is on a hand."""
    rows, columns = patches.attention.shape
    down, across = np.meshgrid(np.linspace(-0.5, 0.5, rows), np.linspace(-0.5, 0.5, columns), indexing="ij")
    centre = np.exp(-10 * (down**2 + across**2))
    # A few patches soak up attention without showing anything, hence the cap.
    interest = np.minimum(patches.attention, np.quantile(patches.attention, 0.6)) * centre
    merit = clusters.total(interest / interest.sum()) - clusters.sizes / (rows * columns) + 0.3 * clusters.contrast()
    merit -= 0.1 * clusters.total(rim(rows, columns)) / np.sqrt(clusters.sizes)
    hand = holding_hand(patches, centre**2)
    merit -= clusters.total(hand) > 0.9 * clusters.sizes
    weights = np.exp((merit - merit.max()) / 0.05)
    return np.dstack([np.tensordot(weights / weights.sum(), clusters.members, 1), hand]).astype(np.float32)


def _snapped(frame: Frame, region: Region) -> Region | None:
    """The cluster's blocky outline, pulled onto the object's edges."""
    window = Window.close_up(region.box, _OUTLINE_PIXELS)
    pixels, cover = window.cut(frame.image), window.cover(region)
    if is_blank(pixels):
        return None
    visible = window.cover(window.box.shared(frame.bounds))
    return Region.around(outline(pixels, cover * _MOST_BELIEF, cover, visible), window.box, frame.bounds)


def _is_part(box: Box, whole: Box) -> bool:
    return box.iou(whole) > 0.35 or box.share_in(whole) > 0.7
