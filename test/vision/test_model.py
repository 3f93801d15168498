import pytest
from ai_server import AiServer

from vision_memory_ros.errors import VisionMemoryError
from vision_memory_ros.models.weights import WEIGHTS
from vision_memory_ros.settings import Settings, cache_path
from vision_memory_ros.vision.model import load_backbone


@pytest.fixture
def offline(backbone, tmp_path, monkeypatch):
    """An empty cache, and a hub that serves nothing. Returns the folder that has the real weights."""
    weights = Settings().model_path or cache_path() / "dinov2-small"
    monkeypatch.setenv("VISION_MEMORY_CACHE", str(tmp_path / "cache"))
    monkeypatch.delenv("VISION_MEMORY_MODEL_DIR", raising=False)
    with AiServer() as server:
        monkeypatch.setenv("HF_ENDPOINT", server.url)
        yield weights


def test_offline_it_says_what_to_copy_where(offline, tmp_path):
    with pytest.raises(
        VisionMemoryError, match=f"Fetch .*/{WEIGHTS} .* copy it to {tmp_path}/cache/dinov2-small/{WEIGHTS}"
    ):
        load_backbone(Settings())


def test_wrong_weights_are_refused(offline, tmp_path):
    (tmp_path / WEIGHTS).write_bytes(b"something else")
    with pytest.raises(VisionMemoryError, match="checksum"):
        load_backbone(Settings(model_dir=str(tmp_path)))


def test_a_named_folder_is_converted_once(offline, backbone, coffee):
    load_backbone(Settings(model_dir=str(offline)))
    cached = load_backbone(Settings())
    assert cached.scan(coffee, 100).features == pytest.approx(backbone.scan(coffee, 100).features, abs=1e-3)
