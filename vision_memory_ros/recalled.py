"""What `recall` found, put in order by its trust."""

from __future__ import annotations

import time
from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple

from vision_memory_ros.memory import fading
from vision_memory_ros.memory.conflicts import Conflicts
from vision_memory_ros.memory.dossiers import Dossiers
from vision_memory_ros.memory.episodes import Episodes
from vision_memory_ros.memory.text import claim_key
from vision_memory_ros.records import Kind, Record, Tier
from vision_memory_ros.report import visit_text

_UNVERIFIED_WEIGHTS = {Tier.FACT: 0.95, Tier.WORKING: 0.95, Tier.CHALLENGED: 0.85, Tier.CANDIDATE: 0.85}


class Recalled(NamedTuple):
    """`time` is when a fact was recorded, or an episode's object last seen."""

    id: str
    kind: str
    key: str
    title: str
    content: str
    score: float
    verified: bool
    status: str
    tier: str
    source: str
    confidence: float
    time: float


def ordered(
    episodes: Episodes, found: Sequence[tuple[Record, float]], relevant: Callable[[list[Recalled]], set[str]]
) -> list[Recalled]:
    """From records with their relevance. `relevant` picks the results that bear on the question as well as any."""
    distinct: dict[str, Recalled] = {}
    # The more trusted of two that say the same comes last, and stays.
    for each in sorted(
        _results(episodes, found), key=lambda each: (each.verified, each.kind == Kind.STATIC, each.score)
    ):
        said = each.id if each.kind == Kind.EPISODE else claim_key(each.title, each.content)
        distinct[said] = each._replace(score=max(each.score, distinct.get(said, each).score))
    results = sorted(distinct.values(), key=lambda each: -each.score)
    static = [each for each in results if each.kind == Kind.STATIC]
    pinned = relevant(results) if static != results[: len(static)] else set()
    least = min((each.score for each in static if each.id in pinned), default=float("inf"))
    scale = max([1.0, *(each.score for each in results)])
    results.sort(key=lambda each: not (each.kind == Kind.STATIC and each.score >= least))
    return [each._replace(score=round(each.score / scale, 4)) for each in results]


def _results(episodes: Episodes, found: Sequence[tuple[Record, float]]) -> Iterator[Recalled]:
    store, conflicts, now = episodes.store, Conflicts(episodes.store, episodes.lens), time.time()
    visits = {each.id: each for each in Dossiers(episodes).visits([r for r, _ in found if r.kind is Kind.EPISODE])}

    def result(record: Record, relevance: float, challenged: bool) -> Recalled:
        tier, visit = fading.tier(fading.strength(store, record, now), challenged), visits.get(record.id)
        title, content = (visit.name, visit_text(visit)) if visit else (record.title, record.content or record.title)
        score = relevance * (1.0 if record.verified else _UNVERIFIED_WEIGHTS.get(tier, 0.0))
        trust = record.verified, record.status.value, tier.value, record.source.value, record.confidence
        when = visit.until if visit else record.recorded
        return Recalled(record.id, record.kind.value, record.key, title, content, score, *trust, when)

    for record, relevance in found:
        if record.kind is not Kind.EPISODE or record.id in visits:
            contested = conflicts.of(record) if record.kind is Kind.DYNAMIC else []
            yield result(record, relevance, bool(contested))
            # An unverified claim comes only after the verified fact that it challenges.
            upheld = (each.old for each in contested if each.old.verified and not record.verified)
            yield from (result(old, relevance, old.kind is Kind.DYNAMIC) for old in upheld)
