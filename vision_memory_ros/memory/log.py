"""The change log, and the one rule by which changes become records, wherever they were made.

A record's value depends only on which of its changes a store has: not on their clocks, nor on the order they came in.
"""

from __future__ import annotations

import dataclasses
import json
import sqlite3
from collections.abc import Iterable
from dataclasses import dataclass

from vision_memory_ros.memory import index, stems
from vision_memory_ros.memory.secrets import refuse_secrets_in
from vision_memory_ros.memory.text import claim_key, fold
from vision_memory_ros.records import Kind, Record

FORGET, JOIN = "forget", "join"
FIELDS = [field.name for field in dataclasses.fields(Record)]

_INSERT = (
    f"INSERT INTO revisions (seq, slot, folded_key, folded_title, {', '.join(FIELDS)}, current)"
    f" VALUES ({'?, ' * (4 + len(FIELDS))} 1)"
)
# Among changes made without knowledge of each other: a rejection, then any value before a removal, then a verified one.
_WINNER = """SELECT c.seq FROM changes c LEFT JOIN revisions r USING (seq) WHERE c.record = :record AND c.head
    ORDER BY r.status = 'REJECTED' DESC, r.status = 'VERIFIED' DESC, c.depth DESC, c.id LIMIT 1"""


@dataclass(frozen=True)
class Change:
    """One row of the audit log. `value` and `pixels` are kept apart from it, so that they can be erased.

    A change with no value removes the record. Its `parents` order it, never its clock. `depth` counts the changes that
    led to it, but for the automatic JOINs, which thus never outweigh a person's.
    """

    id: str
    record: str
    kind: Kind
    action: str
    origin: str
    parents: tuple[str, ...]
    recorded: float
    depth: int
    value: Record | None = None
    pixels: bytes | None = None


def append(connection: sqlite3.Connection, changes: Iterable[Change], shared: bool) -> list[Change]:
    """Returns the changes that were new. Raises BadInput for a secret."""
    added, values = [], dict[int, Record]()
    for change in changes:
        heads = connection.execute(
            "SELECT action = ?, depth, id FROM changes WHERE record = ? AND head", [FORGET, change.record]
        ).fetchall()
        # Only its maker extends an episode, so the longest says all, and the log keeps no other.
        is_stale = (
            change.kind is Kind.EPISODE and heads and heads[0] > (change.action == FORGET, change.depth, change.id)
        )
        if is_stale or not (seq := _logged(connection, change, shared)):
            continue
        added.append(change)
        if change.kind is Kind.EPISODE and heads:
            connection.execute("DELETE FROM changes WHERE record = ? AND seq < ?", [change.record, seq])
            connection.execute("DELETE FROM revisions WHERE id = ?", [change.record])
        if change.action == FORGET:
            _index(connection, values)
            _erase(connection, change.record)
        elif not any(forgotten for forgotten, _, _ in heads):
            if change.value:
                values[seq] = _revise(connection, seq, change.value, change.pixels)
            if heads and change.kind is not Kind.EPISODE:
                _elect(connection, change)
    _index(connection, values)
    return added


def drop(connection: sqlite3.Connection, record: str) -> None:
    """Leaves no trace of a record here, and tells no other store."""
    _erase(connection, record)
    connection.execute("DELETE FROM changes WHERE record = ?", [record])


def _logged(connection: sqlite3.Connection, change: Change, shared: bool) -> int | None:
    """The change's number, or None if it was there already."""
    row = change.id, change.record, change.kind.value, change.action, change.origin, " ".join(change.parents)
    added = connection.execute(
        "INSERT OR IGNORE INTO changes VALUES (NULL, ?, ?, ?, ?, ?, ?, ?, ?, 1, ?)",
        (*row, change.recorded, change.depth, shared),
    )
    if added.rowcount:
        return added.lastrowid
    if shared:
        connection.execute("UPDATE changes SET shared = 1 WHERE id = ? AND NOT shared", [change.id])
    return None


def _revise(connection: sqlite3.Connection, seq: int, value: Record, pixels: bytes | None) -> Record:
    refuse_secrets_in(value)
    key = claim_key(value.title, value.content) if value.kind is Kind.DYNAMIC else fold(value.key)
    fields = {**vars(value), "extra": json.dumps(value.extra, ensure_ascii=False) if value.extra else "{}"}
    connection.execute(_INSERT, (seq, index.slot(value, seq), key or None, fold(value.title) or None, *fields.values()))
    if pixels:
        connection.execute("INSERT OR IGNORE INTO pixels VALUES (?, ?)", (value.id, pixels))
    return value


def _elect(connection: sqlite3.Connection, change: Change) -> None:
    connection.executemany(
        "UPDATE changes SET head = 0 WHERE id = ? AND +record = ?", [(id, change.record) for id in change.parents]
    )
    (winner,) = connection.execute(_WINNER, {"record": change.record}).fetchone()
    connection.execute(
        "UPDATE revisions SET current = 0 WHERE id = ? AND current AND seq != ?", [change.record, winner]
    )
    connection.execute("UPDATE revisions SET current = 1 WHERE seq = ? AND NOT current", [winner])


def _index(connection: sqlite3.Connection, values: dict[int, Record]) -> None:
    """Indexes the values that have gathered, which is far quicker than one by one, and empties the dictionary."""
    if values:
        index.add(
            connection, {index.slot(each, seq): text for seq, each in values.items() if (text := index.text(each))}
        )
        stems.add(connection, values)
        values.clear()


def _erase(connection: sqlite3.Connection, record: str) -> None:
    for seq, slot in connection.execute("DELETE FROM revisions WHERE id = ? RETURNING seq, slot", [record]).fetchall():
        index.erase(connection, slot)
        connection.execute("DELETE FROM stems WHERE rowid = ?", [seq])
        connection.execute("DELETE FROM vectors WHERE seq = ?", [seq])
    for table in ("pixels", "caches", "uses", "announced"):
        connection.execute(f"DELETE FROM {table} WHERE record = ?", [record])
