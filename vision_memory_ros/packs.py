"""A pack: a memory in one file of gzipped JSON Lines. The first names the format, and each other is a change."""

from __future__ import annotations

import base64
import binascii
import gzip
import itertools
import json
import os
import tempfile
import zlib
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from vision_memory_ros import wire
from vision_memory_ros.errors import BadInput
from vision_memory_ros.memory.log import FORGET, Change
from vision_memory_ros.memory.merge import settle
from vision_memory_ros.memory.store import Store
from vision_memory_ros.memory.tables import located
from vision_memory_ros.records import Kind

FORMAT = 1
MAX_BYTES, MAX_UNPACKED_BYTES, MAX_LINE_BYTES = 4 << 30, 16 << 30, 24 << 20

_NAME = "vision-memory-pack"
_BATCH = 500


class Imported(NamedTuple):
    """`erasures` counts the records here that the pack has erased; `forgotten`, those in it that are erased here."""

    added: int
    changes: int
    erasures: int
    erased: bool
    forgotten: int

    def __str__(self) -> str:
        what = "were erased" if self.erased else "are erased in the pack, and were kept: --erase erases them"
        notes = f"; {self.erasures} record(s) {what}", f"; {self.forgotten} record(s) were forgotten here, and stay so"
        return f"{self.added} of its {self.changes} change(s) added" + "".join(
            itertools.compress(notes, (self.erasures, self.forgotten))
        )


def export(store: Store, path: Path, scope: str) -> int:
    """Writes the scope and those beneath it, whole or not at all, and returns the number of changes."""
    if path.exists() and not _may_be_replaced(path):
        raise BadInput(f"{path} exists and is not a pack, so it was left alone")
    if not path.parent.is_dir():
        raise BadInput(f"there is no folder {path.parent}")
    count = 0
    with tempfile.TemporaryDirectory(dir=path.parent) as scratch, store.snapshot():
        draft, wanted = Path(scratch, "pack"), _records_in(store, scope) if scope else None
        draft.touch(0o600)
        with draft.open("wb") as file:
            with gzip.GzipFile("", "wb", 3, file) as pack:
                pack.write(_line({_NAME: FORMAT}))
                # Erasures come first, so that an import can pass over all that they touch. They have no scope.
                for test in (f"c.action = '{FORGET}'", f"c.action != '{FORGET}'"):
                    for change in (each for batch in wire.batches(store, test) for each in batch.values()):
                        if wanted is None or change.record in wanted or change.action == FORGET:
                            pixels = change.pixels and base64.b64encode(change.pixels).decode()
                            pack.write(_line([*wire.encoded(change), pixels]))
                            count += 1
            file.flush()
            os.fsync(file.fileno())
        draft.replace(path)
    return count


def merge(store: Store, path: Path, erase: bool) -> Imported:
    """All or nothing. Raises BadInput, with the line and the cause, for a pack that cannot be used."""
    changed, erased, forgotten, total, added, erasures = list[str](), set[str](), set[str](), 0, 0, 0
    with located(str(path)), store.transaction():
        changes = _read(path)
        while batch := list(itertools.islice(changes, _BATCH)):
            wanted = []
            for change in batch:
                if change.action == FORGET and change.record not in erased:
                    erased.add(change.record)
                    erasures += any(each.value for each in store.history(change.record))
                if change.value and store.is_forgotten(change.record):
                    forgotten.add(change.record)
                wanted += [change] * (erase or change.record not in erased)
            new = store.apply(wanted)
            changed += [change.record for change in new]
            total, added = total + len(batch), added + len(new)
        settle(store, changed)
    if (erase and erasures) or forgotten:
        store.scrub()
    return Imported(added, total, erasures, erase, len(forgotten))


def _read(path: Path) -> Iterator[Change]:
    lines = _lines(path)
    if not isinstance(first := next(lines, None), dict) or type(first.get(_NAME)) is not int:
        raise BadInput("it is not a pack; `export` writes one, and `seed` reads facts")
    if first[_NAME] > FORMAT:
        raise BadInput(f"it has format {first[_NAME]}, newer than {FORMAT}; upgrade Vision Memory")
    for number, line in enumerate(lines, 2):
        with located(f"line {number}"):
            if not (isinstance(line, list) and len(line) == 3 and isinstance(line[2], str | None)):
                raise BadInput("it is not a change")
            try:
                yield wire.decoded(
                    line[0], line[1], base64.b64decode(line[2].encode(), validate=True) if line[2] else None
                )
            except (binascii.Error, UnicodeError):
                raise BadInput("its picture is not base64") from None


def _lines(path: Path) -> Iterator[object]:
    try:
        if path.stat().st_size > MAX_BYTES or not path.is_file():
            raise BadInput(f"it must be a file of {MAX_BYTES >> 30} GB at most")
        with gzip.open(path) as pack:
            while line := pack.readline(MAX_LINE_BYTES + 1):
                if len(line) > MAX_LINE_BYTES or pack.tell() > MAX_UNPACKED_BYTES:
                    raise BadInput(
                        f"a line is over {MAX_LINE_BYTES >> 20} MB, or all over {MAX_UNPACKED_BYTES >> 30} GB"
                    )
                yield json.loads(line)
    except BadInput:
        raise
    except (gzip.BadGzipFile, EOFError, zlib.error, ValueError, RecursionError):
        raise BadInput("it is not a pack, or is damaged or cut short") from None
    except OSError as error:
        raise BadInput(str(error.strerror)) from None


def _may_be_replaced(path: Path) -> bool:
    try:
        return path.is_file() and (not path.stat().st_size or _NAME in str(next(_lines(path), "")))
    except BadInput:
        return False


def _records_in(store: Store, scope: str) -> set[str]:
    """With the concepts, from wider scopes, that its views and episodes are of."""
    rows = store.read("SELECT id, kind, parent FROM revisions WHERE scope = ?1 OR instr(scope, ?1 || '/') = 1", [scope])
    if not rows:
        raise BadInput(f"nothing is stored in the scope {scope!r}")
    return {id for id, _, _ in rows} | {parent for _, kind, parent in rows if kind in (Kind.VIEW, Kind.EPISODE)}


def _line(document: object) -> bytes:
    return json.dumps(document, ensure_ascii=False, separators=(",", ":")).encode() + b"\n"
