"""Concepts, each a name, and their views, each one look at the thing. Trust is per view."""

from __future__ import annotations

import dataclasses
import math
from dataclasses import dataclass, replace
from typing import NamedTuple

from vision_memory_ros.errors import BadInput
from vision_memory_ros.memory import trust
from vision_memory_ros.memory.lens import Lens
from vision_memory_ros.memory.store import Store
from vision_memory_ros.memory.text import MAX_CONTENT, checked, fold
from vision_memory_ros.records import Answer, Appearance, Kind, Layer, Outcome, Record, Result, Source, Status


class Example(NamedTuple):
    """A view with its concept. A rejected view is a barred look: the concept's name is wrong for it."""

    concept: Record
    view: Record

    @property
    def verified(self) -> bool:
        return self.concept.verified and self.view.verified

    @property
    def barred(self) -> bool:
        return self.view.status is Status.REJECTED

    @property
    def has_pixels(self) -> bool:
        return bool(self.view.extra["pixels"])

    @property
    def words(self) -> Appearance:
        words = self.view.extra["words"]
        return Appearance(**{**words, "size_m": words["size_m"] and tuple(words["size_m"])})

    @property
    def review_id(self) -> str:
        """The id to verify or reject for this answer: the view's, where the concept's would cover something else."""
        founding = not self.concept.verified and self.concept.extra.get("first_view") == self.view.id
        return self.concept.id if self.verified or founding else self.view.id

    def result(self, confidence: float) -> Result:
        content = self.concept.content if self.verified else self.view.content
        return Result("", Layer.CONCEPTUAL, self.review_id, self.concept.title, content, confidence, self.verified)


def description(
    shape: str = "", colour: str = "", texture: str = "", width_cm: float = 0.0, height_cm: float = 0.0
) -> Appearance:
    """A look as a person gives it; the aspect follows from the size. Raises BadInput."""
    words = (checked(word, "description", 50, required=False) for word in (shape, colour, texture))
    if not (width_cm or height_cm):
        return Appearance(*words)  # type: ignore[arg-type]
    if not all(0 < side < math.inf for side in (width_cm, height_cm)):
        raise BadInput(f"a size needs a width and a height above 0, not {width_cm:g} x {height_cm:g}")
    return Appearance(*words, width_cm / height_cm, (width_cm / 100, height_cm / 100))  # type: ignore[arg-type,call-arg]


def extended(concept: Record, **lists: list[str]) -> Record:
    more = {name: list(dict.fromkeys([*concept.extra.get(name, ()), *items])) for name, items in lists.items()}
    return replace(concept, extra=concept.extra | more)


def joined(store: Store, keep: Record, other: Record, action: str) -> Record:
    """Moves the other concept's views, each with its own trust, to `keep`. Its names become aliases."""
    names = [name for name in (other.title, *other.extra.get("aliases", ())) if fold(name) != fold(keep.title)]
    keep = extended(keep, aliases=names, merged=[other.id, *other.extra.get("merged", ())])
    if notes := "\n".join(dict.fromkeys(filter(None, (each.extra.get("notes") for each in (keep, other))))):
        keep = replace(keep, extra=keep.extra | {"notes": notes[:MAX_CONTENT]})
    store.put([keep, *(replace(view, parent=keep.id) for view in store.select(Kind.VIEW, None, other.id))], action)
    store.remove([other], action)
    return keep


def heir_of(store: Store, id: str) -> Record | None:
    """The concept that this one was merged into."""
    clauses = """FROM revisions r INDEXED BY aliased WHERE r.kind = 'concept' AND instr(r.extra, '"aliases"')
        AND r.current AND instr(r.extra, :id) ORDER BY r.id"""
    return next(iter(store.query(clauses, {"id": id})), None)


@dataclass(frozen=True)
class Concepts:
    """Reads through `lens`, and writes into its scope."""

    store: Store
    lens: Lens

    @property
    def version(self) -> int:
        return self.store.version(Kind.CONCEPT, Kind.VIEW, Kind.TOMBSTONE)

    def named(self, name: str) -> Record | None:
        """The concept with this name or alias, unless rejected. A verified one comes first, then the nearest scope."""
        shown, arguments = self.lens.condition()
        clauses = f"""FROM revisions r WHERE r.seq IN (
            SELECT seq FROM revisions WHERE folded_title = :name UNION ALL
            SELECT seq FROM revisions INDEXED BY aliased WHERE kind = 'concept' AND instr(extra, '"aliases"'))
            AND +r.kind = 'concept' AND r.status != 'REJECTED' AND {shown}"""
        candidates = self.store.query(clauses, {**arguments, "name": fold(name)})
        found = [each for each in candidates if fold(name) in map(fold, (each.title, *each.extra.get("aliases", ())))]
        return max(found, key=lambda concept: (concept.verified, len(concept.scope)), default=None)

    def answer(self, name: str) -> Answer:
        if not (concept := self.named(name)):
            return Answer(Outcome.MISS, "no concept has that name")
        result = Result(
            "", Layer.CONCEPTUAL, concept.id, concept.title, concept.content, 1.0, concept.verified, "exact"
        )
        return Answer(Outcome.FOUND, "by name", result)

    def examples(self) -> list[Example]:
        """Every view that may answer, and every barred one."""
        concepts = {concept.id: concept for concept in self.store.select(Kind.CONCEPT, self.lens)}
        barred = {tombstone.parent for tombstone in self.store.select(Kind.TOMBSTONE, self.lens)}
        views = (view for view in self.store.select(Kind.VIEW, self.lens) if view.parent in concepts)
        examples = (Example(concepts[view.parent], view) for view in views)
        return [
            each
            for each in examples
            if (each.view.id in barred if each.barred else each.concept.status is not Status.REJECTED)
        ]

    def learn(self, name: str, words: Appearance, pixels: bytes | None, source: Source, content: str = "") -> Example:
        """Adds a view to the concept of that name, which is made if need be."""
        name = checked(name, "name")
        view = self._view(words, pixels, source, content)
        with self.store.transaction():
            concept = old = self.named(name)
            if not concept:
                envelope = {field: getattr(view, field) for field in ("scope", "source", "status", "confidence")}
                concept = Record(Kind.CONCEPT, name, content, extra={"first_view": view.id}, **envelope)
            elif view.verified and not concept.verified:
                # The admin vouches for the name, but has not seen what the AI said under it.
                concept = replace(concept, title=name, content="", source=source, status=view.status, confidence=1.0)
            view = replace(view, parent=concept.id)
            action = "teach" if view.verified else "learn"
            self.store.put([view] if concept is old else [concept, view], action, {view.id: pixels} if pixels else None)
        return Example(concept, view)

    def bar(self, concept: Record, words: Appearance, pixels: bytes) -> Example:
        """Keeps a look that an admin says is not this concept."""
        view = replace(self._view(words, pixels, Source.ADMIN, ""), parent=concept.id, status=Status.REJECTED)
        view = replace(view, extra=view.extra | {"correction": True})
        self.store.put([view, trust.tombstone(view)], "correct", {view.id: pixels})
        return Example(concept, view)

    def _view(self, words: Appearance, pixels: bytes | None, source: Source, content: str) -> Record:
        confidence = 1.0 if source is Source.ADMIN else trust.AI_CONFIDENCE
        return Record(
            Kind.VIEW,
            content=content,
            scope=self.lens.scopes[0],
            source=source,
            status=trust.first_status(source, confidence),
            confidence=confidence,
            extra={"words": dataclasses.asdict(words), "pixels": pixels is not None},
        )
