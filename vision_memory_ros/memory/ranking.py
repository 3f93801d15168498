"""From the scores of stored views to one answer, by the same rules for a look that was seen or described."""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from vision_memory_ros.memory.concepts import Example
from vision_memory_ros.memory.scorer import ABSENT, CONTEXT, Profile, Scores
from vision_memory_ros.memory.text import fold
from vision_memory_ros.records import Answer, Outcome, Result

_SHORTLIST = 3
_CLEARLY = 0.25


class Contender(NamedTuple):
    """A name's best view. `views` counts the views of that name and trust."""

    example: Example
    total: float
    parts: np.ndarray
    vetoed: bool
    views: int

    @property
    def name(self) -> str:
        return self.example.concept.title


class Roster:
    """Views in groups: one group for each name and trust, since an unverified view may not help a verified one."""

    def __init__(self, examples: Sequence[Example]) -> None:
        self.examples = examples
        keys = [(fold(each.concept.title), each.verified) for each in examples]
        self.numbers = numbers = {key: number for number, key in enumerate(dict.fromkeys(keys))}
        self.groups = np.array([numbers[key] for key in keys], np.intp)
        self.verified = np.array([verified for _, verified in numbers], bool)
        self._sizes = Counter(self.groups.tolist())

    def shortlist(self, scores: Scores) -> np.ndarray:
        """The rows of the best few verified groups and the best few others, best first."""
        merit = scores.totals - scores.vetoed
        best = np.full(len(self.verified), -np.inf)
        np.maximum.at(best, self.groups, merit)
        order = np.argsort(-best, kind="stable")
        chosen = [order[self.verified[order] == trust][:_SHORTLIST] for trust in (True, False)]
        # The nearest of all is there even if it is vetoed, so that a miss can say why.
        rows = np.flatnonzero(np.isin(self.groups, np.concatenate([*chosen, [self.groups[scores.totals.argmax()]]])))
        return rows[np.argsort(-merit[rows], kind="stable")]

    def contender(self, row: int, total: float, parts: np.ndarray, vetoed: bool) -> Contender:
        return Contender(self.examples[row], float(total), parts, bool(vetoed), self._sizes[self.groups[row]])


Confidence = Callable[[Contender, "Contender | None"], float]


def decide(contenders: Sequence[Contender], confidence: Confidence, profile: Profile, threshold: float) -> Answer:
    """Verified views are heard alone first, so that an unverified one can neither displace nor weaken them."""
    if not contenders:
        return Answer(Outcome.MISS, "no concept to compare with")
    ranked = sorted(contenders, key=lambda each: -confidence(each, None))
    allowed = [each for each in ranked if not each.vetoed]
    for pool in ([each for each in allowed if each.example.verified], allowed):
        if pool and (score := confidence(pool[0], rival := _rival(pool[0], pool))) >= threshold:
            return _found(pool[0], score, rival, confidence, profile, f"{pool[0].name} scores {score:.3f}")
        if usual := _usual([each for each in pool if confidence(each, None) >= threshold], profile):
            reason = f"{usual.name} ties by its looks, and is the one that is usually here"
            return _found(usual, threshold, _rival(usual, pool), confidence, profile, reason)
    nearest = ranked[0]
    score = confidence(nearest, _rival(nearest, allowed))
    result = Result(runner_up=nearest.name, runner_up_score=round(score, 3), **profile.report(nearest.parts))
    reason = f"but conflicts on {', '.join(result.conflicting)}" if nearest.vetoed else f"under {threshold:g}"
    return Answer(Outcome.MISS, f"{nearest.name} scores {score:.3f}, {reason}", result)


def _found(
    best: Contender, score: float, rival: Contender | None, confidence: Confidence, profile: Profile, why: str
) -> Answer:
    result = replace(best.example.result(round(score, 3)), **profile.report(best.parts))
    if rival:
        result = replace(result, runner_up=rival.name, runner_up_score=round(confidence(rival, best), 3))
    return Answer(Outcome.FOUND, why, result)


def _usual(tied: Sequence[Contender], profile: Profile) -> Contender | None:
    """Of names that would each answer alone, the one whose context is clearly the best. All must have a past.

    The weight of context is the most that its looks may trail by.
    """
    if len(tied) < 2 or any(each.parts[CONTEXT] == ABSENT for each in tied):
        return None
    first, second, *_ = sorted(tied, key=lambda each: -each.parts[CONTEXT])
    is_close = max(each.total for each in tied) - first.total < profile.weights[CONTEXT]
    return first if is_close and first.parts[CONTEXT] - second.parts[CONTEXT] >= _CLEARLY else None


def _rival(best: Contender, pool: Sequence[Contender]) -> Contender | None:
    return next((each for each in pool if fold(each.name) != fold(best.name)), None)
