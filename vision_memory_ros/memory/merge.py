"""Settles what separate stores did to different records: two with one name, or a view of something since erased.

The log has settled each record by itself. Every store makes the same repairs, as JOIN changes, so they agree.
"""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import replace

from vision_memory_ros.memory.concepts import extended, heir_of, joined
from vision_memory_ros.memory.log import FORGET, JOIN
from vision_memory_ros.memory.store import Store
from vision_memory_ros.records import Kind, Record, Status

_DEPENDENTS = (Kind.VIEW, Kind.EPISODE, Kind.CONFLICT, Kind.TOMBSTONE)


def settle(store: Store, ids: Iterable[str]) -> None:
    """For records that other stores have changed. Call it once all of their changes are in, not halfway."""
    with store.transaction():
        for id in dict.fromkeys(ids):
            if not (record := store.current(id)):
                for dependent in (each for kind in _DEPENDENTS for each in store.select(kind, None, id)):
                    _settle_dependent(store, dependent)
            elif record.kind in _DEPENDENTS:
                _settle_dependent(store, record)
            elif record.kind in (Kind.STATIC, Kind.PLACE):
                # By id, which no store can see differently: otherwise two could each remove the other's.
                twins = sorted(store.keyed(record.kind, record.key, [record.scope]), key=lambda twin: twin.id)
                store.remove(twins[1:], JOIN)
            elif record.kind is Kind.CONCEPT:
                _settle_concept(store, record)


def _settle_dependent(store: Store, record: Record) -> None:
    if store.is_forgotten(record.parent):
        # A fact's tombstone outlives the fact.
        if not (record.kind is Kind.TOMBSTONE and record.key):
            store.remove([record, *store.select(Kind.TOMBSTONE, None, record.id)], FORGET)
    elif record.kind is Kind.VIEW and not store.current(record.parent):
        if heir := heir_of(store, record.parent):
            store.put([replace(record, parent=heir.id)], JOIN)
        elif past := [change.value for change in store.history(record.parent) if change.value]:
            _settle_concept(store, store.put(past[-1:], JOIN)[0])


def _settle_concept(store: Store, concept: Record) -> None:
    if concept.status is Status.REJECTED:
        return
    # The change that lost may have added names, or taken in another concept.
    rivals = [
        each.value.extra for each in store.changes("c.record = ? AND c.head", [concept.id]).values() if each.value
    ]
    lists = {name: [item for extra in rivals for item in extra.get(name, ())] for name in ("aliases", "merged")}
    if any(set(items) - set(concept.extra.get(name, ())) for name, items in lists.items()):
        store.put([extended(concept, **lists)], JOIN)
    namesakes = store.titled(Kind.CONCEPT, concept.title, [concept.scope])
    keep, *others = sorted(
        (each for each in namesakes if each.status is not Status.REJECTED),
        key=lambda each: (not each.verified, each.id),
    )
    for other in others:
        keep = joined(store, keep, other, JOIN)
