"""Conflicts between a new claim and an old fact, which wait for an admin. Each is a record that points at the two."""

from __future__ import annotations

import itertools
from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple

from vision_memory_ros.memory.facts import stands
from vision_memory_ros.memory.lens import Lens
from vision_memory_ros.memory.store import Store
from vision_memory_ros.records import Kind, Record, Status


class Conflict(NamedTuple):
    record: Record
    old: Record
    new: Record


def between(old: Record, new: Record) -> Record:
    return Record(Kind.CONFLICT, key=old.id, parent=new.id, scope=new.scope, status=Status.REQUIRES_REVIEW)


@dataclass(frozen=True)
class Conflicts:
    """A conflict is open for as long as both of its sides stand."""

    store: Store
    lens: Lens

    def all(self, limit: int | None = None) -> list[Conflict]:
        """The newest first."""
        return list(itertools.islice(self._open(self.store.select(Kind.CONFLICT, self.lens)[::-1]), limit))

    def of(self, fact: Record) -> list[Conflict]:
        as_old = self.store.keyed(Kind.CONFLICT, fact.id, self.lens.scopes)
        return list(self._open([*self.store.select(Kind.CONFLICT, self.lens, fact.id), *as_old]))

    def _open(self, records: list[Record]) -> Iterator[Conflict]:
        sides = ((record, self.store.current(record.key), self.store.current(record.parent)) for record in records)
        return (Conflict(record, old, new) for record, old, new in sides if old and new and stands(old) and stands(new))
