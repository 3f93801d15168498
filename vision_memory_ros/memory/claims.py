"""What someone says, as a dynamic fact: how far it is believed, how fast it fades, and what it contradicts."""

from __future__ import annotations

import re
from dataclasses import dataclass, replace
from typing import Any

from vision_memory_ros.memory import conflicts, matching, triples, trust
from vision_memory_ros.memory.facts import Facts, new_fact
from vision_memory_ros.memory.text import fold
from vision_memory_ros.memory.triples import Triple
from vision_memory_ros.records import Kind, Record, Source

_FIRST_HAND, _MOST = 0.74, 0.89
_EACH_WITNESS, _CONFLICT = 0.06, -0.1
_KINDS = (
    ("hearsay", -0.14, re.compile(r"\b(?:i heard|said|says|told me|apparently|rumou?r|supposedly)\b")),
    ("a guess", -0.12, re.compile(r"\b(?:i (?:think|guess|believe)|maybe|perhaps|probably|might)\b")),
)
_DECAYS = (
    (
        "volatile",
        re.compile(r"\b(?:today|tonight|right now|at the moment|for now|this (?:morning|afternoon|evening))\b"),
    ),
    ("permanent", re.compile(r"\b(?:allergic|allergy|birthday|born|name is|is called|diabetic|is from)\b")),
    ("fast", re.compile(r"\b(?:tomorrow|yesterday|(?:this|next) week)\b|\| is at$")),
    ("slow", re.compile(r"\| (?:lives in|works a[st]|belongs to|likes)$")),
)
_MOST_RIVALS = 5
_TITLE = 60


@dataclass(frozen=True)
class Claim:
    """A statement on its way into `facts`. Its `parent` there is its topic, by which rivals find it."""

    facts: Facts
    text: str
    triple: Triple | None
    speaker: str = ""

    def known(self) -> tuple[Record | None, list[Record]]:
        """The fact that says the same, if one stands, and those that say otherwise."""
        store, lens, ours = self.facts.store, self.facts.lens, self.triple
        if not ours:
            return None, []
        shown, arguments = lens.condition()
        clauses = (
            f"FROM revisions r WHERE r.kind = 'dynamic' AND r.parent = :topic AND r.status != 'REJECTED' AND {shown}"
        )
        related = store.query(f"{clauses} ORDER BY r.seq DESC LIMIT 50", {**arguments, "topic": ours.topic})
        for kind in (Kind.STATIC, Kind.DYNAMIC):
            related += matching.find(store, kind, ours.subject, lens, exact=True).records
        related = sorted({each.id: each for each in related}.values(), key=lambda each: not each.verified)
        said = [(each, theirs) for each in related if (theirs := triple_of(each))]
        same = next((each for each, theirs in said if ours.repeats(theirs)), None)
        return same, [each for each, theirs in said if ours.contradicts(theirs)][:_MOST_RIVALS]

    def fact(self, decay: str, due: float | None) -> Record:
        """Not yet weighed."""
        folded = f"{fold(self.text)} | {self.triple.predicate if self.triple else ''}"
        extra: dict[str, Any] = {
            "decay": decay or next((name for name, sign in _DECAYS if sign.search(folded)), "normal"),
            "speakers": [self.speaker],
        }
        extra |= {"triple": list(self.triple)} if self.triple else {}
        extra |= {} if due is None else {"due": due}
        title, topic = (self.triple.subject, self.triple.topic) if self.triple else (self.text[:_TITLE], "")
        return new_fact(Kind.DYNAMIC, title, self.text, parent=topic, source=Source.USER, extra=extra)


def triple_of(fact: Record) -> Triple | None:
    return Triple(*fact.extra["triple"]) if "triple" in fact.extra else triples.about(fact.title, fact.content)


def weighed(fact: Record, contested: bool) -> tuple[Record, str]:
    """With its confidence and status, and the reason for them. No number of witnesses verifies a claim."""
    kind, doubt = next(
        ((kind, doubt) for kind, doubt, sign in _KINDS if sign.search(fold(fact.content))), ("first-hand", 0)
    )
    # Someone who gives no name may be any of those who did.
    witnesses = max(len({fold(name) for name in fact.extra["speakers"] if name}), 1)
    confidence = round(min(_FIRST_HAND + doubt + _EACH_WITNESS * (witnesses - 1) + _CONFLICT * contested, _MOST), 2)
    reason = f"{confidence}: {kind}, from {witnesses} speaker(s){', in conflict' * contested}"
    return replace(fact, confidence=confidence, status=trust.first_status(fact.source, confidence)), reason


def challenge(facts: Facts, new: Record, rivals: list[Record]) -> None:
    already = {each.old.id for each in conflicts.Conflicts(facts.store, facts.lens).of(new)}
    facts.store.put((conflicts.between(old, new) for old in rivals if old.id not in already), "add")
