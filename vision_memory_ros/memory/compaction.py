"""Drops what has faded, and keeps the store within its disk budget. No other store is told."""

from __future__ import annotations

import time
from typing import NamedTuple

from vision_memory_ros.memory import fading, log
from vision_memory_ros.memory.store import Store
from vision_memory_ros.records import Kind

_FADED = 0.1
# Of the budget: room is left for the log, and for what comes before the next compaction.
_FILL = 0.9
# Rows to a transaction, so that other writers get their turn.
_BATCH = 200
_OLDEST = """SELECT r.id, r.valid_to FROM revisions r INDEXED BY episodes_by_time WHERE r.kind = 'episode'
    AND r.valid_to >= :after AND EXISTS (SELECT 1 FROM revisions later INDEXED BY episodes_by_subject
        WHERE later.kind = 'episode' AND later.parent = r.parent AND later.valid_to > r.valid_to)
    AND {} ORDER BY r.valid_to LIMIT :batch"""


class Compacted(NamedTuple):
    """`over_budget` says that what may not be dropped is itself more than the budget."""

    claims: int
    thumbnails: int
    episodes: int
    megabytes: float
    over_budget: bool

    def __str__(self) -> str:
        dropped = f"Dropped {self.claims} faded claim(s), {self.thumbnails} thumbnail(s) and {self.episodes} episode(s)"
        return f"{dropped}; the store takes {self.megabytes} MB" + ", which is over its budget" * self.over_budget


def compact(store: Store, budget_bytes: float) -> Compacted:
    """Thumbnails go before episodes, and the oldest first. Each object's last episode stays whole."""
    claims = _drop_faded(store)
    thumbnails, episodes = (_drop_oldest(store, _FILL * budget_bytes, whole) for whole in (False, True))
    store.shrink()
    return Compacted(claims, thumbnails, episodes, round(store.used_bytes / 1e6, 1), store.used_bytes > budget_bytes)


def _drop_faded(store: Store) -> int:
    clauses = """FROM revisions r WHERE r.kind = 'dynamic' AND r.current AND r.status != 'VERIFIED'
        AND r.recorded < :before AND instr(r.extra, '"decay"')"""
    now, dropped = time.time(), 0
    # Nothing fades in less than a day.
    for claim in store.query(clauses, {"before": now - 24 * 3600}):
        if fading.can_fade(claim) and fading.strength(store, claim, now) < _FADED:
            with store.transaction() as connection:
                # An admin may have verified it meanwhile, or once.
                history = [change.value for change in store.history(claim.id)]
                if all(value and fading.can_fade(value) for value in history):
                    for each in (claim, *store.select(Kind.CONFLICT, None, claim.id)):
                        log.drop(connection, each.id)
                    dropped += 1
    return dropped


def _drop_oldest(store: Store, limit: float, whole: bool) -> int:
    sql = _OLDEST.format("1" if whole else "EXISTS (SELECT 1 FROM pixels WHERE record = r.id)")
    after, dropped = float("-inf"), 0
    while store.used_bytes > limit and (rows := store.read(sql, {"after": after, "batch": _BATCH})):
        with store.transaction() as connection:
            for id, _ in rows:
                log.drop(connection, id) if whole else connection.execute("DELETE FROM pixels WHERE record = ?", [id])
        after, dropped = rows[-1][1], dropped + len(rows)
    return dropped
