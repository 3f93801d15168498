"""Results and records as the JSON and the text that every front end gives."""

import dataclasses
from typing import Any

from vision_memory_ros.memory.store import SHORT_ID, Change
from vision_memory_ros.notation import format_time
from vision_memory_ros.records import Appearance, Kind, Layer, Record, Result, SeenObject, Step

_LAYERS = {
    Layer.STATIC: "Static memory",
    Layer.DYNAMIC: "Dynamic memory",
    Layer.CONCEPTUAL: "Conceptual memory",
    Layer.AI: "AI fallback",
}


def object_json(seen: SeenObject) -> dict[str, Any]:
    """The lookup result, with the object's own fields beside it."""
    fields = dataclasses.asdict(seen)
    _, orientation, extent = fields.pop("solid") or (None, None, None)
    return {
        **fields.pop("result"),
        **fields,
        "position_m": seen.position_m,
        "orientation": orientation,
        "extent_m": extent,
    }


def record_json(record: Record) -> dict[str, Any]:
    """A static fact's is a row of a seed file."""
    particular: dict[str, Any] = {"title": record.title, "content": record.content}
    if record.kind is Kind.STATIC:
        particular = {"memoryKey": record.key, **particular, "memoryType": record.extra.get("memoryType", "")}
    elif record.kind is Kind.CONCEPT:
        particular = {"name": record.title, "content": record.content, "aliases": record.extra.get("aliases", [])}
    elif record.kind is Kind.VIEW:
        particular = {"content": record.content, "appearance": record.extra["words"], "pixels": record.extra["pixels"]}
    elif record.kind is Kind.TOMBSTONE:
        particular = {"rejected": record.parent}
    times = {"validFrom": record.valid_from, "validTo": record.valid_to, "recorded": record.recorded}
    envelope = {name: getattr(record, name) for name in ("status", "source", "confidence", "importance", "scope")}
    return {"id": record.id, **particular, **envelope, **{name: format_time(at) for name, at in times.items()}}


def change_json(change: Change) -> dict[str, Any]:
    return {
        "id": change.id,
        "action": change.action,
        "recorded": format_time(change.recorded),
        "origin": change.origin,
        "parents": change.parents,
        "value": change.value and record_json(change.value),
    }


def object_text(seen: SeenObject) -> str:
    result = seen.result
    answer = f"{result.name} [{result.layer} {_trust(result)}]" if result.name else "unknown [none]"
    return f"{answer} at {list(seen.box)}: {seen.appearance}" + "".join(f"\n    {line}" for line in _facts(result))


def step_text(step: Step) -> str:
    number = list(_LAYERS).index(step.layer) + 1
    return f"[{number}/4] {_LAYERS[step.layer]}  {step.status.upper().replace('_', ' ')} {step.detail}"


def answer_text(result: Result) -> str:
    if not result.name:
        return "Answer from: NONE (unknown)"
    said = f"{result.name}: {result.content}" if result.content else result.name
    about = f"confidence {_trust(result)}" + (f", id {result.id[:SHORT_ID]}" if result.id else "")
    return "\n  ".join([f"Answer from: {_LAYERS[result.layer].upper()}", said, about, *_facts(result)])


def record_text(row: dict[str, Any]) -> str:
    """One of the dictionaries of `record_json`, and its views if it has any."""
    words = Appearance(**row["appearance"]) if "appearance" in row else ""
    said = [row.get(name) for name in ("memoryKey", "title", "name", "content", "rejected")]
    notes = [f"{name} {row[name]}" for name in ("aliases", "scope", "validFrom", "validTo") if row.get(name)]
    line = f"{row['id'][:SHORT_ID]}  {row['status']:<15}  " + " | ".join(
        str(each) for each in (*said, words, *notes) if each
    )
    return "\n  view ".join([line, *map(record_text, row.get("views", ()))])


def _trust(result: Result) -> str:
    return f"{result.confidence:.3f}" + ("" if result.verified else ", unverified")


def _facts(result: Result) -> list[str]:
    return [f"{fact.layer} fact: {fact.content}" for fact in result.facts]
