"""The memory a page at a time, for a person to look through."""

from __future__ import annotations

import json
from dataclasses import dataclass
from typing import NamedTuple

from vision_memory_ros.errors import BadInput
from vision_memory_ros.memory.concepts import Example
from vision_memory_ros.memory.lens import Lens
from vision_memory_ros.memory.store import Store
from vision_memory_ros.memory.text import MAX_QUERY, checked, fold, spaced
from vision_memory_ros.records import Kind, Record

MAX_PAGE = 200

_HERE = "r.current AND r.scope IN (SELECT value FROM json_each(:scopes))"
_WAITS = """r.kind IN ('view', 'dynamic') AND r.status IN ('UNVERIFIED', 'REQUIRES_REVIEW') AND (r.kind = 'dynamic'
    OR EXISTS (SELECT 1 FROM revisions c WHERE c.id = r.parent AND c.current AND c.status != 'REJECTED'))"""


class Page(NamedTuple):
    records: list[Record]
    total: int


@dataclass(frozen=True)
class Browser:
    """Shows what is in scope, whatever its status and valid time."""

    store: Store
    lens: Lens

    def counts(self) -> dict[str, int]:
        """Episodes are counted in every scope: there are too many to read each one's."""
        here = f"SELECT count(*) FROM revisions r WHERE r.kind = :kind AND {_HERE}"
        episodes = "SELECT count(*) FROM revisions WHERE kind = :kind"
        counts = {
            kind.value: self.store.read(
                episodes if kind is Kind.EPISODE else here, self._scopes | {"kind": kind.value}
            )[0][0]
            for kind in Kind
        }
        return counts | {"awaiting_review": self.waiting(0, 1).total}

    def concepts(self, text: str, offset: int, limit: int) -> Page:
        """By name, those with `text` in a name."""
        named = "instr(r.folded_title, :text) OR instr(lower(json_extract(r.extra, '$.aliases')), :text)"
        return self._page(f"r.kind = 'concept' AND ({named})", "r.folded_title", offset, limit, text)

    def facts(self, text: str, offset: int, limit: int) -> Page:
        """The newest first, those with `text` in any field."""
        holds = "(:text = '' OR EXISTS (SELECT 1 FROM words WHERE rowid = r.slot AND instr(text, :spaced)))"
        return self._page(f"r.kind IN ('static', 'dynamic') AND {holds}", "r.seq DESC", offset, limit, text)

    def waiting(self, offset: int, limit: int) -> Page:
        """The views and the dynamic facts that await review, newest first."""
        return self._page(_WAITS, "r.seq DESC", offset, limit, "")

    def example(self, view: Record) -> Example:
        return Example(self.store.get(view.parent, self.lens.scopes), view)

    def views(self, concept: Record) -> list[Record]:
        return [view for view in self.store.select(Kind.VIEW, None, concept.id) if view.scope in self.lens.scopes]

    def _page(self, test: str, order: str, offset: int, limit: int, text: str) -> Page:
        if not (0 <= offset < 2**31 and 1 <= limit <= MAX_PAGE):
            raise BadInput(f"a page has an offset from 0, and a limit from 1 to {MAX_PAGE}")
        text, clauses = (
            fold(checked(text, "query", MAX_QUERY, required=False)),
            f"FROM revisions r WHERE {_HERE} AND {test}",
        )
        arguments = self._scopes | {"text": text, "spaced": spaced(text)}
        records = self.store.query(f"{clauses} ORDER BY {order} LIMIT {limit} OFFSET {offset}", arguments)
        return Page(records, self.store.read(f"SELECT count(*) {clauses}", arguments)[0][0])

    @property
    def _scopes(self) -> dict[str, str]:
        return {"scopes": json.dumps(self.lens.scopes)}
