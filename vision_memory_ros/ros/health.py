"""How one camera's frames are coming in, and what is wrong with them."""

from __future__ import annotations

import logging
import statistics
from collections import deque

_WINDOW_SECONDS = 3.0
_KEPT = 90
_LEAST_STEPS = 5
_LONGEST_GAP = 1.0

_log = logging.getLogger(__name__)


class Health:
    """`dropped` is an estimate, from gaps between stamps. `problems` has a sentence for each part that has one."""

    def __init__(self) -> None:
        self.received = self.dropped = self.malformed = 0
        self.problems: dict[str, str] = {}
        self._arrivals: deque[float] = deque(maxlen=10 * _KEPT)
        self._steps: deque[float] = deque(maxlen=_KEPT)
        self._lags: deque[float] = deque(maxlen=_KEPT)
        self._stamp = 0.0

    def arrived(self, now: float, stamp: float) -> None:
        self.received += 1
        self._arrivals.append(now)
        step, self._stamp = stamp - self._stamp, stamp
        if 0 < step < _LONGEST_GAP:
            self._steps.append(step)
            self.dropped += max(round(step / self._period) - 1, 0) if len(self._steps) > _LEAST_STEPS else 0

    def answered(self, lag: float) -> None:
        self._lags.append(lag)

    def report(self, part: str, problem: str) -> None:
        """Logs a problem once, and its end."""
        before = self.problems.get(part, "")
        self.problems[part] = problem
        if problem and problem != before:
            _log.warning("%s", problem)
        elif before and not problem:
            _log.info("The %s is in order again", part)

    def rate(self, now: float) -> float:
        return sum(arrival > now - _WINDOW_SECONDS for arrival in self._arrivals) / _WINDOW_SECONDS

    @property
    def lag(self) -> float:
        """The median, in seconds from a frame's being taken to its results."""
        return statistics.median(self._lags or [0.0])

    @property
    def is_gappy(self) -> bool:
        """Whether half of the recent frames are missing."""
        return len(self._steps) > _LEAST_STEPS and statistics.fmean(self._steps) > 2 * self._period

    @property
    def _period(self) -> float:
        return sorted(self._steps)[len(self._steps) // 4]
