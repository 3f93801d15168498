"""Exchanges a store's changes with the hub."""

from __future__ import annotations

import json
import logging
import threading
from typing import NamedTuple

from vision_memory_ros import wire
from vision_memory_ros.errors import BadInput, VisionMemoryError
from vision_memory_ros.memory.log import FORGET, Change
from vision_memory_ros.memory.merge import settle
from vision_memory_ros.memory.store import Store
from vision_memory_ros.records import Kind

_SETTLED_AT_ONCE = 500

_log = logging.getLogger(__name__)


class Synced(NamedTuple):
    sent: int
    received: int
    refused: int

    def __str__(self) -> str:
        return f"sent {self.sent} change(s), received {self.received}" + f", refused {self.refused}" * bool(
            self.refused
        )


class Fleet:
    """A step that is cut short is simply done again, since a change is known by its id."""

    def __init__(self, store: Store, url: str) -> None:
        try:
            from vision_memory_ros.hub import Hub
        except ImportError:
            raise VisionMemoryError("the hub needs psycopg: pip install 'psycopg[binary]'") from None
        self.problem = ""
        self._store, self._hub, self._lock = store, Hub(url), threading.Lock()

    @property
    def backlog(self) -> int:
        """The changes that the hub has yet to get."""
        return int(self._store.read("SELECT count(*) FROM changes WHERE NOT shared")[0][0])

    def sync(self) -> Synced:
        """Raises VisionMemoryError if the hub cannot be used; what was exchanged until then stays."""
        with self._lock:
            try:
                self._check_hub()
                received, refused = self._pull()
                self._settle()
                sent = self._push()
                self._scrub()
            except VisionMemoryError as error:
                self.problem = str(error)
                raise
            self.problem = ""
            return Synced(sent, received, refused)

    def greet(self) -> None:
        """Raises VisionMemoryError unless the hub can be used."""
        with self._lock:
            self._hub.has([])

    def close(self) -> None:
        """Does not wait for an exchange that is under way."""
        if self._lock.acquire(blocking=False):
            self._hub.close()
            self._lock.release()

    def _check_hub(self) -> None:
        if not self._hub.has([token for name in ("pushed", "pulled_push") if (token := self._noted(name))]):
            _log.warning("The hub is new, or has lost changes; exchanging everything again")
            with self._store.transaction() as connection:
                connection.execute("UPDATE changes SET shared = 0")
                self._note(pushed="", pulled_push="", pulled="")

    def _pull(self) -> tuple[int, int]:
        received = refused = 0
        while rows := self._hub.pull(int(self._noted("pulled") or 0)):
            changes = []
            for seq, _, header, value, pixels in rows:
                try:
                    changes.append(wire.decoded(json.loads(header), value and json.loads(value), pixels))
                except (ValueError, RecursionError) as error:
                    # One bad row must not cut a robot off for good.
                    _log.error(
                        "Refused row %d of the hub: %s", seq, error if isinstance(error, BadInput) else "no JSON"
                    )
                    refused += 1
            with self._store.transaction():
                received += len(self._store.apply(changes, shared=True))
                self._note(pulled=rows[-1][0], pulled_push=rows[-1][1])
        return received, refused

    def _settle(self) -> None:
        sql = f"SELECT seq, record, action FROM changes WHERE seq > ? ORDER BY seq LIMIT {_SETTLED_AT_ONCE}"
        while rows := self._store.read(sql, [int(self._noted("settled") or 0)]):
            with self._store.transaction():
                settle(self._store, (record for _, record, _ in rows))
                self._note(settled=rows[-1][0])
                if any(action == FORGET for *_, action in rows):
                    self._note(unscrubbed=1)

    def _scrub(self) -> None:
        if self._noted("unscrubbed"):
            self._store.scrub()
            self._note(unscrubbed="")

    def _push(self) -> int:
        from vision_memory_ros.hub import Row

        def row(change: Change) -> Row:
            header, value = wire.encoded(change)
            subject = change.value.parent if change.kind is Kind.EPISODE and change.value else None
            texts = json.dumps(header), value and json.dumps(value)
            return Row(change.id, change.record, subject, change.depth, change.action == FORGET, *texts, change.pixels)  # type: ignore[arg-type]

        sent = 0
        for batch in wire.batches(self._store, "NOT c.shared"):
            token = self._hub.push([row(change) for change in batch.values()])
            with self._store.transaction() as connection:
                connection.executemany("UPDATE changes SET shared = 1 WHERE seq = ?", zip(batch))
                self._note(pushed=token)
            sent += len(batch)
        return sent

    def _noted(self, name: str) -> str:
        return "".join(value for (value,) in self._store.read("SELECT value FROM meta WHERE name = ?", [f"hub_{name}"]))

    def _note(self, **values: object) -> None:
        with self._store.transaction() as connection:
            connection.executemany("REPLACE INTO meta VALUES ('hub_' || ?, ?)", values.items())
