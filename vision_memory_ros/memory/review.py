"""What an admin does to records that are already there. Every method raises BadInput if it changes nothing."""

from __future__ import annotations

from dataclasses import dataclass, replace

from vision_memory_ros.errors import BadInput
from vision_memory_ros.memory import trust
from vision_memory_ros.memory.concepts import Concepts
from vision_memory_ros.memory.lens import Lens
from vision_memory_ros.memory.store import FORGET, SHORT_ID, Change, Store
from vision_memory_ros.memory.text import checked, fold
from vision_memory_ros.records import Kind, Record, Source, Status

_REVIEWED = (Kind.DYNAMIC, Kind.CONCEPT, Kind.VIEW)


@dataclass(frozen=True)
class Review:
    store: Store
    lens: Lens

    def verify(self, id: str) -> Record:
        """A concept's id covers its name, its first view and an admin's. One the AI added later needs its own id."""
        with self.store.transaction():
            record = self._get(id, *_REVIEWED)
            covered = [record]
            if record.kind is Kind.VIEW:
                concept = self._get(record.parent, Kind.CONCEPT)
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
            record = self._get(id, *_REVIEWED)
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
        """Erases a record's every revision, and a concept's views and pixels, from the files themselves."""
        with self.store.transaction():
            record = self._ever(checked(id_or_name, "id or name"))
            merged = [Record(Kind.CONCEPT, id=id) for id in record.extra.get("merged", ())]
            erased = [record, *merged, *self._views(record)]
            # A fact's tombstone holds only a digest, and stays, so that the AI cannot bring the claim back.
            looks = self._tombstones([each for each in erased if each.kind is Kind.VIEW])
            self.store.remove([*erased, *looks], FORGET)
        self.store.scrub()
        return record

    def remove_view(self, id: str) -> Record:
        return self.forget(self._get(id, Kind.VIEW).id)

    def rename(self, id: str, name: str) -> Record:
        with self.store.transaction():
            concept = self._get(id, Kind.CONCEPT)
            return self.store.put([replace(concept, title=self._free(name, concept))], "rename")[0]

    def alias(self, id: str, name: str) -> Record:
        with self.store.transaction():
            concept = self._get(id, Kind.CONCEPT)
            return self.store.put([_extended(concept, aliases=[self._free(name, concept)])], "alias")[0]

    def merge(self, keep_id: str, other_id: str) -> Record:
        """Moves the second concept's views, each with its own trust, to the first. Its names become aliases."""
        with self.store.transaction():
            keep, other = self._get(keep_id, Kind.CONCEPT), self._get(other_id, Kind.CONCEPT)
            if keep.id == other.id or Status.REJECTED in (keep.status, other.status):
                raise BadInput("merging needs two different concepts, neither of them rejected")
            if (other.verified and not keep.verified) or len(keep.scope) > len(other.scope):
                raise BadInput(
                    f"{other.title} is verified or more widely visible, so it must be the one kept: name it first"
                )
            names = [other.title, *other.extra.get("aliases", ())]
            keep = _extended(keep, aliases=names, merged=[other.id, *other.extra.get("merged", ())])
            self.store.put([keep, *(replace(view, parent=keep.id) for view in self._views(other))], "merge")
            self.store.remove([other], "merge")
        return keep

    def history(self, id: str) -> list[Change]:
        changes = self.store.history(self.store.full_id(id))
        if any(change.value and change.value.scope not in self.lens.scopes for change in changes):
            raise BadInput(f"no record has the id {id!r}")
        return changes

    def _get(self, id: str, *kinds: Kind) -> Record:
        record = self.store.get(id, self.lens.scopes)
        if record.kind not in kinds:
            raise BadInput(f"{id} is a {record.kind} record; this needs one that is {' or '.join(kinds)}")
        return record

    def _ever(self, id_or_name: str) -> Record:
        """Finds removed and rejected records too, since their history still holds their content."""
        if concept := Concepts(self.store, self.lens).named(id_or_name):
            return concept
        clauses = """FROM revisions r WHERE (r.folded_key = :name OR r.folded_title = :name)
            AND r.seq = (SELECT max(seq) FROM revisions WHERE id = r.id)"""
        named = [
            each for each in self.store.query(clauses, {"name": fold(id_or_name)}) if each.scope in self.lens.scopes
        ]
        if len(named) > 1:
            raise BadInput(
                f"several records have that name; give one id: {', '.join(r.id[:SHORT_ID] for r in named[:20])}"
            )
        try:
            return (named or [change.value for change in self.history(id_or_name) if change.value])[-1]
        except (BadInput, IndexError):
            raise BadInput(f"no single record has the id or name {id_or_name!r}") from None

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


def _extended(concept: Record, **lists: list[str]) -> Record:
    more = {name: list(dict.fromkeys([*concept.extra.get(name, ()), *items])) for name, items in lists.items()}
    return replace(concept, extra=concept.extra | more)
