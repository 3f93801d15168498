"""The text index: `words` indexes each fact by its words, and `spellings` indexes each distinct word by its trigrams.

A substring is found through the few words that hold it, which is far quicker than trigrams over every fact.
An entry's row id, its slot, is shelf, rank and change number side by side. FTS5 returns rows in that order, so a search
reads one shelf, most important first, and stops after a few hits however common the word is.
"""

import re
import sqlite3
import zlib

from vision_memory_ros.memory.database import Database
from vision_memory_ros.memory.text import fold, spaced
from vision_memory_ros.records import Kind, Record

SEQ_MASK = 2**32 - 1
_RANKS = 2**16
# A piece that is in more words than this is common enough to be found sooner by reading the shelf.
_MOST_WORDS = 32
# As FTS5's ascii tokenizer cuts folded text.
_WORD = re.compile("[0-9a-z\x80-\U0010ffff]+")


def shelf(kind: Kind, scope: str, verified: bool) -> range:
    """The slots of such records. Two shelves can share a range, so readers still check each row."""
    number = zlib.crc32(f"{kind.value} {verified} {scope}".encode()) % 2**15
    return range(number << 48, (number + 1) << 48)


def slot(record: Record, seq: int) -> int:
    rank = round((_RANKS - 1) / (1 + record.importance))
    return shelf(record.kind, record.scope, record.verified).start + (rank << 32) + seq


def text(record: Record) -> str:
    """A line for each field of a fact, so that a match cannot run from one into the next."""
    if record.kind not in (Kind.STATIC, Kind.DYNAMIC):
        return ""
    return f" {spaced(fold(record.key))} \n {spaced(fold(record.title))} \n {spaced(fold(record.content))} "


def add(connection: sqlite3.Connection, entries: dict[int, str]) -> None:
    """Indexes each text at its slot."""
    # FTS5 flushes its buffer whenever a row id falls, so add the entries in order.
    connection.executemany("INSERT INTO words (rowid, text) VALUES (?, ?)", sorted(entries.items()))
    (last,) = connection.execute("SELECT coalesce(max(id), 0) FROM vocabulary").fetchone()
    words = {word for entry in entries.values() for word in _WORD.findall(entry)}
    connection.executemany("INSERT OR IGNORE INTO vocabulary (word) VALUES (?)", zip(sorted(words)))
    # Padded, so that a piece can be tied to either end of a word, and every character starts a trigram.
    connection.execute(
        "INSERT INTO spellings (rowid, text) SELECT id, ' ' || word || '  ' FROM vocabulary WHERE id > ?", [last]
    )


def erase(connection: sqlite3.Connection, slot: int) -> None:
    """Removes an entry, and the words that no other entry has."""
    for (entry,) in connection.execute("SELECT text FROM words WHERE rowid = ?", [slot]).fetchall():
        connection.execute("DELETE FROM words WHERE rowid = ?", [slot])
        for word in set(_WORD.findall(entry)):
            if not connection.execute("SELECT 1 FROM words WHERE words MATCH ? LIMIT 1", [_quoted(word)]).fetchall():
                connection.execute(
                    "DELETE FROM spellings WHERE rowid = (SELECT id FROM vocabulary WHERE word = ?)", [word]
                )
                connection.execute("DELETE FROM vocabulary WHERE word = ?", [word])


def narrowing(database: Database, needle: str) -> str | None:
    """An FTS5 query for `words` that every entry holding `needle` satisfies; "" if none helps, None if no entry can."""
    whole, clauses = [], []
    for found in _WORD.finditer(needle):
        starts_word, ends_word = found.start() > 0, found.end() < len(needle)
        if starts_word and ends_word:
            whole.append(found[0])
        elif not (words := _words_holding(database, " " * starts_word + found[0] + " " * ends_word)):
            return None
        elif len(words) <= _MOST_WORDS:
            clauses.append(f"({' OR '.join(map(_quoted, words))})")
    return " AND ".join([*clauses, _quoted(" ".join(whole))] if whole else clauses)


def _words_holding(database: Database, piece: str) -> list[str]:
    if len(piece) >= 3:
        ids, argument = "SELECT rowid FROM spellings WHERE spellings MATCH ?1", _quoted(piece)
    else:
        # Too short to match, but the index can list the trigrams that begin with it.
        ids, argument = "SELECT DISTINCT doc FROM trigrams WHERE term >= ?1 AND term <= ?1 || char(1114111)", piece
    return [
        word
        for (word,) in database.read(
            f"SELECT word FROM vocabulary WHERE id IN ({ids} LIMIT {_MOST_WORDS + 1})", [argument]
        )
    ]


def _quoted(words: str) -> str:
    return f'"{words}"'
