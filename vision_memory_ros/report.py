"""Results and records as the JSON and the text that every front end gives."""

import dataclasses
import time
from typing import Any

from vision_memory_ros.memory.conflicts import Conflict
from vision_memory_ros.memory.dossiers import Dossier, Visit
from vision_memory_ros.memory.log import Change
from vision_memory_ros.memory.store import SHORT_ID
from vision_memory_ros.notation import format_time
from vision_memory_ros.records import Appearance, Kind, Layer, Record, Result, SeenObject, Step

_TIMES = ("time", "since", "until")
_LAYERS = {
    Layer.STATIC: "Static memory",
    Layer.DYNAMIC: "Dynamic memory",
    Layer.CONCEPTUAL: "Conceptual memory",
    Layer.AI: "AI fallback",
}


def object_json(seen: SeenObject) -> dict[str, Any]:
    """The lookup result, with the object's own fields beside it."""
    fields = plain(seen)
    _, orientation, extent = seen.solid or (None, None, None)
    del fields["solid"]
    return {
        **fields.pop("result"),
        **fields,
        "box": list(seen.box),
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
        particular |= {"notes": record.extra.get("notes", "")}
    elif record.kind is Kind.VIEW:
        particular = {"content": record.content, "appearance": record.extra["words"], "pixels": record.extra["pixels"]}
    elif record.kind is Kind.TOMBSTONE:
        particular = {"rejected": record.parent}
    elif record.kind is Kind.PLACE:
        particular = {"name": record.title, "frame": record.extra["frame"], "ranges": record.extra["ranges"]}
    elif record.kind is Kind.DYNAMIC and "decay" in record.extra:
        particular |= {name: record.extra.get(name) for name in ("decay", "speakers", "triple")}
        particular |= {"due": format_time(record.extra.get("due"))}
    times = {"validFrom": record.valid_from, "validTo": record.valid_to, "recorded": record.recorded}
    envelope = {name: getattr(record, name) for name in ("status", "source", "confidence", "importance", "scope")}
    return {"id": record.id, **particular, **envelope, **{name: format_time(at) for name, at in times.items()}}


def conflict_json(conflict: Conflict) -> dict[str, Any]:
    sides = {"old": record_json(conflict.old), "new": record_json(conflict.new)}
    return {"id": conflict.record.id, "status": conflict.record.status, **sides}


def dossier_json(dossier: Dossier) -> dict[str, Any]:
    """With the place and time of the latest episode at the top."""
    fields: dict[str, Any] = plain(dossier)
    episodes = fields["episodes"]
    last = {
        name: episodes[0][name] if episodes else None
        for name in ("place", "frame_id", "position_m", "gone", "verified")
    }
    found = {
        "outcome": dossier.outcome,
        "found": bool(episodes),
        "last_seen": episodes[0]["until"] if episodes else None,
    }
    return found | last | fields


def plain(value: Any) -> Any:
    """Named tuples and dataclasses as dictionaries, and their times as text."""
    if hasattr(value, "_asdict") or dataclasses.is_dataclass(value):
        fields = value._asdict() if hasattr(value, "_asdict") else vars(value)
        return {name: format_time(each) if name in _TIMES else plain(each) for name, each in fields.items()}
    return [plain(each) for each in value] if isinstance(value, list | tuple) else value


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
    said = [row.get(name) for name in ("memoryKey", "title", "name", "content", "rejected", "frame", "ranges")]
    notes = [f"{name} {row[name]}" for name in ("aliases", "scope", "validFrom", "validTo", "due") if row.get(name)]
    line = f"{row['id'][:SHORT_ID]}  {row['status']:<15}  " + " | ".join(
        str(each) for each in (*said, words, *notes) if each
    )
    parts = [
        *(("view", view) for view in row.get("views", ())),
        *((side, row[side]) for side in ("old", "new") if side in row),
    ]
    return line.rstrip() + "".join(f"\n  {label} {record_text(part)}" for label, part in parts)


def visit_text(visit: Visit) -> str:
    position = f" at ({', '.join(f'{each:.2f}' for each in visit.position_m)})" if visit.position_m else ""
    notes = (
        [f"near {', '.join(visit.near)}"] * bool(visit.near)
        + ["then gone"] * visit.gone
        + ["unverified"] * (not visit.verified)
    )
    return "; ".join(
        [f"{visit.name} in {visit.place}{position}, {_clock(visit.since)} to {_clock(visit.until)}", *notes]
    )


def dossier_text(dossier: Dossier) -> str:
    if not dossier.episodes:
        return f"{dossier.name} has never been seen" if dossier.id else "nothing has that name"
    return f"Last seen: {visit_text(dossier.episodes[0])}"


def _clock(seconds: float) -> str:
    return time.strftime("%Y-%m-%d %H:%M:%S", time.localtime(seconds))


def _trust(result: Result) -> str:
    return f"{result.confidence:.3f}" + ("" if result.verified else ", unverified")


def _facts(result: Result) -> list[str]:
    return [f"{fact.layer} fact: {fact.content}" for fact in result.facts]
