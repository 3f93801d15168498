"""What the node says on /diagnostics."""

from __future__ import annotations

import time

from diagnostic_msgs.msg import DiagnosticStatus, KeyValue

from vision_memory_ros.api import VisionMemory
from vision_memory_ros.errors import VisionMemoryError
from vision_memory_ros.msg import Status
from vision_memory_ros.ros.camera import Camera

_OK, _WARN, _ERROR = DiagnosticStatus.OK, DiagnosticStatus.WARN, DiagnosticStatus.ERROR


def camera_status(camera: Camera) -> DiagnosticStatus:
    health = camera.health
    problems = ". ".join(filter(None, health.problems.values()))
    rate, counts = (
        health.rate(time.monotonic()),
        {name: vars(health)[name] for name in ("received", "dropped", "malformed")},
    )
    level = _ERROR if problems and not rate else _WARN if problems else _OK
    values = {"rate_hz": f"{rate:.1f}", **counts, "latency_ms": f"{health.lag * 1000:.1f}"}
    return _status(f"camera {camera.name}".strip(), level, problems or "ok", values)


def model_status(status: Status, tf_problem: str) -> list[DiagnosticStatus]:
    return [
        _status("model", _OK if status.ready else _WARN, status.message, {"provider": status.provider}),
        _status("tf", _WARN if tf_problem else _OK, tf_problem or "ok", {}),
    ]


def memory_status(memory: VisionMemory) -> list[DiagnosticStatus]:
    """Reads the disk, so it is no job for the fast loop."""
    path, ai = memory.store.path, memory.ai
    spend: dict[str, object] = {"model": ai.config.model, **ai.spend}
    hub = []
    try:
        if fleet := memory.fleet:
            hub = [_status("hub", _WARN if fleet.problem else _OK, fleet.problem or "ok", {"backlog": fleet.backlog})]
        spend["unasked_today"] = f"{memory.unasked_questions()} of {memory.settings.ai_per_day}"
        store = _status("store", _OK, "ok", {"path": path, "megabytes": f"{path.stat().st_size / 1e6:.1f}"})
    except (VisionMemoryError, OSError) as error:
        store = _status("store", _ERROR, str(error), {"path": path})
    return [store, _status("ai", _OK if ai.state in ("off", "ready") else _WARN, ai.state, spend), *hub]


def _status(name: str, level: bytes, message: str, values: dict[str, object]) -> DiagnosticStatus:
    pairs = [KeyValue(key=key, value=str(value)) for key, value in values.items()]
    return DiagnosticStatus(name=name, level=level, message=message, values=pairs)
