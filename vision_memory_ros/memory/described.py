"""Matches a look given in words against the words of every stored view."""

from collections.abc import Sequence

import numpy as np

from vision_memory_ros.memory.concepts import Example
from vision_memory_ros.memory.ranking import Roster, decide
from vision_memory_ros.memory.scorer import CONTEXT, MATCH, Look, Profile
from vision_memory_ros.memory.text import fold
from vision_memory_ros.records import Answer, Appearance, Outcome
from vision_memory_ros.settings import Settings


class Descriptions:
    """An immutable snapshot of the views' words."""

    def __init__(self, examples: Sequence[Example], settings: Settings) -> None:
        self._profile, self._threshold = Profile.described(settings), settings.threshold
        self._barred = [each for each in examples if each.barred]
        self._roster = Roster([each for each in examples if not each.barred])
        self._looks = _looks(self._roster.examples) if self._roster.examples else None

    def match(self, words: Appearance, *, all_five: bool = False) -> Answer:
        """With `all_five`, as for a camera object, only a view that matches on every described part can answer."""
        if self._looks is None:
            return Answer(Outcome.MISS, "no concept to compare with")
        scores = self._profile.score(Look.described(words), self._looks)
        rows = self._roster.shortlist(scores)
        if all_five:
            rows = np.flatnonzero((scores.parts[:, :CONTEXT] >= MATCH).all(axis=1))
        contenders = [self._roster.contender(row, *(column[row] for column in scores)) for row in rows]
        contenders = [each for each in contenders if each.example.verified or not self.bars(each.name, words)]
        return decide(contenders, lambda best, _: best.total, self._profile, self._threshold)

    def bars(self, name: str, words: Appearance) -> bool:
        """Whether an admin has rejected this name for a look that nothing in these words tells apart."""
        if not (barred := [each for each in self._barred if fold(each.concept.title) == fold(name)]):
            return False
        parts = self._profile.score(Look.described(words), _looks(barred)).parts
        return any((row >= MATCH).any() and not self._profile.report(row)["conflicting"] for row in parts)


def _looks(examples: Sequence[Example]) -> Look:
    return Look.stacked([Look.described(each.words) for each in examples])
