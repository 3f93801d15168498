"""Turns the weighted score of a camera object into a confidence for which 0.65 is the right cut."""

import math
from typing import NamedTuple

from vision_memory_ros.memory.ranking import Contender

# From this likeness up, two looks count as the same thing when a name has been rejected for one of them.
SAME_LOOK = 0.8
# From this one up they are the same view of it, which even look-alikes hardly reach.
SAME_VIEW = 0.93

_CUT = math.log(0.65 / 0.35)


class Calibration(NamedTuple):
    """`few_views` is there because the best of many views scores higher than one does, for the wrong object too."""

    gain: float
    centre: float
    few_views: float
    rival_share: float
    rival_floor: float

    def log_odds(self, total: float, views: int) -> float:
        """0 at the cut."""
        return self.gain * (total - self.centre) + self.few_views / views

    def confidence(self, best: Contender, rival: Contender | None) -> float:
        """A close rival means either a kind of thing with many look-alikes, or no way to tell the two apart."""
        odds = self.log_odds(best.total, best.views)
        if rival:
            against = self.log_odds(rival.total, rival.views)
            odds = min(odds - self.rival_share * max(against - self.rival_floor, 0), 2 * (odds - against) - 1)
        return 1 / (1 + math.exp(-odds - _CUT))


# For each backbone. `benchmarks/calibrate.py` fits them, together with the `seen` weights.
CALIBRATIONS = {
    "dinov2-small": Calibration(43.6, 0.739, 3.08, 0.615, -5.6),
    "none": Calibration(40.4, 0.738, 6.38, 0.292, -7.99),
}
