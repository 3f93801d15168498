"""Scores answers against labelled pictures, and draws what was confused with what."""

from __future__ import annotations

import statistics
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

from vision_memory_ros.records import Box, SeenObject

UNKNOWN = ""
_SAME_BOX, _NEAR_HARD_BOX = 0.5, 0.1


class Label(NamedTuple):
    """With no box, the picture shows this one object. A `hard` object counts neither way."""

    name: str
    box: Box | None = None
    hard: bool = False


class Query(NamedTuple):
    image: Path
    labels: Sequence[Label]


@dataclass
class Tally:
    """`confusions` counts pairs of right name and given name; UNKNOWN on the left is something that nobody taught."""

    boxed: bool
    confusions: Counter[tuple[str, str]] = field(default_factory=Counter)

    def add(self, labels: Sequence[Label], objects: Iterable[SeenObject]) -> None:
        named = sorted((seen for seen in objects if seen.result.name), key=lambda seen: -seen.result.confidence)
        if not self.boxed:
            self.confusions[labels[0].name if labels else UNKNOWN, named[0].result.name if named else UNKNOWN] += 1
            return
        left, wrong = list(labels), []
        for seen in named:
            if hit := next(
                (label for label in left if label.name == seen.result.name and _meets(label, seen.box)), None
            ):
                left.remove(hit)
                self.confusions[hit.name, hit.name] += not hit.hard
            else:
                wrong.append(seen)
        left = [label for label in left if not label.hard]
        for seen in wrong:
            mistaken = next((label for label in left if _meets(label, seen.box)), None)
            left = [label for label in left if label is not mistaken]
            self.confusions[mistaken.name if mistaken else UNKNOWN, seen.result.name] += 1
        self.confusions.update((label.name, UNKNOWN) for label in left)

    @property
    def wrong_names(self) -> int:
        return sum(count for (right, given), count in self.confusions.items() if given not in (right, UNKNOWN))

    def figures(self) -> dict[str, float]:
        """Recall; precision with boxes, or else rejection of the untaught; and `score`, their harmonic mean."""
        hits = sum(count for (right, given), count in self.confusions.items() if right == given != UNKNOWN)
        wanted = sum(count for (right, _), count in self.confusions.items() if right != UNKNOWN)
        figures = {"recall": hits / wanted} if wanted else {}
        if self.boxed:
            figures["precision"] = hits / max(hits + self.wrong_names, 1)
        elif untaught := sum(self.confusions.values()) - wanted:
            figures["rejection"] = self.confusions[UNKNOWN, UNKNOWN] / untaught
        return {"score": statistics.harmonic_mean(list(figures.values()) or [0]), **figures}


def _meets(label: Label, box: Box) -> bool:
    return label.box is not None and label.box.iou(box) >= (_NEAR_HARD_BOX if label.hard else _SAME_BOX)
