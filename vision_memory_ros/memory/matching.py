"""Finds records by text: an exact key or title, then a whole word, then a substring."""

from typing import NamedTuple

from vision_memory_ros.memory import index
from vision_memory_ros.memory.lens import Lens
from vision_memory_ros.memory.store import Store
from vision_memory_ros.memory.text import fold, spaced
from vision_memory_ros.records import Kind, Record

LIMIT = 10

_BY_NAME = """FROM revisions r WHERE r.seq IN (
    SELECT seq FROM revisions WHERE folded_key = :text AND slot BETWEEN :first AND :last UNION ALL
    SELECT seq FROM revisions WHERE folded_title = :text AND slot BETWEEN :first AND :last) AND {} ORDER BY r.slot"""
_BY_WORDS = f"""FROM words CROSS JOIN revisions r ON r.seq = words.rowid & {index.SEQ_MASK}
    WHERE words MATCH :text AND words.rowid BETWEEN :first AND :last AND {{}} ORDER BY words.rowid"""


class Matches(NamedTuple):
    """The best few records, all matched the same way and in one scope, most important first."""

    how: str
    records: list[Record]


def find(store: Store, kind: Kind, query: str, lens: Lens, *, exact: bool = False, verified: bool = True) -> Matches:
    """Looks among the verified records, or among the others. `records` is empty on a miss."""
    folded = fold(query)
    shown, arguments = lens.condition()
    condition = f"+r.kind = :kind AND r.scope = :scope AND (r.status = 'VERIFIED') = :verified AND {shown}"

    def search(clauses: str, text: str) -> list[Record]:
        for scope in lens.scopes:
            slots = index.shelf(kind, scope, verified)
            shelf = {"kind": kind.value, "scope": scope, "verified": verified, "first": slots[0], "last": slots[-1]}
            if found := store.query(f"{clauses.format(condition)} LIMIT {LIMIT}", {**arguments, **shelf, "text": text}):
                return found
        return []

    if (named := search(_BY_NAME, folded)) or exact:
        return Matches("exact", named)
    words = spaced(folded)
    # Every whole word is a substring too, so a miss costs one search of the index.
    if len(words) >= 3 and not (parts := search(_BY_WORDS, _phrase(words))):
        return Matches("", [])
    if whole := search(_BY_WORDS, _phrase(f" {words} ")):
        return Matches("word", whole)
    if len(words) < 3:
        trigrams = _trigrams_starting(store, words)
        parts = search(_BY_WORDS, " OR ".join(map(_phrase, trigrams))) if trigrams else []
    return Matches("substring", parts)


def _phrase(text: str) -> str:
    return '"' + text.replace('"', '""') + '"'


def _trigrams_starting(store: Store, start: str) -> list[str]:
    """The index cannot match under three characters, but can list the trigrams that begin with them."""
    trigrams = [start]
    while True:
        rows = store.read("SELECT term FROM trigrams WHERE term >= ? LIMIT 1", [trigrams[-1] + "\x01"])
        if not rows or not rows[0][0].startswith(start):
            return trigrams[1:]
        trigrams.append(rows[0][0])
