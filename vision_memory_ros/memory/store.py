"""Records, their revisions and the change log. Every write goes through `Store.apply`."""

from __future__ import annotations

import copy
import hashlib
import json
import time
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any

from vision_memory_ros.errors import BadInput
from vision_memory_ros.memory import log
from vision_memory_ros.memory.database import Database
from vision_memory_ros.memory.lens import Lens
from vision_memory_ros.memory.log import FORGET, JOIN, Change
from vision_memory_ros.memory.text import fold
from vision_memory_ros.records import Kind, Record, Source, Status, new_id

SHORT_ID = 8

_SELECT = f"SELECT {', '.join(f'r.{name}' for name in log.FIELDS)}"


class Store(Database):
    """Safe to share between threads and processes. Writes raise BadInput for a secret, or unless `writable`."""

    def __init__(self, path: Path, *, writable: bool = True) -> None:
        super().__init__(path)
        self.writable = writable

    def put(self, records: Iterable[Record], action: str, pixels: Mapping[str, bytes] | None = None) -> list[Record]:
        """Stores each record as the newest revision of its id, and returns them as stored."""
        with self.transaction():
            now = time.time()
            values = [Record(**{**vars(record), "recorded": now}) for record in records]
            self.apply([self._change(value, action, now, value, (pixels or {}).get(value.id)) for value in values])
        return values

    def remove(self, records: Iterable[Record], action: str = "remove") -> None:
        """Ends the records. Their history stays, unless `action` is FORGET."""
        with self.transaction():
            self.apply([self._change(record, action, time.time()) for record in records])

    def apply(self, changes: Iterable[Change], *, shared: bool = False) -> list[Change]:
        """Appends changes, parents first, in one transaction, and returns those that were new.

        `shared` says that the hub has them already.
        """
        self.require_writable()
        with self.transaction() as connection:
            return log.append(connection, changes, shared)

    def require_writable(self) -> None:
        if not self.writable:
            raise BadInput("this memory is read-only: admin.enabled is false")

    def unlocked(self) -> Store:
        """For what a robot writes of its own accord, such as episodes, whoever else may write."""
        store = copy.copy(self)
        store.writable = True
        return store

    def select(self, kind: Kind, lens: Lens | None, parent: str | None = None) -> list[Record]:
        """The records of a kind that `lens` shows, oldest first; with no lens, the current ones of every scope."""
        shown, values = lens.condition() if lens else ("r.current", {})
        child = "" if parent is None else "AND r.parent = :parent"
        clauses = f"FROM revisions r WHERE r.kind = :kind {child} AND {shown} ORDER BY +r.seq"
        return self.query(clauses, {"kind": kind.value, "parent": parent, **values})

    def keyed(self, kind: Kind, key: str, scopes: Sequence[str]) -> list[Record]:
        """The current records with this key, whatever their status and valid time, nearest scope first.

        A dynamic fact's key is its `claim_key`.
        """
        return self._named(kind, "folded_key", key, scopes)

    def titled(self, kind: Kind, title: str, scopes: Sequence[str]) -> list[Record]:
        """As `keyed`, by title."""
        return self._named(kind, "folded_title", title, scopes)

    def query(self, clauses: str, arguments: dict[str, Any]) -> list[Record]:
        """The records for SQL that starts at FROM and calls the revisions `r`."""
        return [_record(row) for row in self.read(f"{_SELECT} {clauses}", arguments)]

    def numbered(self, clauses: str, arguments: dict[str, Any]) -> dict[int, Record]:
        """As `query`, by their revisions' numbers."""
        return {seq: _record(row) for *row, seq in self.read(f"{_SELECT}, r.seq {clauses}", arguments)}

    def current(self, id: str) -> Record | None:
        return next(iter(self.query("FROM revisions r WHERE r.id = :id AND r.current", {"id": id})), None)

    def get(self, prefix: str, scopes: Sequence[str]) -> Record:
        """The current record with this id or unique prefix. Raises BadInput if the scopes have none."""
        if not (found := self.current(self.full_id(prefix))) or found.scope not in scopes:
            raise BadInput(f"no record has the id {prefix!r}")
        return found

    def full_id(self, prefix: str) -> str:
        prefix = prefix.strip().lower()
        if len(prefix) < SHORT_ID or not (prefix.isascii() and prefix.isalnum()):
            raise BadInput(f"{prefix!r} is not an id: give at least its first {SHORT_ID} characters")
        ids = self.read("SELECT DISTINCT record FROM changes WHERE record >= ?1 AND record < ?1 || 'z'", [prefix])
        if len(ids) != 1:
            raise BadInput(f"{'more than one record' if ids else 'no record'} has the id {prefix!r}")
        return str(ids[0][0])

    def history(self, record: str) -> list[Change]:
        """The record's changes in order, each with its value unless that was erased."""
        return list(self.changes("c.record = ? ORDER BY c.seq", [record]).values())

    def changes(self, clauses: str, arguments: Sequence[Any] = ()) -> dict[int, Change]:
        """The changes `c` for SQL that starts after WHERE, by their numbers, without their pixels."""
        rows = self.read(
            f"{_SELECT}, c.seq, c.id, c.record, c.kind, c.action, c.origin, c.parents, c.recorded, c.depth"
            f" FROM changes c LEFT JOIN revisions r USING (seq) WHERE {clauses}",
            arguments,
        )
        return {
            seq: Change(
                id, record, Kind(kind), action, origin, tuple(parents.split()), at, depth, value[0] and _record(value)
            )
            for row in rows
            for value, (seq, id, record, kind, action, origin, parents, at, depth) in [(row[:-9], row[-9:])]
        }

    def is_forgotten(self, record: str) -> bool:
        return bool(self.read("SELECT 1 FROM changes WHERE record = ? AND head AND action = ?", [record, FORGET]))

    def version(self, *kinds: Kind) -> int:
        """A number that grows whenever any program changes a record of these kinds."""
        return max(self.read("SELECT max(seq) FROM changes WHERE kind = ?", [kind.value])[0][0] or 0 for kind in kinds)

    def pixels(self, record: str) -> bytes | None:
        return next((data for (data,) in self.read("SELECT data FROM pixels WHERE record = ?", [record])), None)

    def cached(self, record: str, model: str) -> bytes | None:
        rows = self.read("SELECT data FROM caches WHERE record = ? AND model = ?", [record, model])
        return next((data for (data,) in rows), None)

    def cache(self, record: str, model: str, data: bytes) -> None:
        """Keeps what `model` made of a record's pixels, unless they have been erased meanwhile."""
        with self.transaction() as connection:
            connection.execute(
                "INSERT OR REPLACE INTO caches SELECT record, ?, ? FROM pixels WHERE record = ?", (model, data, record)
            )

    def _named(self, kind: Kind, column: str, name: str, scopes: Sequence[str]) -> list[Record]:
        clauses = f"FROM revisions r WHERE r.{column} = :name AND +r.kind = :kind AND r.current"
        found = self.query(clauses, {"kind": kind.value, "name": fold(name)})
        return [record for scope in scopes for record in found if record.scope == scope]

    def _change(
        self, record: Record, action: str, now: float, value: Record | None = None, pixels: bytes | None = None
    ) -> Change:
        heads = self.read("SELECT id, depth FROM changes WHERE record = ? AND head ORDER BY id", [record.id])
        parents = () if record.kind is Kind.EPISODE else tuple(id for id, _ in heads)
        depth = max((depth for _, depth in heads), default=0) + (action != JOIN)
        if action == JOIN and not value:
            # Every robot finds the same duplicate, and so writes the very same change.
            id = hashlib.sha256(" ".join(parents).encode()).hexdigest()[:32]
            return Change(id, record.id, record.kind, action, "0" * 32, parents, record.recorded, depth)
        return Change(new_id(), record.id, record.kind, action, self.origin, parents, now, depth, value, pixels)


def _record(row: Sequence[Any]) -> Record:
    kind, title, content, key, id, parent, scope, source, status, *numbers, extra = row
    texts = title, content, key, id, parent, scope
    return Record(Kind(kind), *texts, Source(source), Status(status), *numbers, json.loads(extra))  # type: ignore[call-arg]
