"""Episodes: each is one stretch for which one object was seen in one place, from `valid_from` to `valid_to`."""

from __future__ import annotations

import json
import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

from vision_memory_ros.memory import places
from vision_memory_ros.memory.concepts import Concepts, heir_of
from vision_memory_ros.memory.facts import Facts
from vision_memory_ros.memory.lens import Lens
from vision_memory_ros.memory.store import Store
from vision_memory_ros.memory.text import MAX_NAME, UNPRINTABLE
from vision_memory_ros.records import Place, Record, Result, Status

_SHOWN = """r.kind = 'episode' AND r.scope IN (SELECT value FROM json_each(:scopes))
    AND r.valid_to >= :since AND r.valid_from <= :until"""


class Span(NamedTuple):
    since: float = -math.inf
    until: float = math.inf


@dataclass(frozen=True)
class Episodes:
    """An episode holds only ids, of what was seen and what was near it, so renaming and erasing those reach it."""

    store: Store
    lens: Lens

    def subject_of(self, result: Result) -> Record | None:
        """What a camera object is: a concept, or the fact that its code or label names."""
        return self.store.current(result.id) if result.by_text else Concepts(self.store, self.lens).named(result.name)

    def subject(self, name: str) -> Record | None:
        """Of the concept and the facts that have this name, the one that was seen last."""
        facts = (self.store.current(fact.id) for fact in Facts(self.store, self.lens).under(name))
        named = list(filter(None, (Concepts(self.store, self.lens).named(name), *facts)))
        return max(named, key=lambda each: [episode.valid_to for episode in self.of(each, 1)], default=None)

    def standing(self, id: str) -> Record | None:
        """What an episode's id for an object means today, after any merge; None if that was rejected or removed."""
        record = self.store.current(id) or heir_of(self.store, id)
        return record if record and record.status is not Status.REJECTED and record.scope in self.lens.scopes else None

    def of(self, subject: Record, limit: int, span: Span = Span(), region: Record | None = None) -> list[Record]:  # noqa: B008
        """The latest first."""
        found = [
            episode
            for id in (subject.id, *subject.extra.get("merged", ()))
            for episode in self._latest("episodes_by_subject", "r.parent = :id", {"id": id}, limit, span, region)
        ]
        return sorted(found, key=lambda episode: -(episode.valid_to or 0))[:limit]

    def latest(self, limit: int, span: Span, region: Record | None = None) -> list[Record]:
        """Of any object."""
        return self._latest("episodes_by_time", "1", {}, limit, span, region)

    def _latest(
        self, index: str, test: str, values: dict[str, object], limit: int, span: Span, region: Record | None
    ) -> list[Record]:
        inside, corners = places.condition(region) if region else ("1", {})
        clauses = f"FROM revisions r INDEXED BY {index} WHERE {test} AND {_SHOWN} AND {inside}"
        arguments = values | corners | span._asdict() | {"scopes": json.dumps(self.lens.scopes), "limit": limit}
        return self.store.query(f"{clauses} ORDER BY r.valid_to DESC LIMIT :limit", arguments)


def describing(place: Place, near: Sequence[str], previous: str, named_by: str) -> dict[str, object]:
    """An episode's `extra`. `named_by` is the id whose rejection makes it false."""
    frame_id = UNPRINTABLE.sub("", place.frame_id)[:MAX_NAME]
    where = {"frame": frame_id, "position": place.position and list(place.position), "fixed": place.fixed}
    return where | {"near": list(near), "previous": previous, "named_by": named_by, "gone": False}


def place_of(episode: Record) -> Place:
    position = episode.extra["position"]
    return Place(episode.extra["frame"], position and tuple(position), episode.extra["fixed"])
