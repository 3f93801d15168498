"""Loads DINOv2-small on the fastest provider that gives the right features. Its graphs are written once and cached."""

import logging
import threading
from collections.abc import Iterator
from pathlib import Path

import numpy as np

from vision_memory_ros.errors import VisionMemoryError
from vision_memory_ros.models.providers import ACCELERATORS, CPU, Provider
from vision_memory_ros.models.weights import WEIGHTS, Download, write_whole
from vision_memory_ros.settings import Settings
from vision_memory_ros.vision.backbone import PATCH, WIDTH, Backbone

DINO = Download(
    "facebook/dinov2-small",
    "ed25f3a31f01632728cabb09d1542f84ab7b0056",
    WEIGHTS,
    "ae1e99fcefd534ed978cdeb8326f08030c96e28b7a81ffcbc98a857c84d14be1",
    88_249_960,
)
GRAPH_VERSION = 2
# Mean cosines: of a quantised graph with the exact one, and of two that are both inexact.
MIN_AGREEMENT, MIN_MUTUAL_AGREEMENT = 0.98, 0.96

_log = logging.getLogger(__name__)


def load_backbone(settings: Settings) -> Backbone:
    """Passes over a provider whose engine is yet to be built.

    Raises VisionMemoryError if the weights cannot be had, or a provider that was named fails.
    """
    graph, positions = _graph("cpu"), DINO.cache / "positions.f32"
    if not (graph.exists() and positions.exists()):
        _convert_for_cpu(settings, graph, positions)
    backbone = Backbone(CPU.session(graph, settings.thread_count), np.fromfile(positions, np.float32))
    for provider in _accelerators(settings):
        if provider.is_built(_graph("standard")) and _switched(backbone, provider, settings):
            break
    return backbone


def accelerate(backbone: Backbone, settings: Settings, stop: threading.Event) -> None:
    """Builds the engine of a faster provider, if there is one, and moves to it. The backbone is usable meanwhile."""
    for provider in _accelerators(settings):
        if provider.is_built(_graph("standard")):
            if provider.name == backbone.provider:
                return
        else:
            _log.info("Building an engine for %s, which can take ten minutes; this is done once", provider.name)
            if _switched(backbone, provider, settings, stop):
                return


def _accelerators(settings: Settings) -> Iterator[Provider]:
    """From the one that was named on: it needs a stand-in while it builds."""
    names = list(ACCELERATORS)
    if named := ACCELERATORS.get(settings.provider):
        if not named.is_installed:
            raise VisionMemoryError(
                f"this onnxruntime has no {named.name}: install a GPU build, or leave provider auto"
            )
        names = names[names.index(settings.provider) :]
    return (ACCELERATORS[name] for name in names if settings.provider != "cpu" and ACCELERATORS[name].is_installed)


def _switched(backbone: Backbone, provider: Provider, settings: Settings, build: threading.Event | None = None) -> bool:
    graph, before = _graph("standard"), backbone.session
    try:
        if not graph.exists():
            write_whole(graph, _written(DINO.tensors(settings.model_path), None, fused=False))
        if build:
            provider.build(graph, build)
        session = provider.session(graph, settings.thread_count)
        # Views taught under one provider must match under the others.
        if _agreement(Backbone(session, backbone.grid), Backbone(before, backbone.grid)) < MIN_MUTUAL_AGREEMENT:
            raise VisionMemoryError(f"{provider.name} gives other features than {backbone.provider}")
    except VisionMemoryError as error:
        if provider is ACCELERATORS.get(settings.provider):
            raise
        _log.warning("Passing over a provider: %s", error)
        return False
    backbone.session = session
    return True


def _convert_for_cpu(settings: Settings, graph: Path, positions: Path) -> None:
    """Keeps the fastest precision that agrees with float32: 8 bits can saturate on x86 without VNNI."""
    weights = DINO.tensors(settings.model_path)
    _log.info("Converting the model; this is done once")
    grid = weights["embeddings.position_embeddings"][0, 1:]

    def loaded(model: bytes) -> Backbone:
        return Backbone(CPU.session(model, settings.thread_count), grid)

    exact = _written(weights, None)
    reference, quantised = loaded(exact), (_written(weights, bits) for bits in (8, 7))
    write_whole(positions, grid.tobytes())
    sound = (model for model in quantised if _agreement(loaded(model), reference) >= MIN_AGREEMENT)
    write_whole(graph, next(sound, exact))


def _written(weights: dict[str, np.ndarray], bits: int | None, *, fused: bool = True) -> bytes:
    from vision_memory_ros.vision.graph import build_graph  # onnx, which a warm start never needs

    return build_graph(weights, bits, fused=fused)


def _agreement(first: Backbone, second: Backbone) -> float:
    probe = np.random.RandomState(0).randint(0, 256, (16 * PATCH, 16 * PATCH, 3), np.uint8)
    ours, theirs = (each.look(probe).features[..., :WIDTH] for each in (first, second))
    return float(np.nan_to_num((ours * theirs).sum(axis=-1).mean()))


def _graph(kind: str) -> Path:
    return DINO.cache / f"{kind}-{GRAPH_VERSION}.onnx"
