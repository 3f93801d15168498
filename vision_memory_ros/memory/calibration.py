"""Turns the weighted score of a camera object into a confidence for which 0.65 is the right cut.

`benchmarks/calibrate.py` fits the first five constants together with the `seen` weights.
"""

import math

from vision_memory_ros.memory.ranking import Contender

GAIN = 38.8
CENTRE = 0.707
# The best of many views scores higher than a single one does, for the wrong object too.
FEW_VIEWS = 2.67
RIVAL_SHARE = 0.457
RIVAL_FLOOR = -7.16

# Below this weighted score, keypoints are not worth computing.
HOPELESS = 0.45
# From this likeness up, two looks count as the same thing when a name has been rejected for one of them.
SAME_LOOK = 0.8

_CUT = math.log(0.65 / 0.35)


def log_odds(total: float, views: int) -> float:
    """0 at the cut."""
    return GAIN * (total - CENTRE) + FEW_VIEWS / views


def confidence(best: Contender, rival: Contender | None) -> float:
    """A close rival means either a kind of thing with many look-alikes, or no way to tell the two apart."""
    odds = log_odds(best.total, best.views)
    if rival:
        against = log_odds(rival.total, rival.views)
        odds = min(odds - RIVAL_SHARE * max(against - RIVAL_FLOOR, 0), 2 * (odds - against) - 1)
    return 1 / (1 + math.exp(-odds - _CUT))
