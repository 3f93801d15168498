"""The keyword index behind `recall`: BM25 over the stemmed words of facts, concepts and places."""

import json
import sqlite3
from collections import Counter
from collections.abc import Mapping

from vision_memory_ros.memory.database import Database
from vision_memory_ros.memory.text import keywords
from vision_memory_ros.records import Kind, Record

KINDS = (Kind.STATIC, Kind.DYNAMIC, Kind.CONCEPT, Kind.PLACE)

# Ranking costs the same for each row that has a word, so the commonest words are left out beyond this many rows.
_MOST_ROWS = 2000
_MOST_WORDS = 24
_STOP_WORDS = frozenset(
    [
        "a",
        "an",
        "and",
        "are",
        "as",
        "at",
        "be",
        "been",
        "but",
        "by",
        "can",
        "could",
        "did",
        "do",
        "does",
        "for",
        "from",
        "had",
        "has",
        "have",
        "he",
        "her",
        "him",
        "his",
        "how",
        "i",
        "if",
        "in",
        "is",
        "it",
        "its",
        "me",
        "my",
        "of",
        "on",
        "or",
        "our",
        "s",
        "she",
        "so",
        "that",
        "the",
        "their",
        "them",
        "they",
        "this",
        "to",
        "us",
        "was",
        "we",
        "were",
        "what",
        "when",
        "where",
        "which",
        "who",
        "whom",
        "why",
        "will",
        "with",
        "would",
        "you",
        "your",
    ]
)


def sentence(record: Record) -> str:
    """What is embedded of a record."""
    names = ", ".join([record.title, *record.extra.get("aliases", ())])
    said = " ".join(filter(None, (record.content, record.extra.get("notes"))))
    return f"{names}: {said}" if said else names


def add(connection: sqlite3.Connection, values: Mapping[int, Record]) -> None:
    entries = ((seq, keywords(f"{each.key} {sentence(each)}")) for seq, each in values.items() if each.kind in KINDS)
    connection.executemany("INSERT INTO stems (rowid, text) VALUES (?, ?)", ((seq, " ".join(w)) for seq, w in entries))


def telling_words(text: str) -> list[str]:
    words = list(dict.fromkeys(keywords(text)))
    return ([word for word in words if word not in _STOP_WORDS] or words)[:_MOST_WORDS]


def ranked(database: Database, text: str) -> list[int]:
    """The revisions that share a word with the text, best first."""
    count = f"SELECT count(*) FROM (SELECT 1 FROM stems WHERE stems MATCH ? LIMIT {_MOST_ROWS + 1})"
    counts = {phrase: database.read(count, [phrase])[0][0] for phrase in map(quoted, telling_words(text))}
    phrases, rare, rows = sorted(filter(counts.__getitem__, counts), key=counts.__getitem__), [], 0
    for phrase in phrases:
        if (rows := rows + counts[phrase]) <= _MOST_ROWS:
            rare.append(phrase)
    sql = "SELECT rowid FROM stems WHERE stems MATCH ? ORDER BY"
    if rare:
        return [seq for (seq,) in database.read(f"{sql} bm25(stems), rowid DESC", [" OR ".join(rare)])]
    # Every word is common: the newest rows that have them all, or else any.
    for joint in (" AND ", " OR ") if phrases else ():
        if found := database.read(f"{sql} rowid DESC LIMIT {_MOST_ROWS}", [joint.join(phrases)]):
            return [seq for (seq,) in found]
    return []


def shared_words(database: Database, text: str, seqs: list[int]) -> Counter[int]:
    """How many of the text's words each of these revisions has."""
    sql = "SELECT rowid FROM stems WHERE stems MATCH ? AND rowid IN (SELECT value FROM json_each(?))"
    rows = (database.read(sql, [quoted(word), json.dumps(seqs)]) for word in telling_words(text))
    return Counter(seq for found in rows for (seq,) in found)


def quoted(words: str) -> str:
    """Words from `keywords`, which have no quotes, as a phrase of an FTS5 query."""
    return f'"{words}"'
