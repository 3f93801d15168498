"""Tracks: an object's identity from frame to frame, and the evidence for its name."""

from __future__ import annotations

import itertools
from collections import deque
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from typing import NamedTuple

import numpy as np

from vision_memory_ros.records import Box, Layer, Result, SeenObject, TrackState
from vision_memory_ros.vision import motion
from vision_memory_ros.vision.view import View

_SAME_OBJECT = 0.25
_SURE = 0.9
_HINT = 0.03
# A name that searches still half see, as when the object is partly hidden, coasts this many times longer.
_HINTED_COAST = 3
_MEMORY = 0.6
_ENDED_KEPT = 16
_TRAIL = 12


class Sighting(NamedTuple):
    seen: SeenObject
    view: View


@dataclass(eq=False)
class Track:
    """`box` is in fractions of the frame. `sighting` is the last one that bore out what the track is called."""

    id: int
    box: np.ndarray
    sighting: Sighting
    hits: int = 1
    missed_since: float | None = None
    hinted: bool = False
    evidence: dict[str, float] = field(default_factory=dict)

    @property
    def result(self) -> Result:
        return self.sighting.seen.result

    @property
    def state(self) -> TrackState:
        if self.missed_since is not None:
            return TrackState.COASTING
        return TrackState.CONFIRMED if self.hits > 1 or self.result.confidence >= _SURE else TrackState.TENTATIVE

    def hear(self, sighting: Sighting | None, now: float) -> None:
        """Takes one search's word. A name gives way only to a name with more evidence, or to a verified one."""
        said = sighting.seen.result if sighting else Result()
        self.evidence = {name: weight * _MEMORY for name, weight in self.evidence.items() if weight > 0.01}
        if said.name:
            self.evidence[said.name] = self.evidence.get(said.name, 0) + said.confidence
        ours = self.result
        if sighting and ours.layer is Layer.AI and not said.name:
            sighting, said = sighting._replace(seen=replace(sighting.seen, result=ours)), ours
        stronger = (said.verified, self.evidence.get(said.name, 0)) > (ours.verified, self.evidence.get(ours.name, 0))
        if sighting and (said.name == ours.name or (said.name and stronger)):
            self.hits = self.hits + 1 if said.name == ours.name else 1
            self.sighting, self.missed_since = sighting, None
        else:
            self.missed_since = now if self.missed_since is None else self.missed_since
            self.hinted = bool(ours.name) and said.runner_up == ours.name and said.runner_up_score >= _HINT


class Tracker:
    """Belongs to one thread. Call `move` for every frame, `mark` as a search starts, and `absorb` when it ends."""

    def __init__(self, coast_seconds: float, ids: Iterator[int] | None = None) -> None:
        self.tracks: list[Track] = []
        self.ended: deque[Sighting] = deque(maxlen=_ENDED_KEPT)
        self.coast_seconds = coast_seconds
        self._ids = ids or itertools.count(1)
        self._glance: np.ndarray | None = None
        self._marked: np.ndarray | None = None
        self._looked: np.ndarray | None = None
        self._rechecked: list[Track] | None = None
        self._trail: list[np.ndarray] = []
        self._bounds = Box(0, 0, 0, 0)

    @property
    def scene_changed(self) -> bool:
        """Since the last `mark` of a whole search."""
        return self._marked is None or self._glance is None or motion.changed(self._marked, self._glance)

    @property
    def unsettled(self) -> list[Track]:
        """The tracks of concepts that are not confirmed, or whose pixels have changed since the last `mark`."""
        if self._looked is None or self._glance is None:
            return []
        return [
            track
            for track in self.tracks
            if track.result.layer is Layer.CONCEPTUAL
            and (track.state is not TrackState.CONFIRMED or motion.changed(self._looked, self._glance, track.box))
        ]

    def reset(self) -> None:
        self._end(self.tracks)
        self._glance, self._marked, self._looked, self._trail = None, None, None, []

    def move(self, image: np.ndarray, now: float) -> np.ndarray:
        """Returns the frame's glance."""
        glance, self._bounds = motion.glance(image), Box(0, 0, image.shape[1], image.shape[0])
        if self._glance is not None:
            boxes = motion.follow(self._glance, glance, np.array([track.box for track in self.tracks]))
            for track, box in zip(self.tracks, boxes, strict=True):
                track.box = box
        self._glance = glance
        if self._trail:
            # A slow search keeps every other frame, so catching up costs the same however long it took.
            self._trail = [*(self._trail[::2] if len(self._trail) >= _TRAIL else self._trail), glance]
        self._end([track for track in self.tracks if self._is_over(track, now)])
        return glance

    def mark(self, rechecked: list[Track] | None = None) -> None:
        """A search that only rechecks some tracks says nothing of the others."""
        self._marked = self._marked if rechecked else self._glance
        self._looked, self._rechecked = self._glance, rechecked
        self._trail = [] if self._glance is None else [self._glance]

    def absorb(self, objects: Sequence[Sighting], doubtful: Sequence[Sighting], now: float, *, fresh: bool) -> None:
        """Takes a search of the marked frame. With `fresh`, the memory has changed, and old names count for nothing."""
        sightings = [*objects, *doubtful]
        boxes = np.array([motion.fractions(each.seen.box, self._bounds) for each in sightings])
        for before, after in itertools.pairwise(self._trail):
            boxes = motion.follow(before, after, boxes)
        self._trail = []
        searched = [track for track in self.tracks if not self._rechecked or track in self._rechecked]
        pairs = self._pair(searched, sightings, boxes, len(objects))
        for track in searched:
            if (index := pairs.get(track)) is not None:
                track.box = boxes[index]
            if fresh and track.result.name and index is None:
                self._end([track])
                continue
            if fresh and index is not None:
                track.evidence = {}
                if track.result.name != sightings[index].seen.result.name:
                    self._remember([track])
                    track.sighting, track.hits = sightings[index], 0
            track.hear(None if index is None else sightings[index], now)
        held = [motion.pixels(track.box, self._bounds) for track in self.tracks if track.result.name or track in pairs]
        for index in sorted(set(range(len(objects))) - set(pairs.values())):
            said, box = objects[index].seen.result, motion.pixels(boxes[index], self._bounds)
            if not said.name and any(box.iou(other) > 2 * _SAME_OBJECT for other in held):
                continue
            evidence = {said.name: said.confidence} if said.name else {}
            self.tracks.append(Track(next(self._ids), boxes[index], objects[index], evidence=evidence))
        self._end([track for track in self.tracks if self._is_over(track, now)])

    def sighting(self, track: Track) -> Sighting:
        """The track as it stands in the current frame."""
        box = motion.pixels(track.box, self._bounds)
        return Sighting(
            replace(track.sighting.seen, box=box, track_id=track.id, state=track.state), track.sighting.view
        )

    def _pair(
        self, tracks: Sequence[Track], sightings: Sequence[Sighting], boxes: np.ndarray, reported: int
    ) -> dict[Track, int]:
        """Greedily, by overlap. A sighting of the track's own name comes first, and need only be near."""
        options = []
        for track, index in itertools.product(tracks, range(len(sightings))):
            ours, theirs = motion.pixels(track.box, self._bounds), motion.pixels(boxes[index], self._bounds)
            said, name, overlap = sightings[index].seen.result, track.result.name, ours.iou(theirs)
            same = bool(name) and said.name == name
            wanted = index < reported or name
            if (overlap >= _SAME_OBJECT and wanted) or (same and ours.grown(max(ours[2:])).iou(theirs)):
                options.append(((same, bool(said.name), said.runner_up == name, overlap), track, index))
        pairs: dict[Track, int] = {}
        for _, track, index in sorted(options, key=lambda option: option[0], reverse=True):
            if track not in pairs and index not in pairs.values():
                pairs[track] = index
        return pairs

    def _is_over(self, track: Track, now: float) -> bool:
        if not motion.pixels(track.box, self._bounds).area:
            return True
        if track.missed_since is None:
            return False
        # One search's word is not enough to coast on.
        limit = self.coast_seconds * (_HINTED_COAST if track.hinted else 1)
        return track.hits < 2 or now - track.missed_since >= limit

    def _end(self, tracks: Sequence[Track]) -> None:
        self._remember(tracks)
        self.tracks = [track for track in self.tracks if track not in tracks]

    def _remember(self, tracks: Sequence[Track]) -> None:
        """A name can be corrected for a while after it has gone."""
        self.ended.extend(self.sighting(track) for track in tracks if track.result.name)
