"""The layout of the text index.

An entry's row id, its slot, is shelf, rank and change number side by side. FTS5 returns rows in that order, so a search
reads one shelf, most important first, and stops after a few hits however common the word is.
"""

import zlib

from vision_memory_ros.memory.text import fold, spaced
from vision_memory_ros.records import Kind, Record

SEQ_MASK = 2**32 - 1
_RANKS = 2**16


def shelf(kind: Kind, scope: str, verified: bool) -> range:
    """The slots of such records. Two shelves can share a range, so readers still check each row."""
    number = zlib.crc32(f"{kind.value} {verified} {scope}".encode()) % 2**15
    return range(number << 48, (number + 1) << 48)


def slot(record: Record, seq: int) -> int:
    rank = round((_RANKS - 1) / (1 + record.importance))
    return shelf(record.kind, record.scope, record.verified).start + (rank << 32) + seq


def text(record: Record) -> str:
    """A line for each searchable field. The padding makes every character the start of a trigram."""
    if record.kind not in (Kind.STATIC, Kind.DYNAMIC):
        return ""
    return "".join(f" {spaced(fold(field))} \n" for field in (record.key, record.title, record.content) if field)
