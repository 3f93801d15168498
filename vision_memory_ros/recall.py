"""`recall`: the facts, concepts and episodes that bear on a question."""

from __future__ import annotations

import itertools
import json
import time
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from functools import partial
from typing import TYPE_CHECKING, NamedTuple

from vision_memory_ros.errors import VisionMemoryError
from vision_memory_ros.memory import fading, stems
from vision_memory_ros.memory.episodes import Episodes, Span
from vision_memory_ros.memory.graph import Graph
from vision_memory_ros.memory.lens import Lens
from vision_memory_ros.memory.store import Store
from vision_memory_ros.memory.text import fold
from vision_memory_ros.recalled import Recalled, ordered
from vision_memory_ros.records import Kind, Record, Tier
from vision_memory_ros.trace import Stage, Trace

if TYPE_CHECKING:
    from vision_memory_ros.meanings import Meanings

DEPTHS = ("fast", "balanced", "deep")

# Reciprocal rank's constant, and the lists' shares. The usual 60 lets two poor ranks outvote one first place.
_RANK_OFFSET, _SHARES = 6, {"keywords": 0.44, "meaning": 0.56}
_CANDIDATES = 50
# What a hit hands on: to the facts told just after it and just before, along a relation, and to its episodes.
_AFTER, _BEFORE, _HOP, _EPISODE = (0.4, 0.25), (0.2, 0.25), 0.4, 0.9
_TOLD_TOGETHER_SECONDS = 600
_SPREAD_FROM, _HOP_FROM = 30, 3
_AS_MANY_WORDS, _AS_NEAR = 0.66, 0.02
_USED = 3


class Recollection(NamedTuple):
    results: list[Recalled]
    steps: tuple[Stage, ...]


class Recall:
    """One search. `region` is a place's record."""

    def __init__(self, store: Store, lens: Lens, span: Span, region: Record | None) -> None:
        self._store, self._lens, self._span, self._region = store, lens, span, region
        self._episodes, self._trace = Episodes(store, lens), Trace()
        self._records: dict[str, Record] = {}
        self._seqs: dict[str, int] = {}
        self._cosines: dict[int, float] = {}
        self._relevance: dict[str, float] = defaultdict(float)

    def run(self, text: str, depth: str, limit: int, meanings: Callable[[], Meanings]) -> Recollection:
        wanted, fast = max(2 * limit, _CANDIDATES), depth == "fast"
        found = self._fuse(
            stems.ranked(self._store, text), 2 * limit if fast else wanted, 1 if fast else _SHARES["keywords"]
        )
        self._trace.add("keywords", f"{found} record(s)")
        if not fast:
            try:
                detail = (
                    f"{self._fuse(self._by_meaning(meanings().ranked(text)), wanted, _SHARES['meaning'])} record(s)"
                )
                detail += "; others are still being embedded, which `prepare` finishes" * meanings().is_behind
            except VisionMemoryError as error:
                detail = f"skipped: {error}"
            self._trace.add("meaning", detail)
        if depth == "deep":
            self._trace.add("neighbours", f"{self._spread()} record(s) told before or after")
            self._trace.add("graph", f"{self._hop()} record(s) within two hops")
        self._trace.add("episodes", f"{self._add_episodes(3 if depth == 'deep' else 1, limit)} episode(s)")
        passed = [each for each in self._best(len(self._relevance)) if self._passes(each[0])][: 2 * limit + 10]
        results = ordered(self._episodes, passed, partial(self._relevant, text))[:limit]
        fading.refresh(
            self._store, (self._records[each.id] for each in results[:_USED] if not each.verified), recalled=True
        )
        self._trace.add("rank", f"{len(results)} result(s)")
        return Recollection(results, tuple(self._trace.stages))

    def _fuse(self, ranked: Iterable[int], wanted: int, share: float) -> int:
        records = list(itertools.islice(self._shown(ranked, wanted), wanted))
        for rank, record in enumerate(records):
            self._relevance[record.id] += share * _RANK_OFFSET / (_RANK_OFFSET + rank)
        return len(records)

    def _shown(self, seqs: Iterable[int], batch: int = _CANDIDATES) -> Iterator[Record]:
        """Of these revisions, in their order, those that the lens, their trust and the filters allow."""
        shown, arguments = self._lens.condition()
        clauses = f"""FROM revisions r WHERE r.seq IN (SELECT value FROM json_each(:seqs)) AND {shown}
            AND r.status != 'REJECTED' AND (r.kind IN ('concept', 'place') OR r.recorded BETWEEN :since AND :until)"""
        seqs, now = iter(seqs), time.time()
        while some := list(itertools.islice(seqs, batch)):
            found = self._store.numbered(clauses, arguments | self._span._asdict() | {"seqs": json.dumps(some)})
            for seq, record in ((seq, found[seq]) for seq in some if seq in found):
                if fading.tier(fading.strength(self._store, record, now), False) is not Tier.QUARANTINE:
                    self._records[record.id], self._seqs[record.id] = record, seq
                    yield record
            batch *= 2

    def _best(self, count: int) -> list[tuple[Record, float]]:
        ids = sorted(self._relevance, key=lambda id: -self._relevance[id])[:count]
        return [(self._records[id], self._relevance[id]) for id in ids]

    def _spread(self) -> int:
        """An answer often stands next to the sentence that has the question's words."""
        before = len(self._relevance)
        for record, relevance in self._best(_SPREAD_FROM):
            for shares, side, order in ((_AFTER, ">", "ASC"), (_BEFORE, "<", "DESC")) * (
                record.kind in stems.KINDS[:2]
            ):
                sql = (
                    f"SELECT seq FROM changes WHERE kind = ? AND seq {side} ? ORDER BY seq {order} LIMIT {len(shares)}"
                )
                seqs = [seq for (seq,) in self._store.read(sql, [record.kind.value, self._seqs[record.id]])]
                for other in self._shown(seqs):
                    if abs(other.recorded - record.recorded) <= _TOLD_TOGETHER_SECONDS:
                        self._relevance[other.id] += relevance * shares[seqs.index(self._seqs[other.id])]
        return len(self._relevance) - before

    def _hop(self) -> int:
        graph, frontier = Graph(self._store, self._lens), self._best(_HOP_FROM)
        reached = {record.id for record, _ in frontier}
        for _ in range(2):
            steps = [
                (other, relevance * _HOP) for each, relevance in frontier for other in self._shown(graph.linked(each))
            ]
            frontier = list(
                {each.id: (each, gain) for each, gain in reversed(steps) if each.id not in reached}.values()
            )
            for record, gain in frontier:
                reached.add(record.id)
                self._relevance[record.id] += gain
        return max(len(reached) - _HOP_FROM, 0)

    def _add_episodes(self, each: int, limit: int) -> int:
        """The latest of the objects and places that were found; under a filter, whatever else it lets through too."""
        found, filtered = list[tuple[Record, float]](), self._span != Span() or self._region
        for record, relevance in self._best(limit):
            if record.kind is not Kind.PLACE:
                episodes = self._episodes.of(record, limit if filtered else each, self._span, self._region)
            else:
                episodes = self._episodes.latest(limit, self._span, record) if self._region in (None, record) else []
            found += [(episode, relevance * _EPISODE ** (age + 1)) for age, episode in enumerate(episodes)]
        if filtered:
            latest = self._episodes.latest(limit, self._span, self._region)
            found += [(episode, _HOP * _EPISODE ** (age + 1)) for age, episode in enumerate(latest)]
        for episode, relevance in found:
            self._records[episode.id] = episode
            self._relevance[episode.id] = max(self._relevance[episode.id], relevance)
        return len({episode.id for episode, _ in found})

    def _relevant(self, text: str, results: list[Recalled]) -> set[str]:
        """Those with nearly as many of the question's words as any has, or nearly as near in meaning."""
        seqs = {self._seqs[each.id]: each.id for each in results if each.id in self._seqs}
        shared = stems.shared_words(self._store, text, list(seqs))
        cosines = {seq: self._cosines[seq] for seq in seqs if seq in self._cosines}
        by_words = (seq for seq in shared if shared[seq] >= _AS_MANY_WORDS * max(shared.values()))
        by_meaning = (seq for seq in cosines if cosines[seq] >= max(cosines.values()) - _AS_NEAR)
        return {seqs[seq] for seq in (*by_words, *by_meaning)}

    def _by_meaning(self, nearest: Iterable[tuple[int, float]]) -> Iterator[int]:
        for seq, cosine in nearest:
            self._cosines[seq] = cosine
            yield seq

    def _passes(self, record: Record) -> bool:
        """Concepts and places lead to episodes under any filter, but are results only if they pass it themselves."""
        if record.kind is Kind.EPISODE:
            return True
        named = not self._region or fold(self._region.title) in fold(stems.sentence(record))
        return record.kind is not Kind.PLACE and named and self._span.since <= record.recorded <= self._span.until
