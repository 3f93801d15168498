"""The text model, loaded on first use, and the vector that it has made of each record."""

from __future__ import annotations

import logging
import threading
import time
from collections.abc import Iterator

import numpy as np

from vision_memory_ros.errors import VisionMemoryError
from vision_memory_ros.memory import stems
from vision_memory_ros.memory.store import Store
from vision_memory_ros.priority import give_way
from vision_memory_ros.settings import Settings
from vision_memory_ros.text.embedder import WIDTH, Embedder

# Vectors are kept as 8 bits. No component of this model's comes near 127 / _SCALE.
_SCALE = 500
# A record this far from a question is no nearer than unrelated ones are.
_UNRELATED = 0.765
_BATCH, _ROWS_AT_ONCE = 64, 512
_PATIENCE_SECONDS, _RETRY_SECONDS = 20.0, 60.0

_log = logging.getLogger(__name__)


class Meanings:
    """Safe to share between threads. Vectors are made when a search needs them, never when a record is written."""

    def __init__(self, store: Store, settings: Settings) -> None:
        self._store, self._settings = store, settings
        self._embedder: Embedder | None = None
        self._failure = "", -_RETRY_SECONDS
        self._worker: threading.Thread | None = None
        self._seqs, self._vectors, self._count = np.zeros(0, np.int64), np.zeros((0, WIDTH), np.int8), 0
        self._loading, self._reading = threading.Lock(), threading.Lock()

    @property
    def embedder(self) -> Embedder:
        """Raises VisionMemoryError if the model cannot be had, and for a minute does not try again."""
        with self._loading:
            if not self._embedder and time.monotonic() - self._failure[1] >= _RETRY_SECONDS:
                try:
                    self._embedder = Embedder(self._settings)
                except (VisionMemoryError, OSError) as error:
                    self._failure = str(error), time.monotonic()
                    _log.warning("There is no text model: %s", error)
            if not self._embedder:
                raise VisionMemoryError(self._failure[0])
            return self._embedder

    def ranked(self, text: str) -> Iterator[tuple[int, float]]:
        """The revisions whose meaning is near the text's, with their cosines, nearest first."""
        query = self.embedder.query(text) / _SCALE
        self._keep_up()
        seqs, vectors = self._read()
        blocks = (vectors[at : at + _ROWS_AT_ONCE] for at in range(0, len(vectors), _ROWS_AT_ONCE))
        cosines = np.concatenate([np.zeros(0), *(block.astype(np.float32) @ query for block in blocks)])
        related = np.flatnonzero(cosines >= _UNRELATED)
        return ((int(seqs[at]), float(cosines[at])) for at in related[np.argsort(-cosines[related])])

    @property
    def is_behind(self) -> bool:
        """Whether some records are still to be embedded."""
        return bool(self._worker and self._worker.is_alive())

    def catch_up(self) -> None:
        """Embeds every record that has no vector. At 400 a second, a large seed file takes minutes."""
        while threading.main_thread().is_alive() and self._embed_some():
            pass

    def _keep_up(self) -> None:
        """Only the search that finds a backlog waits for it, and not for long; the rest is done meanwhile."""
        with self._reading:
            if self.is_behind or self._embed_some() < _BATCH:
                return
            worker = self._worker = threading.Thread(target=self._work, name="embed")
            worker.start()
        worker.join(_PATIENCE_SECONDS)

    def _work(self) -> None:
        give_way()
        try:
            self.catch_up()
        except VisionMemoryError as error:
            _log.error("Embedding stopped: %s", error)

    def _embed_some(self) -> int:
        records = self._store.numbered(
            """FROM revisions r WHERE r.seq IN (SELECT rowid FROM stems
            WHERE rowid > (SELECT coalesce(max(seq), 0) FROM vectors) ORDER BY rowid LIMIT :batch)""",
            {"batch": _BATCH},
        )
        if records:
            vectors = self.embedder.passages(map(stems.sentence, records.values()))
            rows = zip(map(bytes, np.round(vectors * _SCALE).clip(-127, 127).astype(np.int8)), records, strict=True)
            with self._store.transaction() as connection:
                # Unless the record has been erased meanwhile.
                connection.executemany("INSERT OR IGNORE INTO vectors SELECT seq, ? FROM revisions WHERE seq = ?", rows)
        return len(records)

    def _read(self) -> tuple[np.ndarray, np.ndarray]:
        with self._reading:
            start = self._count
            last = int(self._seqs[start - 1]) if start else 0
            if rows := self._store.read("SELECT seq, data FROM vectors WHERE seq > ? ORDER BY seq", [last]):
                self._count += len(rows)
                if self._count > len(self._seqs):
                    room = self._count * 5 // 4
                    self._seqs, self._vectors = np.resize(self._seqs, room), np.resize(self._vectors, (room, WIDTH))
                self._seqs[start : self._count] = [seq for seq, _ in rows]
                data = np.frombuffer(b"".join(data for _, data in rows), np.int8)
                self._vectors[start : self._count] = data.reshape(-1, WIDTH)
            return self._seqs[: self._count], self._vectors[: self._count]
