"""The services `remember`, `recall` and `where`: a request in, the fields of the response out."""

from __future__ import annotations

from typing import Any

from geometry_msgs.msg import Point

from vision_memory_ros import msg
from vision_memory_ros.api import VisionMemory
from vision_memory_ros.memory.dossiers import Visit
from vision_memory_ros.notation import parse_time
from vision_memory_ros.report import dossier_text
from vision_memory_ros.ros.convert import fact_message, to_jpeg, to_time

_LIMIT = 10


def remember(memory: VisionMemory, request: Any) -> dict[str, Any]:
    kept = memory.remember(request.text, speaker=request.speaker, decay=request.decay, due=parse_time(request.due))
    return kept._asdict() | {"message": str(kept), "steps": [msg.Stage(**each._asdict()) for each in kept.steps]}


def recall(memory: VisionMemory, request: Any) -> dict[str, Any]:
    filters: dict[str, Any] = {
        "since": parse_time(request.since),
        "until": parse_time(request.until),
        "place": request.place,
    }
    results, steps = memory.recall(request.text, request.depth or "balanced", request.limit or _LIMIT, **filters)
    return {
        "message": f"{len(results)} result(s)",
        "results": [msg.Recalled(**each._asdict() | {"time": to_time(each.time)}) for each in results],
        "steps": [msg.Stage(**each._asdict()) for each in steps],
    }


def where(memory: VisionMemory, request: Any) -> dict[str, Any]:
    dossier = memory.where(request.name, request.limit or _LIMIT)
    picture = dossier.episodes and memory.store.pixels(dossier.episodes[0].id)
    return {
        "message": dossier_text(dossier),
        "episodes": [_episode(visit) for visit in dossier.episodes],
        "facts": [fact_message(fact) for fact in dossier.facts],
        **{name: getattr(dossier, name) for name in ("outcome", "usual_place", "usual_neighbours", "notes")},
        **({"picture": to_jpeg(picture)} if picture else {}),
    }


def position_fields(frame_id: str, position: tuple[float, ...] | None) -> dict[str, Any]:
    point = Point(**dict(zip("xyz", map(float, position or ()), strict=False)))
    return {"frame_id": frame_id, "has_position": bool(position), "position_m": point}


def _episode(visit: Visit) -> msg.Episode:
    fields = {name: getattr(visit, name) for name in ("id", "place", "near", "gone", "verified", "previous")}
    times = {"since": to_time(visit.since), "until": to_time(visit.until)}
    return msg.Episode(**fields, **times, **position_fields(visit.frame_id, visit.position_m))
