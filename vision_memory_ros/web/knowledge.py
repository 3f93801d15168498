"""The routes for text: the chain, remember and recall, dossiers and the graph."""

import itertools
from collections.abc import Iterable
from typing import Annotated, Any, Literal

from fastapi import APIRouter, Query
from pydantic import BaseModel, ConfigDict

from vision_memory_ros.api import VisionMemory, description
from vision_memory_ros.notation import parse_time
from vision_memory_ros.records import Layer
from vision_memory_ros.report import dossier_json, plain

Json = dict[str, Any]
Offset = Annotated[int, Query(ge=0, lt=2**31)]
_Many = Annotated[int, Query(ge=1, le=10_000)]


class Fields(BaseModel):
    # A misspelt field, such as local_only, must not pass unnoticed.
    model_config = ConfigDict(extra="forbid")


class Lookup(Fields):
    query: str = ""
    shape: str = ""
    colour: str = ""
    texture: str = ""
    width_cm: float = 0.0
    height_cm: float = 0.0
    layer: Literal["static", "dynamic", "conceptual", "ai"] | None = None
    exact: bool = False
    local_only: bool = False
    save: bool = False
    timeout: float = 0.0
    as_of: str = ""
    known_at: str = ""


class Statement(Fields):
    text: str
    speaker: str = ""
    decay: str = ""
    due: str = ""


def routes(memory: VisionMemory) -> tuple[APIRouter, APIRouter]:
    """Those that read, and those that write."""
    reading, writing = APIRouter(), APIRouter()

    @reading.post("/lookup")
    def lookup(asked: Lookup) -> Json:
        """Asks the chain. With `save`, an AI answer is kept for review."""
        words = description(asked.shape, asked.colour, asked.texture, asked.width_cm, asked.height_cm)
        options = asked.model_dump(include={"exact", "local_only", "timeout"})
        options |= {"as_of": parse_time(asked.as_of), "known_at": parse_time(asked.known_at)}
        result = memory.lookup(asked.query, words, layer=Layer(asked.layer) if asked.layer else None, **options)
        save = asked.save and result.layer is Layer.AI and memory.store.writable
        return {**plain(result), "saved_id": memory.save(result).id if save else ""}

    @reading.get("/memory/stats")
    def stats() -> Json:
        """How many records there are of each kind, and the store's size."""
        counts = memory.browser.counts() | {"conflict": len(memory.conflicts.all())}
        size = {
            "megabytes": round(memory.store.used_bytes / 1e6, 1),
            "budget_megabytes": memory.settings.disk_budget_mb,
        }
        return {
            "counts": counts,
            **size,
            "scope": memory.settings.scope,
            "admin": memory.store.writable,
            "ai": memory.ai.state,
        }

    @reading.get("/memory/search")
    def search(
        q: str, depth: str = "balanced", limit: int = 10, since: str = "", until: str = "", place: str = ""
    ) -> Json:
        """`recall`."""
        return {**plain(memory.recall(q, depth, limit, since=parse_time(since), until=parse_time(until), place=place))}

    @writing.post("/memory/add")
    def add(said: Statement) -> Json:
        """`remember`: what is kept awaits review."""
        return {**plain(memory.remember(said.text, speaker=said.speaker, decay=said.decay, due=parse_time(said.due)))}

    @writing.post("/memory/compact")
    def compact() -> Json:
        """Applies decay and the disk budget."""
        return memory.compact()._asdict()

    @writing.delete("/memory/{id}")
    def forget(id: str) -> Json:
        """`forget`, by id alone."""
        return {"id": memory.review.forget(memory.store.full_id(id)).id}

    @reading.get("/where")
    def where(name: str, limit: int = 10) -> Json:
        """The dossier. `/v1/pictures/{id}` has each episode's picture."""
        return dossier_json(memory.where(name, limit))

    @reading.get("/graph/entities")
    def entities(offset: Offset = 0, limit: _Many = 1000) -> Json:
        return {"entities": _page(memory.graph.entities(), offset, limit)}

    @reading.get("/graph/relations")
    def relations(offset: Offset = 0, limit: _Many = 1000) -> Json:
        return {"relations": _page(memory.graph.relations(), offset, limit)}

    return reading, writing


def _page(items: Iterable[Any], offset: int, limit: int) -> list[Json]:
    return [plain(each) for each in itertools.islice(items, offset, offset + limit)]
