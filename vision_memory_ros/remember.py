"""`remember`: from something said to a dynamic fact that awaits review, stage by stage."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import replace
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from vision_memory_ros.ai import AiClient, AiFailure
from vision_memory_ros.errors import BadInput, VisionMemoryError
from vision_memory_ros.memory import claims, fading, talk, triples, trust
from vision_memory_ros.memory.facts import Facts, stands
from vision_memory_ros.memory.secrets import secret_in
from vision_memory_ros.memory.store import SHORT_ID
from vision_memory_ros.memory.tables import located, read_rows
from vision_memory_ros.memory.text import MAX_QUERY, checked, fold, keywords
from vision_memory_ros.records import Record
from vision_memory_ros.settings import Settings
from vision_memory_ros.trace import Stage, Trace

if TYPE_CHECKING:
    from vision_memory_ros.meanings import Meanings
    from vision_memory_ros.text.salience import Gate

EXAMPLES = Path(__file__).with_name("text") / "salience.csv"

# With fewer of its words among the examples', a sentence is in another language, which the gate cannot judge.
_FAMILIAR = 0.4
_MOST_EXAMPLES, _MOST_SPEAKERS = 2000, 10


class Remembered(NamedTuple):
    """`reason` says why it was not stored. `conflicts` are the ids of the facts that it contradicts."""

    stored: bool
    id: str
    reason: str
    steps: tuple[Stage, ...]
    status: str = ""
    confidence: float = 0.0
    conflicts: tuple[str, ...] = ()

    def __str__(self) -> str:
        if not self.stored:
            return f"Not stored: {self.reason}"
        return f"Stored as {self.id[:SHORT_ID]} ({self.status})" + "; it is in conflict" * bool(self.conflicts)


class _Dropped(Exception):
    """Its arguments are the stage and the reason."""


class Listener:
    """Safe to share between threads."""

    def __init__(self, facts: Facts, meanings: Callable[[], Meanings], ai: AiClient, settings: Settings) -> None:
        self._facts, self._meanings, self._ai, self._settings = facts, meanings, ai, settings

    def remember(self, text: str, speaker: str, decay: str, due: float | None) -> Remembered:
        text, speaker = checked(text, "text", MAX_QUERY), checked(speaker, "speaker", 100, required=False)
        if decay not in ("", *fading.HALF_LIFE_DAYS):
            raise BadInput(f"the decay must be one of {', '.join(fading.HALF_LIFE_DAYS)}, not {decay[:40]!r}")
        self._facts.store.require_writable()
        trace = Trace()
        try:
            if secret := secret_in(text) or secret_in(speaker):
                raise _Dropped("secrets", f"that looks like {secret}, and secrets are never stored")
            trace.add("secrets", "none")
            # A reminder is often a command, and what the speaker asks to have kept is salient.
            statement = talk.without_request(text)
            if due is None and (kind := talk.small_talk(statement)):
                raise _Dropped("filter", f"it is {kind}")
            trace.add("filter", "a statement" if due is None else "a reminder")
            trace.add("salience", self._salience(text) if due is None and statement == text else "asked to keep it")
            triple, how = self._extract(statement, speaker) if due is None else (None, "kept as plain text")
            trace.add("extract", how)
            with self._facts.store.transaction():
                fact, rivals = self._store(claims.Claim(self._facts, statement, triple, speaker), decay, due, trace)
        except _Dropped as dropped:
            trace.add(*dropped.args)
            return Remembered(False, "", dropped.args[1], tuple(trace.stages))
        fading.refresh(self._facts.store, [fact], recalled=False)
        trace.add("store", f"{fact.kind} fact {fact.id[:SHORT_ID]}, {fact.status}")
        ids = tuple(each.id for each in rivals)
        return Remembered(True, fact.id, "", tuple(trace.stages), fact.status.value, fact.confidence, ids)

    def _salience(self, text: str) -> str:
        from vision_memory_ros.text.salience import CUT

        words, known = keywords(text), self._examples[2]
        if len(words) > 2 and sum(word in known for word in words) < _FAMILIAR * len(words):
            return "not judged: few of its words are in the examples"
        try:
            salience, nearest = self._gate.salience(text)
        except VisionMemoryError as error:
            return f"not judged: {error}"
        if salience < CUT:
            raise _Dropped("salience", f"it is small talk or a request, like {nearest!r} ({salience:.2f})")
        return f"{salience:.2f}"

    def _extract(self, text: str, speaker: str) -> tuple[triples.Triple | None, str]:
        if triple := triples.extract(text, speaker):
            return triple, f"by rules: {triple}"
        if not (self._settings.ai_extract and self._ai.config.enabled):
            return None, "kept as plain text"
        try:
            parts = self._ai.extract(text, self._settings.ai_timeout)
        except AiFailure as failure:
            return None, f"kept as plain text: {failure}"
        # The AI may only point at words that were said.
        if not parts or secret_in(*parts) or not all(fold(part) in fold(text) for part in parts):
            return None, "kept as plain text: the AI found no statement in it"
        triple = triples.Triple(triples.named(parts[0], speaker), fold(parts[1]), parts[2])
        return triple, f"by the AI: {triple}"

    def _store(self, claim: claims.Claim, decay: str, due: float | None, trace: Trace) -> tuple[Record, list[Record]]:
        facts, fact = self._facts, claim.fact(decay, due)
        if trust.claim_is_barred(facts.store, facts.lens, fact.title, fact.content):
            raise _Dropped("confidence", "an admin has rejected that claim; `lift` allows it again")
        same, rivals = claim.known()
        old, scope = same or facts.same_claim(fact, facts.lens.scopes[:1]), facts.lens.scopes[0]
        # The same words with another time are another reminder.
        if old and stands(old) and due in (None, old.extra.get("due")):
            if not fading.can_fade(old) or old.scope != scope:
                trace.add("confidence", f"it is known already, as {old.status}")
                trace.add("conflict", "not checked")
                return old, []
            speakers = list(dict.fromkeys([*old.extra["speakers"], claim.speaker]))[:_MOST_SPEAKERS]
            fact = replace(old, extra=old.extra | {"speakers": speakers, "decay": decay or old.extra["decay"]})
        fact, reason = claims.weighed(replace(fact, scope=scope), bool(rivals))
        trace.add("confidence", reason)
        trace.add("conflict", "; ".join(f"{each.id[:SHORT_ID]} says: {each.content[:80]}" for each in rivals) or "none")
        if fact != old:
            fact = facts.store.put([fact], "remember")[0]
        claims.challenge(facts, fact, rivals)
        return fact, rivals

    @cached_property
    def _gate(self) -> Gate:
        from vision_memory_ros.text.salience import Gate

        return Gate(self._meanings().embedder, *self._examples[:2])

    @cached_property
    def _examples(self) -> tuple[list[str], list[str], set[str]]:
        """The sentences to keep, those to drop, and all their words."""
        path, examples = (
            Path(self._settings.salience_file or EXAMPLES).expanduser(),
            dict[str, list[str]](keep=[], drop=[]),
        )
        for place, row in read_rows(path, ("label", "sentence")):
            with located(place):
                label, sentence = fold(str(row.get("label"))), row.get("sentence")
                if label not in examples or not isinstance(sentence, str):
                    raise BadInput("it needs a sentence, and a label that is keep or drop")
                examples[label].append(checked(sentence, "sentence", MAX_QUERY))
        keep, drop = examples.values()
        if not (keep and drop) or len(keep) + len(drop) > _MOST_EXAMPLES:
            raise BadInput(f"{path} needs sentences both to keep and to drop, and at most {_MOST_EXAMPLES:,} in all")
        return keep, drop, {word for sentence in (*keep, *drop) for word in keywords(sentence)}
