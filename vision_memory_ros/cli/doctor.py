"""`doctor`: checks each thing that the node needs, and names the fix for what is wrong."""

from __future__ import annotations

import argparse
import importlib.util
import os
import shutil
import time
from collections.abc import Callable, Iterator
from pathlib import Path

from vision_memory_ros.api import VisionMemory
from vision_memory_ros.cli.common import require_ros, settings_from
from vision_memory_ros.errors import VisionMemoryError
from vision_memory_ros.settings import Settings

# True is in order, False is a fault, and None is worth knowing.
Findings = Iterator[tuple["bool | None", str]]

_LEAST_FREE_BYTES = 100e6
_VERDICTS = {True: "ok", False: "FAIL", None: "note"}
_OPTIONAL = {"vision_msgs": "detections in and out are", "tf2_ros": "target_frame is"}
_GPU_SIGNS = ("/dev/nvidiactl", "/etc/nv_tegra_release")


def doctor(arguments: argparse.Namespace) -> int:
    settings, faults = settings_from(arguments), 0
    checks: dict[str, Callable[[], Findings]] = {
        "store": lambda: _store(settings),
        "model": lambda: _model(settings),
        "text": _text,
        "hub": lambda: _hub(settings),
        "ros": _ros,
        "camera": lambda: _cameras(arguments.topic),
    }
    for name, check in checks.items():
        for verdict, text in _guarded(check):
            faults += verdict is False
            print(f"{_VERDICTS[verdict]:<5} {name:<7} {text}", flush=True)
    return int(faults > 0)


def _guarded(check: Callable[[], Findings]) -> Findings:
    try:
        yield from check()
    except ImportError as error:
        yield False, f"{error}. Install it as docs/install.md says"
    except (VisionMemoryError, OSError) as error:
        yield False, str(error)


def _store(settings: Settings) -> Findings:
    with VisionMemory(settings) as memory:
        path, ((soundness, *_), *_) = memory.store.path, memory.store.read("PRAGMA quick_check(1)")
        if soundness != "ok":
            yield False, f"{path} is damaged ({soundness}). Restore a backup, or move it away to start afresh"
        elif shutil.disk_usage(path).free < _LEAST_FREE_BYTES:
            yield False, f"the disk of {path} is nearly full. Free some space, or set VISION_MEMORY_HOME"
        else:
            yield True, f"{path}, with {len(memory.records('conceptual'))} concept(s); the AI is {memory.ai.state}"


def _model(settings: Settings) -> Findings:
    import numpy as np

    from vision_memory_ros.models.providers import ACCELERATORS, CPU
    from vision_memory_ros.vision.model import load_backbone

    if settings.backbone == "none":
        yield True, "none, as the setting `backbone` asks"
        return
    backbone, picture = load_backbone(settings), np.zeros((480, 640, 3), np.uint8)
    backbone.scan(picture, settings.search_patches)
    started = time.perf_counter()
    backbone.scan(picture, settings.search_patches)
    yield True, f"{settings.backbone} on {backbone.provider}, {(time.perf_counter() - started) * 1000:.0f} ms a frame"
    best = next((each for each in ACCELERATORS.values() if each.is_installed), CPU)
    if settings.provider == "auto" and best.name != backbone.provider:
        yield (
            None,
            f"{best.name} is installed but not in use. `vision-memory prepare` builds its engine, or says why not",
        )
    elif best is CPU and any(Path(sign).exists() for sign in _GPU_SIGNS):
        yield None, "there is an NVIDIA GPU, but this onnxruntime is the CPU build. Install onnxruntime-gpu instead"


def _text() -> Findings:
    from vision_memory_ros.text.embedder import is_ready

    if is_ready():
        yield True, "the model for `remember` and `recall` is here"
    else:
        yield None, "`remember` and `recall` fetch their model on first use; `vision-memory prepare` does it now"


def _hub(settings: Settings) -> Findings:
    with VisionMemory(settings) as memory:
        if memory.fleet:
            memory.fleet.greet()
            yield True, f"it answers; {memory.fleet.backlog} change(s) wait to be sent"


def _ros() -> Findings:
    require_ros()
    yield True, f"{os.environ.get('ROS_DISTRO') or 'from pip'}, domain {os.environ.get('ROS_DOMAIN_ID') or 0}"
    for package, what in _OPTIONAL.items():
        if not importlib.util.find_spec(package):
            yield None, f"{package} is not installed, so {what} off. In a ROS workspace, rosdep installs it"


def _cameras(topic: str) -> Findings:
    require_ros()
    from vision_memory_ros.ros.survey import survey

    yield from survey(topic)
