"""Seed files, and folders of the earlier terminal tool, as records. An error names the row and the cause."""

from __future__ import annotations

import re
from dataclasses import dataclass, field, replace
from enum import Enum
from pathlib import Path
from typing import Any, TypeVar

from vision_memory_ros.errors import BadInput
from vision_memory_ros.memory import trust
from vision_memory_ros.memory.concepts import Concepts, description
from vision_memory_ros.memory.facts import Facts, Seeded, new_fact
from vision_memory_ros.memory.secrets import refuse_secrets_in, secret_in
from vision_memory_ros.memory.tables import Row, column, located, read_rows
from vision_memory_ros.memory.text import checked, fold
from vision_memory_ros.notation import parse_time
from vision_memory_ros.records import Appearance, Kind, Record, Source, Status

_Choice = TypeVar("_Choice", bound=Enum)
_COLUMNS = ("memoryKey", "title", "content")


@dataclass(frozen=True)
class Seed:
    static: list[Record] | None = None
    dynamic: list[Record] = field(default_factory=list)
    concepts: list[tuple[str, Appearance]] = field(default_factory=list)

    @classmethod
    def read(cls, path: Path) -> Seed:
        if not path.is_dir():
            return cls(_static_facts(path))
        static, dynamic, conceptual = (path / f"{name}.json" for name in ("static", "dynamic", "conceptual"))
        if not (static.exists() or dynamic.exists() or conceptual.exists()):
            raise BadInput(f"{path} has no static.json, dynamic.json or conceptual.json")
        return cls(
            _static_facts(static) if static.exists() else None,
            [_dynamic_fact(*row) for row in read_rows(dynamic, ())] if dynamic.exists() else [],
            [_concept(*row) for row in read_rows(conceptual, ())] if conceptual.exists() else [],
        )

    def plant(self, facts: Facts, concepts: Concepts, *, mirror: bool = False) -> Seeded:
        """All or nothing. Planting again changes nothing, and never undoes a review made since."""
        store, scopes = facts.store, facts.lens.scopes
        with store.transaction():
            seeded = facts.seed_static(self.static or [], mirror=mirror and self.static is not None)
            added = 0
            for fact in self.dynamic:
                barred = trust.claim_is_barred(store, facts.lens, fact.title, fact.content)
                if not barred and not facts.same_claim(fact, scopes):
                    added += bool(facts.add_dynamic(fact))
            looks = {(fold(each.concept.title), each.words) for each in concepts.examples()} if self.concepts else set()
            for name, words in self.concepts:
                if (fold(name), words) not in looks:
                    looks.add((fold(name), words))
                    added += bool(concepts.learn(name, words, None, Source.ADMIN))
        unchanged = len(self.dynamic) + len(self.concepts) - added
        return seeded._replace(added=seeded.added + added, unchanged=seeded.unchanged + unchanged)


def _static_facts(path: Path) -> list[Record]:
    facts: dict[str, tuple[str, Record]] = {}
    for place, row in read_rows(path, _COLUMNS):
        with located(place):
            key, title, content = (_text(row, name, required=True) for name in _COLUMNS)
            kind = checked(_text(row, "memoryType"), "memoryType", required=False)
            fact = _fact(Kind.STATIC, row, title, content, key, extra={"memoryType": kind} if kind else {})
            first_place, first = facts.setdefault(fold(key), (place, fact))
            if first is not fact and replace(first, id=fact.id) != fact:
                raise BadInput(f"the key {key!r} is also in {first_place.rpartition(', ')[2]}, with other values")
    return [fact for _, fact in facts.values()]


def _dynamic_fact(place: str, row: Row) -> Record:
    with located(place):
        source = _choice(Source, _text(row, "source")) or Source.USER
        confidence = _number(row, "confidence", 1.0 if source is Source.ADMIN else trust.AI_CONFIDENCE)
        stated = _text(row, "verificationStatus")
        if not (status := _choice(Status, stated) if stated else trust.first_status(source, confidence)):
            raise BadInput(f"the verificationStatus {stated!r} is none of {', '.join(Status)}")
        created = checked(_text(row, "createdAt"), "createdAt", 50, required=False)
        envelope = {"source": source, "status": status, "confidence": confidence, "extra": {"createdAt": created}}
        title, content = (_text(row, name, required=True) for name in _COLUMNS[1:])
        return _fact(Kind.DYNAMIC, row, title, content, "", **envelope)


def _concept(place: str, row: Row) -> tuple[str, Appearance]:
    with located(place):
        features = _nested(row, "features")
        width, height = (_number(_nested(features, "dimensions"), side, 0.0) for side in ("width", "height"))
        shape, colour, texture = (_text(features, name) for name in ("shape", "primaryColour", "texture"))
        words = description(shape, colour, texture, width, height)
        words = replace(words, aspect=words.aspect or _number(features, "aspectRatio", 0.0) or None)
        name = checked(_text(row, "name", required=True), "name")
        if secret := secret_in(name) or secret_in(str(words)):
            raise BadInput(f"that looks like {secret}, and secrets are never stored")
        return name, words


def _fact(kind: Kind, row: Row, title: str, content: str, key: str, **envelope: Any) -> Record:
    valid_from, valid_to = (parse_time(_text(row, name)) for name in ("validFrom", "validTo"))
    importance = _number(row, "importance", 0.5)
    fact = new_fact(
        kind, title, content, key, importance=importance, valid_from=valid_from, valid_to=valid_to, **envelope
    )
    refuse_secrets_in(fact)
    return fact


def _text(row: Row, name: str, *, required: bool = False) -> str:
    value = row.get(column(name))
    if value is None and required:
        raise BadInput(f"it has no {name}")
    if not isinstance(value, str | None):
        raise BadInput(
            f"the {name} must be text, not {'true or false' if isinstance(value, bool) else 'a list or map'}"
        )
    return (value or "").strip()


def _number(row: Row, name: str, default: float) -> float:
    if not (text := _text(row, name)):
        return default
    # "1,234" could be either one and a bit, or over a thousand.
    if not re.fullmatch(r"(\d+[.,]?\d*|[.,]\d+)([eE][-+]?\d\d?)? ?%?", text) or re.fullmatch(r"[1-9]\d*,\d{3}", text):
        raise BadInput(f"the {name} must be a plain number from 0 up, not {text[:40]!r}")
    return float(text.replace(",", ".").rstrip(" %")) / (100 if text.endswith("%") else 1)


def _nested(row: Row, name: str) -> Row:
    if not isinstance(value := row.get(name) or {}, dict):
        raise BadInput(f"{name} must have named fields")
    return value


def _choice(choices: type[_Choice], text: str) -> _Choice | None:
    return next((choice for choice in choices if column(choice.value) == column(text)), None)
