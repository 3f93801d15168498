"""Finds records by text: an exact key or title, then a whole word, then a substring."""

from typing import NamedTuple

from vision_memory_ros.memory import index
from vision_memory_ros.memory.lens import Lens
from vision_memory_ros.memory.store import Store
from vision_memory_ros.memory.text import fold, spaced
from vision_memory_ros.records import Kind, Record

LIMIT = 10

_BY_NAME = """FROM revisions r WHERE r.{column} = :text AND r.slot BETWEEN :first AND :last AND {{}} ORDER BY r.slot"""
_BY_TEXT = f"""FROM words CROSS JOIN revisions r ON r.seq = words.rowid & {index.SEQ_MASK}
    WHERE {{narrowing}} words.rowid BETWEEN :first AND :last AND instr(words.text, :text)
    AND {{{{}}}} ORDER BY words.rowid"""


class Matches(NamedTuple):
    """The best few records, all matched the same way and in one scope, most important first."""

    how: str
    records: list[Record]


def find(store: Store, kind: Kind, query: str, lens: Lens, *, exact: bool = False, verified: bool = True) -> Matches:
    """Looks among the verified records, or among the others. `records` is empty on a miss."""
    shown, arguments = lens.condition()
    condition = f"+r.kind = :kind AND r.scope = :scope AND (r.status = 'VERIFIED') = :verified AND {shown}"

    def search(selections: list[str], **values: str) -> list[Record]:
        for scope in lens.scopes:
            slots = index.shelf(kind, scope, verified)
            shelf = {"kind": kind.value, "scope": scope, "verified": verified, "first": slots[0], "last": slots[-1]}
            queries = (f"{selection} LIMIT {LIMIT}".format(condition) for selection in selections)
            if found := {each.id: each for sql in queries for each in store.query(sql, arguments | shelf | values)}:
                return sorted(found.values(), key=lambda record: -record.importance)[:LIMIT]
        return []

    by_name = [_BY_NAME.format(column=column) for column in ("folded_key", "folded_title")]
    if (named := search(by_name, text=fold(query))) or exact:
        return Matches("exact", named)
    words = spaced(fold(query))
    for how, needle in (("word", f" {words} "), ("substring", words)):
        if (narrowing := index.narrowing(store, needle)) is not None:
            by_text = _BY_TEXT.format(narrowing="words MATCH :narrowing AND" if narrowing else "")
            if found := search([by_text], text=needle, narrowing=narrowing):
                return Matches(how, found)
    return Matches("", [])
