"""The two-rate pipeline: a fast loop that moves tracks on every frame, and a search on a worker."""

from __future__ import annotations

import itertools
import logging
import math
import threading
import time
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import dataclass, replace
from functools import partial

from vision_memory_ros.pipeline import Findings, Pipeline, Version
from vision_memory_ros.priority import give_way
from vision_memory_ros.records import Layer, Result, SeenObject, Text, TrackState
from vision_memory_ros.settings import Settings
from vision_memory_ros.vision.frame import Frame
from vision_memory_ros.vision.labels import Labels
from vision_memory_ros.vision.track import Sighting, Track, Tracker
from vision_memory_ros.vision.view import View

_STORE_POLL_SECONDS = 0.25
_STABLE_HITS = 3
_CAMERA_TURN = 0.02
_AI_RETRY_SECONDS = 5.0

_log = logging.getLogger(__name__)

AskAi = Callable[[View], "Result | None"]


@dataclass(frozen=True)
class Scene:
    """The fast loop's state, for other threads. `searched` is when `searched_frame` was taken."""

    frame: Frame
    taken: float
    searched: float
    sightings: list[Sighting]
    searched_frame: Frame | None = None

    @property
    def objects(self) -> list[SeenObject]:
        return [sighting.seen for sighting in self.sightings]


class Live:
    """One camera. `step`, `label` and `settle` belong to one thread and never wait; the rest are for any thread.

    With `repeatable`, each search runs inside `step`, so results depend on the frames, their times and the memory.
    `ask_ai` is called once for each stable unknown track, and returns None if the budget is spent.
    """

    def __init__(
        self,
        pipeline: Pipeline,
        settings: Settings,
        ask_ai: AskAi | None = None,
        *,
        repeatable: bool = False,
        track_ids: Iterator[int] | None = None,
    ) -> None:
        self.scene: Scene | None = None
        self._pipeline, self._settings, self._ask_ai, self._repeatable = pipeline, settings, ask_ai, repeatable
        self._tracker = Tracker(settings.track_coast_seconds, track_ids)
        self._labels = Labels()
        self._ended: list[Sighting] = []
        self._searcher, self._asker = ThreadPoolExecutor(1, "search", give_way), ThreadPoolExecutor(1, "ask")
        self._search: Future[Findings] | None = None
        self._poll: Future[Version] | None = None
        self._question: tuple[Track, Future[Result | None]] | None = None
        self._asked: set[int] = set()
        self._searching: Frame | None = None
        self._searched_frame: Frame | None = None
        self._looked = self._started = self._searched = self._polled = self._refused = self._wanted = -math.inf
        # Searches since the scene or the concepts last changed: a few settle which objects are really there.
        self._repeats = 0
        self._version: Version | None = None
        self._changed = threading.Condition()
        self.closed = False

    def step(self, frame: Frame, taken: float | None = None) -> list[SeenObject]:
        """The objects in this frame. `taken` is in seconds on a steady clock, by default `time.monotonic()` now."""
        taken = time.monotonic() if taken is None else taken
        if self.scene and (frame.bounds != self.scene.frame.bounds or frame.stamp < self.scene.frame.stamp):
            # Another camera, or a bag that has looped: nothing carries over, not even a search under way.
            self._tracker.reset()
            self._search, self._labels = None, Labels()
        self._tracker.coast_seconds = self._settings.track_coast_seconds
        self._labels.see(frame.stamp, self._tracker.move(frame.image, taken))
        self._collect(taken)
        if self._search is None and self._is_due(taken):
            self._start(frame, taken)
        elif self._search is None and taken - self._looked >= 1 / self._settings.track_recheck_rate - 1e-6:
            self._recheck(frame, taken)
        self._consult_ai(taken)
        return self._show(frame, taken)

    def label(self, stamp: float, labels: Sequence[Text]) -> None:
        """Takes another detector's boxes for the frame with this stamp. The next search looks at them."""
        if self._labels.hear(stamp, labels):
            self._repeats = 0

    def settle(self) -> list[SeenObject] | None:
        """For when no frame has come for a while: the last frame's objects, if a search has since changed them."""
        if not self.scene:
            return None
        frame, taken = self.scene.frame, self.scene.taken
        collected = self._collect(taken)
        if self._search is None and self._started < taken:
            self._start(frame, taken)
        return self._show(frame, taken) if collected else None

    def wait(self, after: float, deadline: float, *, searched: bool = False) -> Scene | None:
        """The scene once a frame taken after `after` has come, or has been searched; None at the deadline."""

        def arrived() -> Scene | None:
            scene = self.scene
            return scene if scene and (scene.searched if searched else scene.taken) > after else None

        with self._changed:
            if searched:
                self._wanted = max(self._wanted, after)
            self._changed.wait_for(lambda: self.closed or arrived(), deadline - time.monotonic())
        return arrived()

    def sighting(self, track_id: int) -> Sighting | None:
        """A current track, or a named one that has just ended."""
        known = [*(self.scene.sightings if self.scene else ()), *reversed(self._ended)]
        return next((each for each in known if each.seen.track_id == track_id), None)

    def close(self) -> None:
        with self._changed:
            self.closed = True
            self._changed.notify_all()
        self._searcher.shutdown(wait=False, cancel_futures=True)
        self._asker.shutdown(wait=False, cancel_futures=True)

    @property
    def _company(self) -> set[str]:
        return {track.result.name for track in self._tracker.tracks if track.result.verified}

    def _is_due(self, now: float) -> bool:
        if now - self._started < 1 / self._settings.search_max_rate - 1e-6:
            return False
        return (
            now - self._started >= 1 / self._settings.search_min_rate
            or self._wanted >= self._started
            or any(track.result.name and track.state is TrackState.COASTING for track in self._tracker.tracks)
            or self._repeats < _STABLE_HITS
            or self._tracker.scene_changed
            or self._memory_changed(now)
        )

    def _memory_changed(self, now: float) -> bool:
        """Asks the worker to look, since the fast loop may not touch the disk."""
        if self._repeatable:
            return self._pipeline.version() != self._version
        if self._poll and self._poll.done():
            poll, self._poll = self._poll, None
            return not poll.exception() and poll.result() != self._version
        if not self._poll and now - self._polled >= _STORE_POLL_SECONDS:
            self._poll, self._polled = self._searcher.submit(self._pipeline.version), now
        return False

    def _start(self, frame: Frame, now: float) -> None:
        self._repeats = 1 if self._tracker.scene_changed else self._repeats + 1
        self._tracker.mark()
        self._started, self._poll = now, None
        self._submit(
            partial(self._pipeline.search, frame, self._labels.current(frame.bounds), self._company), now, frame
        )

    def _recheck(self, frame: Frame, now: float) -> None:
        if tracks := self._tracker.unsettled:
            self._tracker.mark(tracks)
            objects = [self._tracker.sighting(track).seen for track in tracks]
            self._submit(partial(self._pipeline.recheck, frame, objects, self._company), now, None)

    def _submit(self, search: Callable[[], Findings], now: float, whole: Frame | None) -> None:
        self._search, self._looked, self._searching = self._searcher.submit(search), now, whole
        if self._repeatable:
            self._search.result()
            self._collect(now)

    def _collect(self, now: float) -> bool:
        if not (self._search and self._search.done()):
            return False
        search, self._search = self._search, None
        try:
            findings = search.result()
        except Exception as error:
            # Names must not outlive the searches that bear them out.
            _log.error("The search failed: %s", error)
            self._tracker.absorb([], [], now, fresh=False)
            return True
        fresh = self._version is not None and findings.version.concepts != self._version.concepts
        self._tracker.absorb(findings.objects, findings.doubtful, now, fresh=fresh)
        self._repeats = min(self._repeats, 1) if fresh else self._repeats
        if self._searching:
            self._searched, self._searched_frame, self._version = self._started, self._searching, findings.version
        return True

    def _consult_ai(self, now: float) -> None:
        if self._question and self._question[1].done():
            (track, answer), self._question = self._question, None
            if error := answer.exception():
                _log.error("Asking the AI failed: %s", error)
            elif (result := answer.result()) is None:
                self._asked.discard(track.id)
                self._refused = now
            elif not track.result.name:
                track.sighting = track.sighting._replace(seen=replace(track.sighting.seen, result=result))
                _log.info(
                    "Track %d: %s", track.id, result.name if result.layer is Layer.AI else result.steps[-1].detail
                )
        if not self._ask_ai or self._question or now - self._refused < _AI_RETRY_SECONDS:
            return
        self._asked &= {track.id for track in self._tracker.tracks}
        for track in self._tracker.tracks:
            stable = track.hits >= _STABLE_HITS and track.state is TrackState.CONFIRMED
            if stable and not track.result.name and track.id not in self._asked:
                self._asked.add(track.id)
                self._question = track, self._asker.submit(self._ask_ai, track.sighting.view)
                return

    def _show(self, frame: Frame, taken: float) -> list[SeenObject]:
        tracks = sorted(self._tracker.tracks, key=lambda track: (not track.result.name, track.missed_since is not None))
        shown = max(self._settings.search_max_objects, sum(bool(track.result.name) for track in tracks))
        sightings = [self._tracker.sighting(track) for track in tracks[:shown]]
        scene = Scene(frame, taken, self._searched, sightings, self._searched_frame)
        with self._changed:
            self.scene, self._ended = scene, list(self._tracker.ended)
            self._changed.notify_all()
        return scene.objects


def look_for(
    is_wanted: Callable[[Result], bool], cameras: Sequence[Live], seconds: float
) -> tuple[str, list[Sighting]]:
    """In frames taken from now on: found, not_visible or no_camera."""
    asked = time.monotonic()
    deadline, searched = asked + seconds, dict.fromkeys(cameras, asked)
    for live in itertools.cycle(cameras):
        turn = min(time.monotonic() + _CAMERA_TURN, deadline) if len(cameras) > 1 else deadline
        if scene := live.wait(searched[live], turn, searched=True):
            searched[live] = scene.searched
            seen = [each for each in scene.sightings if each.seen.state is not TrackState.COASTING]
            if found := [each for each in seen if is_wanted(each.seen.result)]:
                return "found", found
        if time.monotonic() >= deadline or live.closed:
            break
    return "not_visible" if any(live.scene and live.scene.taken > asked for live in cameras) else "no_camera", []
