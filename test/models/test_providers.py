"""The CPU stands in for an accelerator: it is given the same graph, engine build and checks."""

import threading

import numpy as np
import onnx
import pytest
from garage import IN_LEFT

from vision_memory_ros.api import BadInput, Settings, VisionMemory, VisionMemoryError
from vision_memory_ros.models.providers import ACCELERATORS, CPU, Provider
from vision_memory_ros.vision import model
from vision_memory_ros.vision.model import DINO

STAND_IN = Provider(CPU.name, engine_option="engine_folder")


@pytest.fixture
def cache(backbone, tmp_path, monkeypatch):
    """The converted model, but no engine."""
    shared = DINO.cache
    monkeypatch.setenv("VISION_MEMORY_CACHE", str(tmp_path / "cache"))
    DINO.cache.mkdir(parents=True)
    for name in (f"cpu-{model.GRAPH_VERSION}.onnx", "positions.f32", "model.safetensors"):
        if (shared / name).exists():
            (DINO.cache / name).symlink_to(shared / name)
    for name in list(ACCELERATORS):
        monkeypatch.delitem(ACCELERATORS, name)
    monkeypatch.setitem(ACCELERATORS, "tensorrt", STAND_IN)
    return DINO.cache


def graph_of(memory):
    return memory.pipeline.backbone.session.get_modelmeta().description


def test_an_engine_is_built_once_and_what_was_taught_before_it_is_still_found(cache, memory, left, right):
    memory.teach("red bin", left, IN_LEFT["red bin"])
    before = memory.recognize(right)[0]
    assert graph_of(memory) == "fused"
    memory.accelerate()
    after = memory.recognize(right)[0]
    assert graph_of(memory) == graph_of(VisionMemory()) == "standard"
    assert after.result.name == before.result.name == "red bin"
    assert after.result.confidence == pytest.approx(before.result.confidence, abs=0.05)
    assert graph_of(VisionMemory(Settings(provider="cpu"))) == "fused"
    standard = onnx.load(next(cache.glob("standard-*.onnx")))
    onnx.checker.check_model(standard, full_check=True)
    assert {node.domain for node in standard.graph.node} == {""}


def test_a_build_that_is_stopped_leaves_the_model_as_it_was(cache, memory, caplog):
    stop = threading.Event()
    stop.set()
    memory.accelerate(stop)
    assert "was not built" in caplog.text
    assert graph_of(memory) == graph_of(VisionMemory()) == "fused"


def test_a_provider_that_gives_other_features_is_passed_over_unless_it_was_named(cache, monkeypatch, caplog):
    monkeypatch.setitem(ACCELERATORS, "tensorrt", Provider(CPU.name))
    weights = DINO.tensors(Settings().model_path)
    weights["layernorm.weight"] = np.roll(weights["layernorm.weight"], 1)
    weights["layernorm.bias"] = -weights["layernorm.bias"] * 3
    monkeypatch.setattr(type(DINO), "tensors", lambda *_: weights)
    assert graph_of(VisionMemory()) == "fused"
    assert "other features" in caplog.text
    with pytest.raises(VisionMemoryError, match="other features"):
        VisionMemory(Settings(provider="tensorrt")).prepare()


def test_a_provider_that_is_not_there_is_an_error(cache, monkeypatch):
    monkeypatch.setitem(ACCELERATORS, "cuda", Provider("NoSuchExecutionProvider"))
    with pytest.raises(VisionMemoryError, match="has no NoSuchExecutionProvider"):
        VisionMemory(Settings(provider="cuda")).prepare()
    with pytest.raises(BadInput, match="one of auto, tensorrt, cuda, cpu"):
        Settings(provider="gpu")
