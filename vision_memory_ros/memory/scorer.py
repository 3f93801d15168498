"""The weighted scorer: one Numba kernel compares a look with every stored look on seven parts."""

from __future__ import annotations

import zlib
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import numpy as np

from vision_memory_ros.kernels import kernel
from vision_memory_ros.memory.text import fold
from vision_memory_ros.records import PARTS, Appearance
from vision_memory_ros.settings import Settings

MATCH = 0.7
CONFLICT = 0.3
SHAPE, COLOUR, SIZE, TEXTURE, ASPECT, CONTEXT, SEMANTIC = range(len(PARTS))
ABSENT = -1.0

_UNIT = 127
_SAME_WORD = 1e-12
_SPELLINGS = {"gray": "grey"}


class Look(NamedTuple):
    """One look, or a row for each of many.

    Part `p` is either the int8 unit vector `vectors[edges[p]:edges[p + 1]]` or the number `numbers[p]`, 0 if unknown.
    """

    vectors: np.ndarray
    numbers: np.ndarray
    edges: np.ndarray

    @classmethod
    def of(cls, parts: Sequence[np.ndarray | float]) -> Look:
        vectors = [part if isinstance(part, np.ndarray) else np.zeros(0) for part in parts]
        numbers = [0.0 if isinstance(part, np.ndarray) else part for part in parts]
        edges = np.cumsum([0, *map(len, vectors)], dtype=np.int64)
        return cls(np.round(np.concatenate(vectors) * _UNIT).astype(np.int8), np.array(numbers, np.float64), edges)

    @classmethod
    def described(cls, words: Appearance) -> Look:
        width = words.size_m[0] if words.size_m else 0.0
        return cls.of(
            [_code(words.shape), _code(words.colour), width, _code(words.texture), words.aspect or 0.0, 0.0, 0.0]
        )

    @classmethod
    def stacked(cls, looks: Sequence[Look]) -> Look:
        return cls(
            np.array([look.vectors for look in looks]), np.array([look.numbers for look in looks]), looks[0].edges
        )

    def vector(self, part: int) -> np.ndarray:
        return self.vectors[..., self.edges[part] : self.edges[part + 1]]

    def rows(self, which: np.ndarray) -> Look:
        return Look(self.vectors[which], self.numbers[which], self.edges)


class Scores(NamedTuple):
    """A row for each stored look. A part that either side lacks is ABSENT."""

    totals: np.ndarray
    parts: np.ndarray
    vetoed: np.ndarray


@dataclass(frozen=True)
class Profile:
    """How each part counts.

    A number scores by `tolerances`. A vector scores its cosine, with `evidence_shares` of the score given to evidence
    that the caller brings. A part that either side lacks scores `missing`; if that is ABSENT, it is left out.
    """

    weights: tuple[float, ...]
    tolerances: tuple[float, ...]
    evidence_shares: tuple[float, ...]
    missing: tuple[float, ...]
    veto: bool

    @classmethod
    def described(cls, settings: Settings) -> Profile:
        tolerances = (_SAME_WORD, _SAME_WORD, 0.25, _SAME_WORD, 0.15, 1, 1)
        return cls(settings.described_weights, tolerances, (0,) * 7, (0, 0, 0, 0, 0, 0.5, 0.5), settings.described_veto)

    @classmethod
    def seen(cls, settings: Settings) -> Profile:
        evidence_shares = (0 if settings.backbone == "none" else 0.8, 0, 0, 0.85, 0, 0, 0.85)
        return cls(settings.seen_weights, (1, 1, 0.7, 1, 1, 1, 1), evidence_shares, (ABSENT,) * 7, True)

    def score(self, look: Look, stored: Look, evidence: np.ndarray | None = None) -> Scores:
        """`evidence` has a row for each stored look and a column for each part, from 0 to 1."""
        rules = np.array([self.weights, self.tolerances, self.evidence_shares, self.missing], np.float64)
        evidence = np.zeros(stored.numbers.shape, np.float32) if evidence is None else evidence
        totals, parts, conflicts = _score(*look, stored.vectors, stored.numbers, evidence, rules)
        return Scores(totals, parts, conflicts & self.veto)

    def pooled(self, parts: np.ndarray) -> tuple[float, np.ndarray, bool]:
        """The total, parts and veto of several views of one thing, each part from the view that suits it best."""
        best = parts.max(axis=0)
        given = best != ABSENT
        total = float(best[given] @ np.array(self.weights)[given] / max(np.array(self.weights)[given].sum(), 1e-9))
        return total, best, self.veto and bool((best[given] < CONFLICT).any())

    def likeness(self, look: Look, others: Sequence[Look]) -> float:
        """The best total with no share set aside for evidence, so that a look is 1 to itself; 0 with no others."""
        plain = replace(self, evidence_shares=(0,) * len(PARTS))
        return float(plain.score(look, Look.stacked(others)).totals.max()) if others else 0.0

    def report(self, parts: np.ndarray) -> dict[str, Any]:
        """One row of part scores, as the fields of a Result."""
        given = {name: float(part) for name, part in zip(PARTS, parts, strict=True) if part != ABSENT}
        defaults = {
            name: None if part == ABSENT else float(part) for name, part in zip(PARTS, self.missing, strict=True)
        }
        return {
            "scores": defaults | {name: round(part, 3) for name, part in given.items()},
            "matching": tuple(name for name, part in given.items() if part >= MATCH),
            "conflicting": tuple(name for name, part in given.items() if part < CONFLICT),
        }


def _code(word: str) -> float:
    word = fold(word)
    return float(zlib.crc32(_SPELLINGS.get(word, word).encode()))


@kernel
def _score(
    vector: np.ndarray,
    number: np.ndarray,
    edges: np.ndarray,
    vectors: np.ndarray,
    numbers: np.ndarray,
    evidence: np.ndarray,
    rules: np.ndarray,
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    weights, tolerances, evidence_shares, missing = rules[0], rules[1], rules[2], rules[3]
    totals = np.empty(len(numbers))
    parts = np.empty(numbers.shape)
    conflicts = np.zeros(len(numbers), np.bool_)
    for row in range(len(numbers)):
        total = weight = 0.0
        for part in range(len(weights)):
            start, stop, ours, theirs = edges[part], edges[part + 1], number[part], numbers[row, part]
            score = ABSENT
            if stop > start:
                # Unsigned indices and a 32-bit sum let LLVM use the processor's integer dot product.
                product = np.int32(0)
                for column in range(np.uint64(start), np.uint64(stop)):
                    product = np.int32(product + np.int32(vector[column]) * np.int32(vectors[row, column]))
                share = evidence_shares[part]
                score = min(max((1 - share) * product / _UNIT**2 + share * evidence[row, part], 0.0), 1.0)
            elif ours > 0 and theirs > 0:
                score = max(1 - abs(ours - theirs) / max(ours, theirs) / tolerances[part], 0.0)
            parts[row, part] = score
            if score == ABSENT:
                score = missing[part]
            elif score < CONFLICT:
                conflicts[row] = True
            if score != ABSENT:
                total += weights[part] * score
                weight += weights[part]
        totals[row] = total / weight if weight else 0.0
    return totals, parts, conflicts
