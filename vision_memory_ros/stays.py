"""From live tracks to stays, each one object in one place, and to what befalls them. It touches no disk."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from vision_memory_ros.live import Scene
from vision_memory_ros.records import Result, TrackState
from vision_memory_ros.vision import motion
from vision_memory_ros.vision.frame import Frame
from vision_memory_ros.vision.spots import Spot
from vision_memory_ros.vision.track import Sighting
from vision_memory_ros.vision.view import View

BUFFER_SECONDS = 3600.0

# Anything shorter is a flicker.
_LEAST_SECONDS, _LEAST_LOOKS = 1.5, 2
_LOST_SECONDS, _EMPTY_SECONDS, _OUT_OF_VIEW_SECONDS = 0.75, 2.0, 4.0


@dataclass(eq=False)
class Stay:
    """It has a `subject`, the id of its object, once it has lasted. Times are on the scenes' clock.

    `spots` has the first sighting, and the latest that could not be compared with it.
    """

    result: Result
    track_id: int
    spots: list[Spot]
    since: float
    until: float
    came_from: Stay | None = None
    view: View | None = None
    looks: int = 0
    subject: str = ""
    in_view: bool = True
    empty_since: float | None = None
    gone: bool = False
    over: bool = False

    @property
    def spot(self) -> Spot:
        return next((each for each in self.spots if each.place.fixed), self.spots[0])

    def is_at(self, spot: Spot) -> bool | None:
        return next((known for each in self.spots if (known := each.is_at(spot)) is not None), None)


class News(NamedTuple):
    """`kind` is appeared, moved, gone or out_of_view; or empty for a stay that ends unremarked."""

    kind: str
    stay: Stay
    time: float


class Stays:
    """The short-term buffer. It belongs to one thread. `identify` gives a named object's id, or "" if it has none."""

    def __init__(self, identify: Callable[[Result], str]) -> None:
        self.open: list[Stay] = []
        self._identify = identify
        self._tracked: dict[int, Stay] = {}
        # For each object, the stay whose place was last found empty.
        self._left: dict[str, Stay] = {}
        self._glances: dict[Frame, np.ndarray] = {}

    def see(self, scenes: Sequence[Scene], now: float) -> list[News]:
        known, frames = self._glances, filter(None, (scene.searched_frame for scene in scenes))
        self._glances = {frame: self._glance(frame) for frame in frames}
        named = [(scene, each) for scene in scenes for each in scene.sightings if each.seen.result.name]
        ids = {each.seen.track_id for _, each in named}
        self._tracked = {id: stay for id, stay in self._tracked.items() if id in ids and not stay.over}
        self._left = {subject: stay for subject, stay in self._left.items() if now - stay.until < BUFFER_SECONDS}
        for scene, sighting in named:
            if sighting.seen.state is TrackState.CONFIRMED:
                self._follow(sighting, scene.taken)
        searched = [(each.searched, frame) for each in scenes if (frame := each.searched_frame) and frame not in known]
        for stay in self.open:
            if now - stay.until > _LOST_SECONDS:
                self._look_for(stay, [(taken, frame) for taken, frame in searched if taken > stay.until])
        news = [each for stay in list(self._tracked.values()) if _has_lasted(stay) for each in self._establish(stay)]
        return news + [each for stay in list(self.open) for each in self._review(stay, now)]

    def near(self, stay: Stay) -> list[Result]:
        """The verified objects beside it, nearest first."""
        others = [each for each in self._tracked.values() if each is not stay and each.result.verified]
        apart = sorted((stay.spot.apart(each.spot), index) for index, each in enumerate(others))
        return [others[index].result for distance, index in apart if distance <= 1]

    def disown(self, track_id: int) -> list[Stay]:
        """Drops the stays of a track that was wrongly named."""
        self._tracked.pop(track_id, None)
        wrong = [stay for stay in (*self.open, *self._left.values()) if stay.track_id == track_id]
        self.open = [stay for stay in self.open if stay not in wrong]
        self._left = {subject: stay for subject, stay in self._left.items() if stay not in wrong}
        return wrong

    def _follow(self, sighting: Sighting, taken: float) -> None:
        seen, stay = sighting.seen, self._tracked.get(sighting.seen.track_id)
        if stay and (stay.result.name, stay.result.verified) != (seen.result.name, seen.result.verified):
            stay = None
        if not stay or sighting.view is not stay.view:
            spot = Spot.of(sighting, self._glance(sighting.view.frame))
            if not stay or (same := stay.is_at(spot)) is False:
                before = stay and (stay if stay.subject else stay.came_from)
                stay = self._tracked[seen.track_id] = Stay(seen.result, seen.track_id, [spot], taken, taken, before)
            elif same is None or (spot.place.fixed and not stay.spot.place.fixed):
                stay.spots = [stay.spot, spot]
            stay.view, stay.looks = sighting.view, stay.looks + 1
        stay.until, stay.empty_since = max(taken, stay.until), None

    def _look_for(self, stay: Stay, frames: Sequence[tuple[float, Frame]]) -> None:
        if empty := [at for at, frame in frames if any(s.is_empty(frame, self._glance(frame)) for s in stay.spots)]:
            stay.empty_since = empty[0] if stay.empty_since is None else stay.empty_since
            stay.gone = empty[-1] - stay.empty_since >= _EMPTY_SECONDS
        elif any(frame.frame_id == stay.spots[-1].camera for _, frame in frames):
            stay.empty_since = None

    def _establish(self, stay: Stay) -> Iterator[News]:
        if not (subject := self._identify(stay.result)):
            del self._tracked[stay.track_id]
            return
        earlier = [each for each in self.open if each.subject == subject]
        for same in earlier:
            if same.result.verified == stay.result.verified and same.is_at(stay.spots[-1]):
                same.result, same.until, same.view, same.track_id = stay.result, stay.until, stay.view, stay.track_id
                same.empty_since, same.gone, self._tracked[stay.track_id] = None, False, same
                return
        # Another copy may stand elsewhere, so only an object that was followed, or whose place is empty, has moved.
        lost = [each for each in earlier if each is stay.came_from or stay.until - each.until > _LOST_SECONDS]
        emptied = [each for each in (*lost, self._left.pop(subject, None)) if each and each.empty_since is not None]
        left = stay.came_from or next((each for each in emptied if not each.is_at(stay.spot)), None)
        for each in lost:
            each.gone = each is left or each in emptied
            yield self._end(each, "out_of_view" if each.in_view and each is not left else "")
        stay.subject, stay.came_from = subject, None
        self.open.append(stay)
        yield News("moved" if left else "appeared", stay, stay.since)

    def _review(self, stay: Stay, now: float) -> Iterator[News]:
        unseen = now - stay.until
        if stay.gone:
            self._left[stay.subject] = stay
            yield self._end(stay, "gone")
        elif unseen > BUFFER_SECONDS:
            yield self._end(stay, "")
        elif stay.in_view and stay.empty_since is None and unseen > _OUT_OF_VIEW_SECONDS:
            stay.in_view, stay.view = False, None
            yield News("out_of_view", stay, stay.until)
        elif not stay.in_view and unseen < _LOST_SECONDS:
            stay.in_view = True
            yield News("appeared", stay, stay.until)

    def _end(self, stay: Stay, kind: str) -> News:
        self.open.remove(stay)
        stay.over, stay.view = True, None
        return News(kind, stay, stay.until)

    def _glance(self, frame: Frame) -> np.ndarray:
        return self._glances[frame] if frame in self._glances else motion.glance(frame.image)


def _has_lasted(stay: Stay) -> bool:
    return not stay.subject and stay.looks >= _LEAST_LOOKS and stay.until - stay.since >= _LEAST_SECONDS
