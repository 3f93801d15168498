"""Chooses among sightings that are at one place, or that have one name."""

from vision_memory_ros.records import SeenObject
from vision_memory_ros.vision.track import Sighting

_COPY_MARGIN = 0.12


def distinct(named: list[Sighting]) -> list[Sighting]:
    """One name a place: a verified one first, then the surest."""
    kept: list[Sighting] = []
    for each in sorted(named, key=lambda each: (each.seen.result.verified, each.seen.result.confidence), reverse=True):
        ours = each.seen
        if not any(
            ours.box.iou(other.box) > 0.5 or (ours.result.name == other.result.name and not _is_copy(ours, other))
            for other, _ in kept
        ):
            kept.append(each)
    return kept


def joined(first: list[Sighting], others: list[Sighting]) -> list[Sighting]:
    """`first`, and then those of the others that are unknown and at a place of their own."""
    kept = list(first)
    for each in others:
        if not each.seen.result.name and all(each.seen.box.iou(other.seen.box) <= 0.5 for other in kept):
            kept.append(each)
    return kept


def _is_copy(second: SeenObject, first: SeenObject) -> bool:
    """Neither a part of the first nor, beside it, a much poorer likeness."""
    apart = second.box.shared(first.box).area <= 0.3 * min(first.box.area, second.box.area)
    return apart and second.result.confidence >= first.result.confidence - _COPY_MARGIN
