"""What an admin does to records that are already there. Every method raises BadInput if it changes nothing."""

from __future__ import annotations

import time
from dataclasses import dataclass, replace

from vision_memory_ros.errors import BadInput
from vision_memory_ros.memory import trust
from vision_memory_ros.memory.concepts import Concepts, Example, extended, joined
from vision_memory_ros.memory.conflicts import Conflicts
from vision_memory_ros.memory.facts import new_fact
from vision_memory_ros.memory.lens import Lens
from vision_memory_ros.memory.log import FORGET, JOIN, Change
from vision_memory_ros.memory.store import SHORT_ID, Store
from vision_memory_ros.memory.text import MAX_CONTENT, checked, fold
from vision_memory_ros.records import Kind, Record, Source, Status

_REVIEWED = (Kind.DYNAMIC, Kind.CONCEPT, Kind.VIEW)


@dataclass(frozen=True)
class Review:
    store: Store
    lens: Lens

    def verify(self, id: str) -> Record:
        """A concept's id covers its name, its first view and an admin's. One the AI added later needs its own id."""
        with self.store.transaction():
            record = self.get(id, *_REVIEWED)
            covered = [record]
            if record.kind is Kind.VIEW:
                concept = self.get(record.parent, Kind.CONCEPT)
                # What the AI said with another view has not been shown.
                covered.append(concept if concept.verified else replace(concept, content=record.content))
            elif record.kind is Kind.CONCEPT and not record.verified:
                first = record.extra.get("first_view")
                covered += [view for view in self._views(record) if view.id == first or _was_taught(view)]
            changed = [replace(each, status=Status.VERIFIED) for each in covered if not each.verified]
            if not changed and (waiting := [view.id[:SHORT_ID] for view in self._views(record) if _waits(view)]):
                raise BadInput(f"{record.title} is verified already; these views await review: {', '.join(waiting)}")
            self.store.remove(self._tombstones(changed), "lift")
            self.store.put(changed, "verify")
        return replace(record, status=Status.VERIFIED)

    def reject(self, id: str) -> Record:
        """Leaves a tombstone for the fact or view, or for each view of the concept."""
        with self.store.transaction():
            record = self.get(id, *_REVIEWED)
            covered = [record, *self._views(record)]
            self.store.put([replace(each, status=Status.REJECTED) for each in covered], "reject")
            values = [each for each in covered if each.kind is not Kind.CONCEPT and not self._tombstones([each])]
            self.store.put(map(trust.tombstone, values), "reject")
        return replace(record, status=Status.REJECTED)

    def lift(self, id: str) -> Record:
        """Takes a tombstone's id or the rejected record's. The record stays rejected, but may be learned again."""
        with self.store.transaction():
            record = self.store.get(id, self.lens.scopes)
            tombstones = [record] if record.kind is Kind.TOMBSTONE else self._tombstones([record, *self._views(record)])
            if not tombstones:
                raise BadInput(f"{id} has no tombstone")
            self.store.remove(tombstones, "lift")
        return record

    def forget(self, id_or_name: str) -> Record:
        """Erases a record's every revision, its episodes, and a concept's views, from the files themselves."""
        with self.store.transaction():
            record = self._ever(checked(id_or_name, "id or name"))
            merged = [Record(Kind.CONCEPT, id=id) for id in record.extra.get("merged", ())]
            erased = [record, *merged, *self._twins(record)]
            kinds = Kind.VIEW, Kind.EPISODE, Kind.CONFLICT
            erased += [part for each in erased for kind in kinds for part in self.store.select(kind, None, each.id)]
            # A fact's tombstone holds only a digest, and stays, so that the AI cannot bring the claim back.
            looks = self._tombstones([each for each in erased if each.kind is Kind.VIEW])
            self.store.remove([*erased, *looks], FORGET)
        self.store.scrub()
        return record

    def remove_view(self, id: str) -> Record:
        return self.forget(self.get(id, Kind.VIEW).id)

    def rename(self, id: str, name: str) -> Record:
        with self.store.transaction():
            concept = self.get(id, Kind.CONCEPT)
            return self.store.put([replace(concept, title=self._free(name, concept))], "rename")[0]

    def alias(self, id: str, name: str) -> Record:
        with self.store.transaction():
            concept = self.get(id, Kind.CONCEPT)
            return self.store.put([extended(concept, aliases=[self._free(name, concept)])], "alias")[0]

    def merge(self, keep_id: str, other_id: str) -> Record:
        """Moves the second concept's views, each with its own trust, to the first. Its names become aliases."""
        with self.store.transaction():
            keep, other = self.get(keep_id, Kind.CONCEPT), self.get(other_id, Kind.CONCEPT)
            if keep.id == other.id or Status.REJECTED in (keep.status, other.status):
                raise BadInput("merging needs two different concepts, neither of them rejected")
            if (other.verified and not keep.verified) or len(keep.scope) > len(other.scope):
                raise BadInput(
                    f"{other.title} is verified or more widely visible, so it must be the one kept: name it first"
                )
            return joined(self.store, keep, other, "merge")

    def relabel(self, id: str, name: str) -> Record:
        """Gives the look under review, by a view's or a concept's id, its right name, and rejects the wrong one."""
        with self.store.transaction():
            record, concepts = self.get(id, Kind.CONCEPT, Kind.VIEW), Concepts(self.store, self.lens)
            if record.kind is Kind.CONCEPT and record.verified:
                raise BadInput(f"{record.title} is verified: `rename` it, or give the id of one of its views")
            view = record if record.kind is Kind.VIEW else self.get(record.extra.get("first_view", id), Kind.VIEW)
            wrong = Example(self.get(view.parent, Kind.CONCEPT), view)
            if concepts.named(checked(name, "name")) == wrong.concept:
                return self.verify(id)
            self.reject(id)
            return concepts.learn(name, wrong.words, self.store.pixels(view.id), Source.ADMIN).concept

    def note(self, id: str, notes: str) -> Record:
        """Replaces the notes in a concept's dossier."""
        with self.store.transaction():
            concept, notes = self.get(id, Kind.CONCEPT), checked(notes, "notes", MAX_CONTENT, required=False)
            return self.store.put([replace(concept, extra=concept.extra | {"notes": notes})], "note")[0]

    def edit(self, id: str, title: str, content: str) -> Record:
        """The fact is then the admin's own, and so verified."""
        with self.store.transaction():
            old = self.get(id, Kind.STATIC, Kind.DYNAMIC)
            kept = {name: getattr(old, name) for name in ("id", "scope", "importance", "valid_from", "valid_to")}
            extra = {name: value for name, value in old.extra.items() if name in ("memoryType", "due")}
            self.store.remove(self._tombstones([old]), "lift")
            return self.store.put([new_fact(old.kind, title, content, old.key, extra=extra, **kept)], "edit")[0]

    def resolve(self, id: str, keep: str) -> Record:
        """Settles a conflict, or all of a new claim's. An old fact that loses ends now, and still holds in the past."""
        if keep not in ("old", "new", "both"):
            raise BadInput(f"keep old, new or both, not {keep[:40]!r}")
        with self.store.transaction():
            record = self.get(id, Kind.CONFLICT, Kind.DYNAMIC)
            claim = self.get(record.parent, Kind.DYNAMIC) if record.kind is Kind.CONFLICT else record
            found = [each for each in Conflicts(self.store, self.lens).of(claim) if record in (each.record, each.new)]
            if not found:
                raise BadInput(f"{id} is neither an open conflict nor the new claim in one")
            self.store.remove((each.record for each in found), "resolve")
            if keep == "new":
                self.store.put((replace(each.old, valid_to=time.time()) for each in found), "resolve")
            return self.reject(claim.id) if keep == "old" else self.verify(claim.id)

    def history(self, id: str) -> list[Change]:
        changes = self.store.history(self.store.full_id(id))
        if any(change.value and change.value.scope not in self.lens.scopes for change in changes):
            raise BadInput(f"no record has the id {id!r}")
        return changes

    def get(self, id: str, *kinds: Kind) -> Record:
        """The record in scope with this id, which must be of one of these kinds."""
        record = self.store.get(id, self.lens.scopes)
        if record.kind not in kinds:
            raise BadInput(f"{id} is a {record.kind} record; this needs one that is {' or '.join(kinds)}")
        return record

    def _ever(self, id_or_name: str) -> Record:
        """Finds removed and rejected records too, since their history still holds their content."""
        if concept := Concepts(self.store, self.lens).named(id_or_name):
            return concept
        clauses = """FROM revisions r WHERE (r.folded_key = :name OR r.folded_title = :name)
            AND r.kind != 'conflict' AND r.seq = (SELECT max(seq) FROM revisions WHERE id = r.id)"""
        named = [
            each for each in self.store.query(clauses, {"name": fold(id_or_name)}) if each.scope in self.lens.scopes
        ]
        named = [each for each in named if not self._was_joined(each)]
        if len(named) > 1:
            raise BadInput(
                f"several records have that name; give one id: {', '.join(r.id[:SHORT_ID] for r in named[:20])}"
            )
        try:
            return (named or [change.value for change in self.history(id_or_name) if change.value])[-1]
        except (BadInput, IndexError):
            raise BadInput(f"no single record has the id or name {id_or_name!r}") from None

    def _twins(self, record: Record) -> list[Record]:
        """What other robots stored under the same key, and was dropped in its favour."""
        clauses = "FROM revisions r WHERE r.folded_key = :key AND +r.kind = :kind AND r.scope = :scope GROUP BY r.id"
        twins = self.store.query(clauses, {"key": fold(record.key), "kind": record.kind.value, "scope": record.scope})
        return [twin for twin in twins if twin.id != record.id and self._was_joined(twin)]

    def _was_joined(self, record: Record) -> bool:
        return not self.store.current(record.id) and any(c.action == JOIN for c in self.store.history(record.id))

    def _views(self, concept: Record) -> list[Record]:
        return self.store.select(Kind.VIEW, None, concept.id)

    def _tombstones(self, records: list[Record]) -> list[Record]:
        return [tombstone for record in records for tombstone in self.store.select(Kind.TOMBSTONE, None, record.id)]

    def _free(self, name: str, concept: Record) -> str:
        name = checked(name, "name")
        if (holder := Concepts(self.store, self.lens).named(name)) and holder.id != concept.id:
            raise BadInput(f"{name!r} already names the concept {holder.id[:SHORT_ID]}; `merge` joins two concepts")
        return name


def _was_taught(view: Record) -> bool:
    return view.source is Source.ADMIN and not view.extra.get("correction")


def _waits(view: Record) -> bool:
    return view.status not in (Status.VERIFIED, Status.REJECTED)
