"""The pictures that a page has been shown, so that a box drawn on one is taught from that very frame."""

from __future__ import annotations

import threading
from collections import deque
from typing import TYPE_CHECKING, NamedTuple

from vision_memory_ros.errors import BadInput
from vision_memory_ros.records import new_id

if TYPE_CHECKING:
    from vision_memory_ros.vision.frame import Frame
    from vision_memory_ros.vision.track import Sighting

_PASSING, _HELD = 12, 3


class Still(NamedTuple):
    id: str
    frame: Frame
    sightings: list[Sighting]

    def sighting(self, track_id: int) -> Sighting:
        if found := next((each for each in self.sightings if each.seen.track_id == track_id), None):
            return found
        raise BadInput(f"that picture has no object {track_id}")


class Stills:
    """Keeps the last few that passed, and the last few that someone held on to."""

    def __init__(self) -> None:
        self._passing, self._held = deque[Still](maxlen=_PASSING), deque[Still](maxlen=_HELD)
        self._lock = threading.Lock()

    def add(self, frame: Frame, sightings: list[Sighting], *, held: bool = False) -> Still:
        with self._lock:
            (self._held if held else self._passing).append(still := Still(new_id(), frame, sightings))
        return still

    def hold(self, id: str) -> Still:
        with self._lock:
            if not (still := next((each for each in (*self._held, *self._passing) if each.id == id), None)):
                raise BadInput("that picture is no longer kept; choose the object again")
            if all(each.id != id for each in self._held):
                self._held.append(still)
        return still
