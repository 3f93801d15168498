"""Carries another detector's boxes, which come late, from their own frame to the current one."""

from collections import deque
from collections.abc import Sequence

import numpy as np

from vision_memory_ros.records import Box, Text
from vision_memory_ros.vision import motion
from vision_memory_ros.vision.frame import MIN_BOX_SIDE

# About a second of a camera.
_FRAMES_KEPT = 30
_SAME_TIME = 0.05


class Labels:
    def __init__(self) -> None:
        self._glances: deque[tuple[float, np.ndarray]] = deque(maxlen=_FRAMES_KEPT)
        self._labels: Sequence[Text] = ()
        self._stamp, self._age = 0.0, 0

    def see(self, stamp: float, glance: np.ndarray) -> None:
        self._glances.append((stamp, glance))
        # Counted too, since a camera that sets no stamps would keep a dead detector's labels for ever.
        self._age += 1
        self._labels = self._labels if self._age <= _FRAMES_KEPT else ()

    def hear(self, stamp: float, labels: Sequence[Text]) -> bool:
        """Whether they say something new."""
        before, self._stamp, self._labels, self._age = self._labels, stamp, labels, 0
        return sorted(label.text for label in before) != sorted(label.text for label in labels)

    def current(self, bounds: Box) -> list[Text]:
        """None that were stamped for a frame that is no longer kept."""
        if not (self._labels and self._glances):
            return []
        stamp, then = min(reversed(self._glances), key=lambda each: abs(each[0] - self._stamp))
        if abs(stamp - self._stamp) > _SAME_TIME:
            return []
        boxes = np.array([motion.fractions(label.box.shared(bounds), bounds) for label in self._labels])
        moved = zip(self._labels, motion.follow(then, self._glances[-1][1], boxes), strict=True)
        labels = (label._replace(box=motion.pixels(box, bounds)) for label, box in moved)
        return [label for label in labels if min(label.box[2:]) >= MIN_BOX_SIDE]
