"""An object's dossier: a summary of its episodes, made as it is read, so that it is never stale and never conflicts."""

from __future__ import annotations

import math
import time
from collections import Counter
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from vision_memory_ros.memory import places
from vision_memory_ros.memory.episodes import Episodes, place_of
from vision_memory_ros.memory.facts import Facts
from vision_memory_ros.records import Fact, Place, Record

# Habits are taken from this many of the latest episodes.
_RECENT = 50
_SAME_PLACE_M = 0.5
_MOST_NEIGHBOURS = 5
_HABIT_SECONDS = 30.0
_COMPANY_SHARE = 0.25


class Visit(NamedTuple):
    """An episode in words. `gone` says that its place was then seen empty."""

    id: str
    name: str
    place: str
    frame_id: str
    position_m: tuple[float, ...] | None
    since: float
    until: float
    near: tuple[str, ...]
    gone: bool
    verified: bool
    previous: str


class Dossier(NamedTuple):
    """`episodes` has the latest first. A name that nothing has gives an empty dossier."""

    id: str = ""
    name: str = ""
    episodes: tuple[Visit, ...] = ()
    usual_place: str = ""
    usual_position_m: tuple[float, ...] | None = None
    usual_neighbours: tuple[str, ...] = ()
    facts: tuple[Fact, ...] = ()
    notes: str = ""

    @property
    def outcome(self) -> str:
        return "found" if self.episodes else "never_seen" if self.id else "unknown_name"


@dataclass(frozen=True)
class Dossiers:
    episodes: Episodes

    def of(self, subject: Record, limit: int) -> Dossier:
        store, lens = self.episodes.store, self.episodes.lens
        found = self.episodes.of(subject, max(limit, _RECENT))
        recent = [episode for episode in found[:_RECENT] if episode.verified]
        usual = _usual(recent)
        visits = self.visits([*found[:limit], *usual])
        return Dossier(
            subject.id,
            subject.title,
            tuple(visits[: len(visits) - len(usual)]),
            *((visits[-1].place, visits[-1].position_m) if usual else ("", None)),
            tuple(each.title for id in _neighbours(recent) if (each := self.episodes.standing(id))),
            Facts(store, lens).under(subject.title),
            subject.extra.get("notes", ""),
        )

    def visits(self, episodes: Sequence[Record]) -> list[Visit]:
        """Leaves out an episode whose object, or the look that the AI named it by, has been rejected or removed."""
        regions = places.Places(self.episodes.store, self.episodes.lens).regions() if episodes else []
        ids = {id for episode in episodes for id in (episode.parent, *episode.extra["near"])}
        names = {id: record.title for id in ids if (record := self.episodes.standing(id))}
        return [
            Visit(
                episode.id,
                names[episode.parent],
                places.name_of(place, regions),
                place.frame_id,
                place.position,
                episode.valid_from or 0.0,
                episode.valid_to or 0.0,
                tuple(names[id] for id in episode.extra["near"] if id in names),
                episode.extra["gone"],
                episode.verified,
                episode.extra["previous"],
            )
            for episode, place in zip(episodes, map(place_of, episodes), strict=True)
            if episode.parent in names and (episode.verified or self.episodes.standing(episode.extra["named_by"]))
        ]


class Habits:
    """The scorer's context part. Safe to share between threads."""

    def __init__(self, episodes: Episodes) -> None:
        self._episodes = episodes
        self._known: dict[str, tuple[float, list[Record], set[str]]] = {}

    def familiarity(self, concept: Record, place: Place, company: Collection[str]) -> float | None:
        """From 0.5 to 1, so that an object that has moved does not conflict with itself; None if it has no past."""
        read, recent, neighbours = self._known.get(concept.id, (-math.inf, [], set()))
        if time.monotonic() - read > _HABIT_SECONDS:
            recent = [episode for episode in self._episodes.of(concept, _RECENT) if episode.verified]
            neighbours = {each.title for id in _neighbours(recent) if (each := self._episodes.standing(id))}
            self._known[concept.id] = time.monotonic(), recent, neighbours
        if not recent:
            return None
        here = sum(_length(each) for each in recent if _is_near(place_of(each), place)) / sum(map(_length, recent))
        met = len(neighbours & set(company)) / max(len(neighbours), 1)
        return 0.5 + ((1 - _COMPANY_SHARE) * here + _COMPANY_SHARE * met) / 2


def _usual(episodes: list[Record]) -> list[Record]:
    """The latest episode of the place where the object has spent the most time, if there is any."""
    groups: list[tuple[Place, list[Record]]] = []
    for episode, place in zip(episodes, map(place_of, episodes), strict=True):
        if group := next((group for centre, group in groups if _is_near(centre, place)), None):
            group.append(episode)
        else:
            groups.append((place, [episode]))
    return max((group for _, group in groups), key=lambda group: sum(map(_length, group)), default=[])[:1]


def _neighbours(episodes: list[Record]) -> list[str]:
    """Those that were near in a third of the episodes."""
    counts = Counter(id for episode in episodes for id in episode.extra["near"])
    return [id for id, count in counts.most_common(_MOST_NEIGHBOURS) if 3 * count >= len(episodes)]


def _is_near(first: Place, second: Place) -> bool:
    measured = first.fixed and second.fixed and first.position and second.position
    apart = math.dist(first.position or (), second.position or ()) if measured else 0.0
    return first.frame_id == second.frame_id and apart <= _SAME_PLACE_M


def _length(episode: Record) -> float:
    return max((episode.valid_to or 0) - (episode.valid_from or 0), 1.0)
