"""Static facts, which an admin states, and dynamic facts, which anyone may claim and an admin verifies."""

from __future__ import annotations

import json
import math
import time
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

from vision_memory_ros.errors import BadInput
from vision_memory_ros.memory import matching, trust
from vision_memory_ros.memory.lens import Lens
from vision_memory_ros.memory.store import SHORT_ID, Store
from vision_memory_ros.memory.text import MAX_CONTENT, checked, claim_key, fold
from vision_memory_ros.records import Answer, Fact, Kind, Layer, Outcome, Record, Result, Source, Status

CONFIDENCE = {Kind.STATIC: 1.0, Kind.DYNAMIC: 0.85}


class Seeded(NamedTuple):
    added: int = 0
    updated: int = 0
    unchanged: int = 0
    removed: int = 0

    def __str__(self) -> str:
        return ", ".join(f"{count} {what}" for what, count in self._asdict().items())


def new_fact(kind: Kind, title: str, content: str, key: str = "", **envelope: Any) -> Record:
    """A fact that is fit to store. Raises BadInput otherwise."""
    key = checked(key, "key", required=kind is Kind.STATIC)
    fact = Record(kind, checked(title, "title"), checked(content, "content", MAX_CONTENT), key, **envelope)
    if not 0 <= fact.importance < math.inf:
        raise BadInput(f"the importance must be a number from 0 up, not {fact.importance}")
    if not 0 <= fact.confidence <= 1:
        raise BadInput(f"the confidence must be from 0 to 1, not {fact.confidence}")
    if fact.valid_from is not None and fact.valid_to is not None and fact.valid_to <= fact.valid_from:
        raise BadInput("the fact would stop being valid before it starts")
    return fact


@dataclass(frozen=True)
class Facts:
    """Reads through `lens`, and writes into its scope."""

    store: Store
    lens: Lens

    def answer(self, kind: Kind, query: str, *, exact: bool = False) -> Answer:
        how, found = matching.find(self.store, kind, query, self.lens, exact=exact)
        if found:
            best, more = found[0], " or more" if len(found) == matching.LIMIT else ""
            result = Result("", Layer(kind.value), best.id, best.title, best.content, CONFIDENCE[kind], True, how)
            return Answer(Outcome.FOUND, f"{len(found)}{more} record(s)", result)
        if kind is Kind.DYNAMIC:
            found = matching.find(self.store, kind, query, self.lens, exact=exact, verified=False).records
        ids = ", ".join(f"{record.id[:SHORT_ID]} ({record.status})" for record in found)
        return Answer(Outcome.MISS, f"not verified: {ids}" if found else "no record matches")

    def under(self, name: str) -> tuple[Fact, ...]:
        """The static and verified facts whose key or title is this name."""
        found = (matching.find(self.store, kind, name, self.lens, exact=True).records for kind in CONFIDENCE)
        return tuple(_fact(record) for records in found for record in records)

    def add_static(self, fact: Record) -> Record:
        """Replaces the scope's fact with that key, if there is one."""
        with self.store.transaction():
            old = self._own_static(fact.key)
            fact = replace(fact, scope=self.lens.scopes[0], id=old.id if old else fact.id)
            return self.store.put([fact], "edit" if old else "add")[0]

    def remove_static(self, key: str) -> Record:
        with self.store.transaction():
            if not (fact := self._own_static(checked(key, "key"))):
                raise BadInput(f"no static fact in this scope has the key {key!r}")
            self.store.remove([fact])
        return fact

    def seed_static(self, facts: Sequence[Record], *, mirror: bool = False) -> Seeded:
        """Adds or updates by key, all or nothing. `mirror` also removes the scope's other static facts."""
        scope = self.lens.scopes[0]
        with self.store.transaction():
            which = (
                "r.kind = 'static'"
                if mirror
                else "r.folded_key IN (SELECT value FROM json_each(:keys)) AND +r.kind = 'static'"
            )
            keys = json.dumps([fold(fact.key) for fact in facts])
            found = self.store.query(
                f"FROM revisions r WHERE {which} AND r.current AND r.scope = :scope", {"keys": keys, "scope": scope}
            )
            stored = {fold(old.key): old for old in found}
            added, updated = [], []
            for fact in facts:
                if not (old := stored.pop(fold(fact.key), None)):
                    added.append(replace(fact, scope=scope) if scope else fact)
                elif (new := replace(fact, id=old.id, scope=scope, recorded=old.recorded)) != old:
                    updated.append(new)
            removed = list(stored.values()) if mirror else []
            self.store.put([*added, *updated], "seed")
            self.store.remove(removed)
        return Seeded(len(added), len(updated), len(facts) - len(added) - len(updated), len(removed))

    def add_dynamic(self, fact: Record) -> Record:
        """Returns the stored fact, which is the old one if this claim was already there and gains nothing.

        Raises BadInput if anyone but an admin repeats a rejected claim.
        """
        scope = self.lens.scopes[0]
        with self.store.transaction():
            if fact.source is not Source.ADMIN and trust.claim_is_barred(
                self.store, self.lens, fact.title, fact.content
            ):
                raise BadInput("an admin has rejected that claim; `lift` allows it again")
            old = self.same_claim(fact, [scope])
            if (
                old
                and fact.source is not Source.ADMIN
                and (old.status is not Status.REJECTED or old.status is fact.status)
                and not has_ended(old)
            ):
                return old
            if old and fact.verified:
                self.store.remove(self.store.select(Kind.TOMBSTONE, None, old.id), "lift")
            return self.store.put(
                [replace(fact, scope=scope, id=old.id if old else fact.id)], "edit" if old else "add"
            )[0]

    def same_claim(self, fact: Record, scopes: Sequence[str]) -> Record | None:
        """The dynamic fact in these scopes that says the same: one that stands, if there is one."""
        return max(
            self.store.keyed(Kind.DYNAMIC, claim_key(fact.title, fact.content), scopes), key=stands, default=None
        )

    def _own_static(self, key: str) -> Record | None:
        return next(iter(self.store.keyed(Kind.STATIC, key, self.lens.scopes[:1])), None)


def has_ended(fact: Record) -> bool:
    return fact.valid_to is not None and fact.valid_to <= time.time()


def stands(fact: Record) -> bool:
    return fact.status is not Status.REJECTED and not has_ended(fact)


def _fact(record: Record) -> Fact:
    return Fact(record.id, Layer(record.kind.value), record.key, record.title, record.content)
