"""The graph of entities and relations. It is read from facts and episodes, and has no tables of its own."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple

from vision_memory_ros.memory import stems
from vision_memory_ros.memory.claims import triple_of
from vision_memory_ros.memory.dossiers import Dossiers
from vision_memory_ros.memory.episodes import Episodes, Span
from vision_memory_ros.memory.lens import Lens
from vision_memory_ros.memory.store import Store
from vision_memory_ros.memory.text import fold, keywords
from vision_memory_ros.records import Kind, Record, Status

# An entity in more records than this, such as a speaker, says little about any of them.
_MOST_LINKS = 6
_LONGEST_NAME, _WORDS_READ = 3, 60
_EPISODES_READ = 2000


class Relation(NamedTuple):
    """`id` is the fact or episode that says so."""

    subject: str
    predicate: str
    object: str
    id: str
    verified: bool


class Entity(NamedTuple):
    """`kind` is concept, place, or else name. Only the first two have an id."""

    name: str
    kind: str
    id: str
    relations: int


@dataclass(frozen=True)
class Graph:
    store: Store
    lens: Lens

    def linked(self, record: Record) -> list[int]:
        """The revisions one hop away: those about something that the record names, and those that name it."""
        words = keywords(record.content)[:_WORDS_READ]
        names = {" ".join(words[at : at + size]) for at in range(len(words)) for size in range(1, _LONGEST_NAME + 1)}
        titled = f"SELECT seq FROM revisions WHERE folded_title = ? AND +current LIMIT {_MOST_LINKS + 1}"
        groups = [self.store.read(titled, [name]) for name in sorted(names)]
        if title := " ".join(keywords(record.title)):
            naming = f"SELECT rowid FROM stems WHERE stems MATCH ? LIMIT {_MOST_LINKS + 1}"
            groups.append(self.store.read(naming, [stems.quoted(title)]))
        return [seq for group in groups if len(group) <= _MOST_LINKS for (seq,) in group]

    def relations(self) -> Iterator[Relation]:
        """What each object's latest episode says, and then what the facts do."""
        episodes = Episodes(self.store, self.lens)
        latest = {each.parent: each for each in reversed(episodes.latest(_EPISODES_READ, Span()))}
        for visit in Dossiers(episodes).visits(list(latest.values())):
            yield Relation(visit.name, "was last seen in", visit.place, visit.id, visit.verified)
            yield from (Relation(visit.name, "was near", other, visit.id, visit.verified) for other in visit.near)
        for kind in (Kind.DYNAMIC, Kind.STATIC):
            for fact in self.store.select(kind, self.lens):
                if fact.status is not Status.REJECTED and (triple := triple_of(fact)):
                    predicate = "not " * triple.denied + triple.predicate
                    yield Relation(triple.subject, predicate, triple.entity, fact.id, fact.verified)

    def entities(self) -> list[Entity]:
        """The best connected first."""
        names = [name for relation in self.relations() for name in (relation.subject, relation.object)]
        counts, known = Counter(map(fold, names)), {fold(name): (name, "name", "") for name in names}
        for kind in (Kind.PLACE, Kind.CONCEPT):
            records = (each for each in self.store.select(kind, self.lens) if each.status is not Status.REJECTED)
            known |= {fold(each.title): (each.title, kind.value, each.id) for each in records}
        return sorted((Entity(*each, counts[key]) for key, each in known.items()), key=lambda each: -each.relations)
