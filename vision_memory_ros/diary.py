"""From live tracks to events and episodes. The stays of the last hour are its short-term buffer."""

from __future__ import annotations

import math
import threading
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from vision_memory_ros.live import Scene
from vision_memory_ros.memory import episodes, places, reminders
from vision_memory_ros.memory.episodes import Episodes
from vision_memory_ros.memory.log import FORGET
from vision_memory_ros.memory.text import fold
from vision_memory_ros.records import Kind, Place, Record, Result, Source, Status, TrackState
from vision_memory_ros.vision import motion
from vision_memory_ros.vision.frame import Frame
from vision_memory_ros.vision.spots import Spot
from vision_memory_ros.vision.track import Sighting
from vision_memory_ros.vision.view import View

BUFFER_SECONDS = 3600.0

# Anything shorter is a flicker.
_LEAST_SECONDS, _LEAST_LOOKS = 1.5, 2
_LOST_SECONDS, _EMPTY_SECONDS, _OUT_OF_VIEW_SECONDS = 0.75, 2.0, 4.0
_HANDOFF_SECONDS = 60.0
_THUMBNAIL, _THUMBNAIL_QUALITY = 160, 75
_NEAR_M, _MOST_NEAR = 1.0, 5


class Event(NamedTuple):
    """`kind` is appeared, moved, gone, out_of_view or reminder. `time` is when it was seen, not when it was judged."""

    kind: str
    time: float
    id: str
    name: str
    verified: bool
    text: str = ""
    place: str = ""
    at: Place = Place("")
    track_id: int = 0


@dataclass(eq=False)
class _Stay:
    """One object in one place. It has an `episode` once it has lasted.

    `spots` has the first sighting, and the latest that could not be compared with it. `thumbnail` is yet to be stored.
    """

    result: Result
    track_id: int
    spots: list[Spot]
    since: float
    until: float
    view: View | None
    came_from: _Stay | None = None
    looks: int = 1
    episode: Record | None = None
    handed_off: float = -math.inf
    in_view: bool = False
    empty_since: float | None = None
    thumbnail: bytes = b""

    @property
    def identity(self) -> str:
        return _identity(self.result)

    @property
    def spot(self) -> Spot:
        return next((each for each in self.spots if each.place.fixed), self.spots[0])

    def is_at(self, spot: Spot) -> bool | None:
        return next((known for each in self.spots if (known := each.is_at(spot)) is not None), None)


class Diary:
    """Give `see` the cameras' scenes a few times a second. It reads and writes the disk, so not from the fast loop.

    An episode is written as soon as a stay has lasted. Only its end then moves, until the stay is over.
    """

    def __init__(self, episodes: Episodes, announce: Callable[[Event], None], *, recording: Callable[[], bool]) -> None:
        self._episodes, self._store, self._announce, self._recording = episodes, episodes.store, announce, recording
        self._tracked: dict[int, _Stay] = {}
        self._open: list[_Stay] = []
        # For each object, the stay whose place was last found empty.
        self._left: dict[str, _Stay] = {}
        self._glances: dict[Frame, np.ndarray] = {}
        self._lock = threading.Lock()

    def see(self, scenes: Sequence[Scene], now: float | None = None) -> None:
        """`now` is on the scenes' clock, by default `time.monotonic()`."""
        now = time.monotonic() if now is None else now
        with self._lock:
            known, self._glances = self._glances, {}
            for frame in filter(None, (scene.searched_frame for scene in scenes)):
                self._glances[frame] = known[frame] if frame in known else motion.glance(frame.image)
            named = [(scene, each) for scene in scenes for each in scene.sightings if each.seen.result.name]
            self._tracked = {
                id: self._tracked[id] for id in {each.seen.track_id for _, each in named} & set(self._tracked)
            }
            for scene, sighting in named:
                if sighting.seen.state is TrackState.CONFIRMED:
                    self._follow(sighting, scene.taken)
            for stay in self._open:
                if now - stay.until > _LOST_SECONDS:
                    self._look_for(stay, [each for each in scenes if each.searched_frame not in known])
            for stay in list(self._tracked.values()):
                if not stay.episode and stay.looks >= _LEAST_LOOKS and stay.until - stay.since >= _LEAST_SECONDS:
                    self._establish(stay)
            for stay in list(self._open):
                self._review(stay, now)
            self._hand_off(now)
            self._left = {name: stay for name, stay in self._left.items() if now - stay.until < BUFFER_SECONDS}

    def hand_off(self) -> None:
        """Brings the end of every open episode up to date."""
        with self._lock:
            self._hand_off(math.inf)

    def ends(self) -> dict[str, float]:
        """When the object of each open episode was last seen. It never waits."""
        return {stay.episode.id: _on_the_wall(stay.until) for stay in list(self._open) if stay.episode}

    def disown(self, track_id: int) -> None:
        """Erases the episode of a track that was wrongly named."""
        with self._lock:
            self._tracked.pop(track_id, None)
            wrong = [stay for stay in (*self._open, *self._left.values()) if stay.track_id == track_id]
            self._open = [stay for stay in self._open if stay not in wrong]
            self._left = {name: stay for name, stay in self._left.items() if stay not in wrong}
            stored = (self._store.current(stay.episode.id) for stay in wrong if stay.episode)
            self._store.remove(list(filter(None, stored)), FORGET)

    def remind(self) -> None:
        """Announces the reminders that have fallen due, each once."""
        for each in reminders.due(self._store, self._episodes.lens):
            self._announce(Event("reminder", each.extra["due"], each.id, each.title, each.verified, each.content))
            reminders.mark_announced(self._store, each)

    def _follow(self, sighting: Sighting, taken: float) -> None:
        seen, stay = sighting.seen, self._tracked.get(sighting.seen.track_id)
        if stay and (stay.identity, stay.result.verified) != (_identity(seen.result), seen.result.verified):
            stay = None
        if not stay or sighting.view is not stay.view:
            frame = sighting.view.frame
            spot = Spot.of(sighting, self._glances[frame] if frame in self._glances else motion.glance(frame.image))
            if not stay or (same := stay.is_at(spot)) is False:
                before = stay and (stay if stay.episode else stay.came_from)
                stay = self._tracked[seen.track_id] = _Stay(
                    seen.result, seen.track_id, [spot], taken, taken, None, before, 0
                )
            elif same is None or (spot.place.fixed and not stay.spot.place.fixed):
                stay.spots = [stay.spot, spot]
            stay.view, stay.looks = sighting.view, stay.looks + 1
        stay.until, stay.empty_since = max(taken, stay.until), None

    def _look_for(self, stay: _Stay, searched: Sequence[Scene]) -> None:
        frames = [
            (scene.searched, frame)
            for scene in searched
            if (frame := scene.searched_frame) and scene.searched > stay.until
        ]
        empty = [
            taken for taken, frame in frames if any(spot.is_empty(frame, self._glances[frame]) for spot in stay.spots)
        ]
        if empty and stay.empty_since is None:
            stay.empty_since = empty[0]
        elif not empty and any(frame.frame_id == stay.spots[-1].camera for _, frame in frames):
            stay.empty_since = None
        elif empty and stay.empty_since is not None and empty[-1] - stay.empty_since >= _EMPTY_SECONDS:
            self._left[stay.identity] = stay

    def _establish(self, stay: _Stay) -> None:
        name = stay.identity
        namesakes = [each for each in self._open if each.identity == name]
        if same := next(
            (each for each in namesakes if each.result.verified == stay.result.verified and each.is_at(stay.spots[-1])),
            None,
        ):
            same.until, same.view, same.track_id, same.empty_since = stay.until, stay.view, stay.track_id, None
            self._tracked[stay.track_id] = same
            return
        if not (subject := self._episodes.subject_of(stay.result)):
            del self._tracked[stay.track_id]
            return
        # Another copy may stand elsewhere, so only an object that was followed, or whose place is empty, has moved.
        lost = [each for each in namesakes if each is stay.came_from or stay.until - each.until > _LOST_SECONDS]
        emptied = [
            *(each for each in lost if each.empty_since is not None),
            *filter(None, [self._left.pop(name, None)]),
        ]
        left = stay.came_from or next((each for each in emptied if not each.is_at(stay.spot)), None)
        for each in lost:
            self._end(each, gone=each is left or each in emptied, event="" if each is left else "out_of_view")
        stay.episode, stay.in_view, stay.came_from = self._episode(stay, subject), True, None
        self._open.append(stay)
        stay.thumbnail = stay.view.crop(_THUMBNAIL, _THUMBNAIL_QUALITY) if stay.view else b""
        try:
            self._write(stay)
        finally:
            self._report("moved" if left else "appeared", stay, stay.since)

    def _review(self, stay: _Stay, now: float) -> None:
        if self._left.get(stay.identity) is stay:
            self._end(stay, gone=True, event="gone")
        elif now - stay.until > BUFFER_SECONDS:
            self._end(stay, gone=False, event="")
        elif stay.in_view and stay.empty_since is None and now - stay.until > _OUT_OF_VIEW_SECONDS:
            stay.in_view, stay.view = False, None
            self._write(stay)
            self._report("out_of_view", stay, stay.until)
        elif not stay.in_view and now - stay.until < _LOST_SECONDS:
            stay.in_view = True
            self._report("appeared", stay, stay.until)

    def _end(self, stay: _Stay, *, gone: bool, event: str) -> None:
        self._open.remove(stay)
        self._tracked = {id: each for id, each in self._tracked.items() if each is not stay}
        stay.view = None
        self._write(stay, gone=gone)
        if event == "gone" or (event and stay.in_view):
            self._report(event, stay, stay.until)

    def _episode(self, stay: _Stay, subject: Record) -> Record:
        others = [each for each in self._tracked.values() if each is not stay and each.result.verified]
        nearest = sorted(
            (each for each in others if _apart(stay.spot, each.spot) <= 1),
            key=lambda each: _apart(stay.spot, each.spot),
        )
        near = dict.fromkeys(found.id for each in nearest if (found := self._episodes.subject_of(each.result)))
        previous = "".join(each.id for each in self._episodes.of(subject, 1))
        extra = episodes.describing(
            stay.spot.place, [id for id in near if id != subject.id][:_MOST_NEAR], previous, stay.result.id
        )
        return Record(
            Kind.EPISODE,
            parent=subject.id,
            scope=self._episodes.lens.scopes[0],
            source=Source.CAMERA,
            status=Status.VERIFIED if stay.result.verified else Status.REQUIRES_REVIEW,
            confidence=stay.result.confidence,
            valid_from=_on_the_wall(stay.since),
            extra=extra,
        )

    def _hand_off(self, now: float) -> None:
        """The longer a stay has lasted, the less often, down to once a minute."""
        behind = [stay for stay in self._open if stay.handed_off < stay.until]
        if due := [
            each for each in behind if now - each.handed_off >= min(each.handed_off - each.since, _HANDOFF_SECONDS)
        ]:
            with self._store.transaction():
                for stay in due:
                    self._write(stay)

    def _write(self, stay: _Stay, *, gone: bool = False) -> None:
        """If it fails, the next handoff tries again."""
        if (episode := stay.episode) and self._recording():
            with self._store.transaction():
                # Its object may have been forgotten or rejected, or the episode itself.
                if self._episodes.standing(episode.parent) and (stay.thumbnail or self._store.current(episode.id)):
                    until = max(_on_the_wall(stay.until), episode.valid_from or 0)
                    episode = replace(episode, valid_to=until, extra=episode.extra | {"gone": gone})
                    self._store.put([episode], "see", {episode.id: stay.thumbnail})
        stay.handed_off, stay.thumbnail = stay.until, b""

    def _report(self, kind: str, stay: _Stay, when: float) -> None:
        if stay.episode and (subject := self._episodes.standing(stay.episode.parent)):
            at, regions = stay.spot.place, places.Places(self._store, self._episodes.lens).regions()
            where = places.name_of(at, regions), at, stay.track_id
            self._announce(Event(kind, _on_the_wall(when), subject.id, subject.title, stay.result.verified, "", *where))


def _identity(result: Result) -> str:
    """Two codes may have facts with one title."""
    return result.id if result.by_text else fold(result.name)


def _apart(first: Spot, second: Spot) -> float:
    """Up to 1 for what counts as near: within a metre, or else within half of one picture."""
    ours, theirs = first.place, second.place
    if ours.frame_id == theirs.frame_id and ours.position and theirs.position:
        return math.dist(ours.position, theirs.position) / _NEAR_M
    centres = (each.box[:2] + each.box[2:] / 2 for each in (first, second))
    return 2 * math.dist(*centres) if first.camera == second.camera else math.inf


def _on_the_wall(taken: float) -> float:
    return taken + time.time() - time.monotonic()
