"""The timed stages of `remember` and `recall`."""

import time
from typing import NamedTuple


class Stage(NamedTuple):
    stage: str
    detail: str
    ms: float


class Trace:
    def __init__(self) -> None:
        self.stages: list[Stage] = []
        self._last = time.perf_counter()

    def add(self, stage: str, detail: str) -> None:
        """Ends a stage, which began where the one before ended."""
        started, self._last = self._last, time.perf_counter()
        self.stages.append(Stage(stage, detail, round((self._last - started) * 1000, 3)))
