"""Records, their revisions and the change log. Every write goes through `Store.apply`."""

from __future__ import annotations

import dataclasses
import json
import sqlite3
import time
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from vision_memory_ros.errors import BadInput
from vision_memory_ros.memory import index
from vision_memory_ros.memory.database import Database
from vision_memory_ros.memory.lens import Lens
from vision_memory_ros.memory.secrets import refuse_secrets_in
from vision_memory_ros.memory.text import fold
from vision_memory_ros.records import Kind, Record, Source, Status, new_id

FORGET = "forget"
SHORT_ID = 8

_FIELDS = [field.name for field in dataclasses.fields(Record)]
_SELECT = f"SELECT {', '.join(f'r.{name}' for name in _FIELDS)}"
_INSERT = (
    f"INSERT INTO revisions (seq, slot, folded_key, folded_title, {', '.join(_FIELDS)}, current)"
    f" VALUES ({'?, ' * (4 + len(_FIELDS))} 1)"
)


@dataclass(frozen=True)
class Change:
    """One row of the audit log. `value` and `pixels` are kept apart from it, so that they can be erased.

    A change with no value removes the record. Its `parents` order it, never its clock.
    """

    id: str
    record: str
    kind: Kind
    action: str
    origin: str
    parents: tuple[str, ...]
    recorded: float
    value: Record | None = None
    pixels: bytes | None = None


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

    def apply(self, changes: Sequence[Change]) -> None:
        """Appends changes, parents first, in one transaction. One that is already in the log is passed over."""
        if not self.writable:
            raise BadInput("this memory is read-only: admin.enabled is false")
        with self.transaction() as connection:
            entries: dict[int, str] = {}
            for change in changes:
                row = (change.id, change.record, change.kind.value, change.action, change.origin)
                added = connection.execute(
                    "INSERT OR IGNORE INTO changes VALUES (NULL, ?, ?, ?, ?, ?, ?, ?)",
                    (*row, " ".join(change.parents), change.recorded),
                )
                if added.rowcount and added.lastrowid:
                    _revise(connection, added.lastrowid, change, entries)
            index.add(connection, entries)

    def select(self, kind: Kind, lens: Lens | None, parent: str | None = None) -> list[Record]:
        """The records of a kind that `lens` shows, oldest first; with no lens, the current ones of every scope."""
        shown, values = lens.condition() if lens else ("r.current", {})
        child = "" if parent is None else "AND r.parent = :parent"
        clauses = f"FROM revisions r WHERE r.kind = :kind {child} AND {shown} ORDER BY +r.seq"
        return self.query(clauses, {"kind": kind.value, "parent": parent, **values})

    def keyed(self, kind: Kind, key: str, scopes: Sequence[str]) -> list[Record]:
        """The current records with this key, whatever their status and valid time, nearest scope first."""
        return self._named(kind, "folded_key", key, scopes)

    def titled(self, kind: Kind, title: str, scopes: Sequence[str]) -> list[Record]:
        """As `keyed`, by title."""
        return self._named(kind, "folded_title", title, scopes)

    def query(self, clauses: str, arguments: dict[str, Any]) -> list[Record]:
        """The records for SQL that starts at FROM and calls the revisions `r`."""
        return [_record(row) for row in self.read(f"{_SELECT} {clauses}", arguments)]

    def get(self, prefix: str, scopes: Sequence[str]) -> Record:
        """The current record with this id or unique prefix. Raises BadInput if the scopes have none."""
        found = self.query("FROM revisions r WHERE r.id = :id AND r.current", {"id": self.full_id(prefix)})
        if not found or found[0].scope not in scopes:
            raise BadInput(f"no record has the id {prefix!r}")
        return found[0]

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
        rows = self.read(
            f"{_SELECT}, c.id, c.kind, c.action, c.origin, c.parents, c.recorded"
            " FROM changes c LEFT JOIN revisions r USING (seq) WHERE c.record = ? ORDER BY c.seq",
            [record],
        )
        return [
            Change(id, record, Kind(kind), action, origin, tuple(parents.split()), at, value[0] and _record(value))
            for *value, id, kind, action, origin, parents, at in rows
        ]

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
        heads = self.read("SELECT id FROM changes WHERE record = ? ORDER BY seq DESC LIMIT 1", [record.id])
        parents = tuple(head for (head,) in heads)
        return Change(new_id(), record.id, record.kind, action, self.origin, parents, now, value, pixels)


def _revise(connection: sqlite3.Connection, seq: int, change: Change, entries: dict[int, str]) -> None:
    """Makes the change's value the record's current one, and adds its text to `entries`."""
    if change.action == FORGET:
        for (slot,) in connection.execute(
            "DELETE FROM revisions WHERE id = ? RETURNING slot", [change.record]
        ).fetchall():
            entries.pop(slot, None)
            index.erase(connection, slot)
        connection.execute("DELETE FROM pixels WHERE record = ?", [change.record])
        connection.execute("DELETE FROM caches WHERE record = ?", [change.record])
    elif change.parents:
        connection.execute("UPDATE revisions SET current = 0 WHERE id = ? AND current", [change.record])
    if value := change.value:
        refuse_secrets_in(value)
        slot = index.slot(value, seq)
        names = fold(value.key) or None, fold(value.title) or None
        fields = {**vars(value), "extra": json.dumps(value.extra, ensure_ascii=False) if value.extra else "{}"}
        connection.execute(_INSERT, (seq, slot, *names, *fields.values()))
        if text := index.text(value):
            entries[slot] = text
    if change.pixels:
        connection.execute("INSERT INTO pixels VALUES (?, ?)", (change.record, change.pixels))


def _record(row: Sequence[Any]) -> Record:
    kind, title, content, key, id, parent, scope, source, status, *numbers, extra = row
    texts = title, content, key, id, parent, scope
    return Record(Kind(kind), *texts, Source(source), Status(status), *numbers, json.loads(extra))  # type: ignore[call-arg]
