"""Hands the stays of live objects off to the store as episodes, and announces events."""

from __future__ import annotations

import math
import threading
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

from vision_memory_ros.live import Scene
from vision_memory_ros.memory import places, reminders
from vision_memory_ros.memory.episodes import Episodes, describing
from vision_memory_ros.memory.log import FORGET
from vision_memory_ros.records import Kind, Place, Record, Result, Source, Status
from vision_memory_ros.stays import News, Stay, Stays

_HANDOFF_SECONDS = 60.0
_THUMBNAIL, _THUMBNAIL_QUALITY = 160, 75
_MOST_NEAR = 5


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


@dataclass
class _Entry:
    """A stay's episode, which the store has up to the time `written`. The `thumbnail` goes with the first write."""

    episode: Record
    thumbnail: bytes
    written: float = -math.inf


class Diary:
    """Give `see` the cameras' scenes a few times a second. It reads and writes the disk, so not from the fast loop.

    An episode is written as soon as a stay has lasted. Only its end then moves, until the stay is over.
    """

    def __init__(self, episodes: Episodes, announce: Callable[[Event], None], *, recording: Callable[[], bool]) -> None:
        self._episodes, self._store, self._announce, self._recording = episodes, episodes.store, announce, recording
        self._stays, self._entries = Stays(self._identify), dict[Stay, _Entry]()
        self._lock = threading.Lock()

    def see(self, scenes: Sequence[Scene], now: float | None = None) -> None:
        """`now` is on the scenes' clock, by default `time.monotonic()`. A write that fails is tried again next time."""
        now = time.monotonic() if now is None else now
        with self._lock:
            news = self._stays.see(scenes, now)
            for stay in self._stays.open:
                self._entries[stay] = self._entries.get(stay) or self._entry(stay)
            try:
                self._hand_off(now)
            finally:
                for each in news:
                    self._report(each)

    def hand_off(self) -> None:
        """Brings the end of every open episode up to date."""
        with self._lock:
            self._hand_off(math.inf)

    def ends(self) -> dict[str, float]:
        """When the object of each open episode was last seen. It never waits."""
        return {entry.episode.id: _on_the_wall(stay.until) for stay, entry in self._entries.copy().items()}

    def disown(self, track_id: int) -> None:
        """Erases the open episode of a track that was wrongly named."""
        with self._lock:
            entries = filter(None, (self._entries.pop(stay, None) for stay in self._stays.disown(track_id)))
            self._store.remove([each.episode for each in entries if self._store.current(each.episode.id)], FORGET)

    def remind(self) -> None:
        """Announces the reminders that have fallen due, each once."""
        for each in reminders.due(self._store, self._episodes.lens):
            self._announce(Event("reminder", each.extra["due"], each.id, each.title, each.verified, each.content))
            reminders.mark_announced(self._store, each)

    def _identify(self, result: Result) -> str:
        return subject.id if (subject := self._episodes.subject_of(result)) else ""

    def _entry(self, stay: Stay) -> _Entry:
        near = [id for id in dict.fromkeys(map(self._identify, self._stays.near(stay))) if id not in ("", stay.subject)]
        subject = self._episodes.standing(stay.subject)
        previous = "".join(each.id for each in self._episodes.of(subject, 1)) if subject else ""
        episode = Record(
            Kind.EPISODE,
            parent=stay.subject,
            scope=self._episodes.lens.scopes[0],
            source=Source.CAMERA,
            status=Status.VERIFIED if stay.result.verified else Status.REQUIRES_REVIEW,
            confidence=stay.result.confidence,
            valid_from=_on_the_wall(stay.since),
            extra=describing(stay.spot.place, near[:_MOST_NEAR], previous, stay.result.id),
        )
        return _Entry(episode, stay.view.crop(_THUMBNAIL, _THUMBNAIL_QUALITY) if stay.view else b"")

    def _hand_off(self, now: float) -> None:
        due = {stay: entry for stay, entry in self._entries.items() if _is_due(stay, entry.written, now)}
        if due and self._recording():
            with self._store.transaction():
                for stay, entry in due.items():
                    self._write(stay, entry)
        for stay, entry in due.items():
            entry.written, entry.thumbnail = stay.until, b""
            if stay.over:
                del self._entries[stay]

    def _write(self, stay: Stay, entry: _Entry) -> None:
        episode, is_first = entry.episode, entry.written == -math.inf
        # Its object may have been forgotten or rejected, or the episode itself.
        if self._episodes.standing(stay.subject) and (is_first or self._store.current(episode.id)):
            until = max(_on_the_wall(stay.until), episode.valid_from or 0)
            episode = replace(episode, valid_to=until, extra=episode.extra | {"gone": stay.gone})
            self._store.put([episode], "see", {episode.id: entry.thumbnail})

    def _report(self, news: News) -> None:
        kind, stay, when = news
        if kind and (subject := self._episodes.standing(stay.subject)):
            at, regions = stay.spot.place, places.Places(self._store, self._episodes.lens).regions()
            where = places.name_of(at, regions), at, stay.track_id
            self._announce(Event(kind, _on_the_wall(when), subject.id, subject.title, stay.result.verified, "", *where))


def _is_due(stay: Stay, written: float, now: float) -> bool:
    """The longer a stay in view has lasted, the less often, down to once a minute."""
    waited = not stay.in_view or now - written >= min(written - stay.since, _HANDOFF_SECONDS)
    return stay.over or (written < stay.until and waited)


def _on_the_wall(taken: float) -> float:
    return taken + time.time() - time.monotonic()
