"""What a running program does in the background, each job on a thread of its own."""

from __future__ import annotations

import logging
import threading
from collections.abc import Callable

from vision_memory_ros.api import VisionMemory
from vision_memory_ros.errors import VisionMemoryError
from vision_memory_ros.priority import give_way

_SYNC_SECONDS, _COMPACT_SECONDS = 0.5, 3600.0
_AFTER_FAILURE_SECONDS = 3.0

_log = logging.getLogger(__name__)


class Chore:
    """Does `job` now and every `seconds` until it is stopped, and then `last`. A lasting failure is logged once."""

    def __init__(self, name: str, seconds: float, job: Callable[[], object], last: Callable[[], object] | None = None):
        self._name, self._problem, self._stop = name, "", threading.Event()
        self._thread = threading.Thread(target=self._run, args=(seconds, job, last), name=name, daemon=True)
        self._thread.start()

    def stop(self, wait: float = 0.0) -> None:
        self._stop.set()
        self._thread.join(wait)

    def _run(self, seconds: float, job: Callable[[], object], last: Callable[[], object] | None) -> None:
        give_way()
        self._try(job)
        while not self._stop.wait(max(seconds, _AFTER_FAILURE_SECONDS) if self._problem else seconds):
            self._try(job)
        if last:
            self._try(last)

    def _try(self, job: Callable[[], object]) -> None:
        before, self._problem = self._problem, ""
        try:
            job()
        except Exception as error:
            self._problem = str(error) or type(error).__name__
            if self._problem != before:
                is_known = isinstance(error, VisionMemoryError | OSError)
                _log.warning("%s failed, and will be tried again: %s", self._name, self._problem, exc_info=not is_known)
        if before and not self._problem:
            _log.info("%s works again", self._name)


def upkeep(memory: VisionMemory) -> list[Chore]:
    """Compaction, and the exchange with the hub if there is one."""

    def compact() -> None:
        if (compacted := memory.compact(unasked=True)).over_budget:
            _log.warning("%s", compacted)

    syncing = [Chore("Syncing", _SYNC_SECONDS, memory.sync)] if memory.fleet else []
    return [*syncing, Chore("Compacting", _COMPACT_SECONDS, compact)]
