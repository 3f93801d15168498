"""Pairs each colour image with the depth and the camera info of its stamp."""

from __future__ import annotations

from collections import deque
from collections.abc import Iterator
from typing import Any, NamedTuple

from vision_memory_ros.errors import BadInput
from vision_memory_ros.vision.frame import Frame
from vision_memory_ros.vision.messages import frame_of, stamp_of, with_depth

# One frame at 30 Hz, so that depth at half the rate still serves every image.
_SAME_TIME = 0.035
_PATIENCE = 0.2
_DEPTH_STOPPED = 1.0
_KEPT = 15


class Paired(NamedTuple):
    """`arrived` is the time that the image was given with."""

    image: Any
    depth: Any
    info: Any
    arrived: float

    def frame(self) -> tuple[Frame, str]:
        """The frame, and why its depth was left out, if it was. Raises BadInput if the image is malformed."""
        frame = frame_of(self.image)
        try:
            return (frame if self.depth is None else with_depth(frame, self.depth, self.info)), ""
        except BadInput as error:
            return frame, str(error)


class Pairer:
    """Holds an image back only while its depth can still be expected. `now` is in seconds on any one clock."""

    def __init__(self) -> None:
        self._images: deque[tuple[Any, float]] = deque()
        self._depths: deque[Any] = deque(maxlen=_KEPT)
        self._infos: deque[Any] = deque(maxlen=_KEPT)
        self._depth_arrived = 0.0

    def add_image(self, image: Any, now: float) -> None:
        self._images.append((image, now))

    def add_depth(self, depth: Any, now: float) -> None:
        if self._depths and stamp_of(depth) < stamp_of(self._depths[-1]):
            # A bag has looped.
            self._depths.clear()
        self._depths.append(depth)
        self._depth_arrived = now

    def add_info(self, info: Any) -> None:
        self._infos.append(info)

    def has_depth(self, now: float) -> bool:
        return bool(self._depths) and now - self._depth_arrived < _DEPTH_STOPPED

    def ready(self, now: float) -> Iterator[Paired]:
        """Takes out the images that need wait no longer, in order."""
        while self._images:
            image, arrived = self._images[0]
            stamp = stamp_of(image)
            # Depth that is far behind is on another clock, or from before a loop, and will not catch up.
            behind = stamp - stamp_of(self._depths[-1]) if self.has_depth(now) else 0.0
            if _SAME_TIME / 2 < behind < _DEPTH_STOPPED and now - arrived < _PATIENCE:
                return
            self._images.popleft()
            depth = _nearest(self._depths, stamp) if self.has_depth(arrived) else None
            near = depth is not None and abs(stamp_of(depth) - stamp) <= _SAME_TIME
            yield Paired(image, depth if near else None, _nearest(self._infos, stamp), arrived)


def _nearest(messages: deque[Any], stamp: float) -> Any:
    return min(reversed(messages), key=lambda message: abs(stamp_of(message) - stamp), default=None)
