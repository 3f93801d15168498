"""Gets DINOv2-small: downloads or finds the weights, checks them, converts them once and caches the result."""

import hashlib
import logging
import os
import tempfile
from pathlib import Path

import numpy as np

from vision_memory_ros.errors import VisionMemoryError
from vision_memory_ros.settings import Settings, cache_path
from vision_memory_ros.vision.backbone import PATCH, WIDTH, Backbone

WEIGHTS = "model.safetensors"
WEIGHTS_PATH = f"facebook/dinov2-small/resolve/ed25f3a31f01632728cabb09d1542f84ab7b0056/{WEIGHTS}"
WEIGHTS_SHA256 = "ae1e99fcefd534ed978cdeb8326f08030c96e28b7a81ffcbc98a857c84d14be1"
WEIGHTS_BYTES = 88_249_960
GRAPH_VERSION = 1
MIN_AGREEMENT = 0.98

_log = logging.getLogger(__name__)


def load_backbone(settings: Settings) -> Backbone:
    """Raises VisionMemoryError, saying what to copy where, if the weights cannot be had."""
    folder = cache_path() / "dinov2-small"
    graph, positions = folder / f"graph-{GRAPH_VERSION}.onnx", folder / "positions.f32"
    threads = settings.threads or min(os.cpu_count() or 1, 4)
    if not (graph.exists() and positions.exists()):
        folder.mkdir(parents=True, exist_ok=True)
        weights = (settings.model_path or folder) / WEIGHTS
        if not weights.exists():
            if settings.model_path:
                raise VisionMemoryError(f"the model folder has no {WEIGHTS}. {_by_hand(weights)}")
            _write(weights, _download(weights))
        _convert(_checked(weights.read_bytes(), weights), graph, positions, threads)
    return Backbone(str(graph), np.fromfile(positions, np.float32), threads)


def _download(target: Path) -> bytes:
    import requests
    from tqdm import tqdm

    data = bytearray()
    try:
        with requests.get(_url(), stream=True, timeout=(10, 300)) as response:
            response.raise_for_status()
            with tqdm(desc="Downloading DINOv2-small", total=WEIGHTS_BYTES, unit="B", unit_scale=True) as progress:
                for chunk in response.iter_content(1 << 20):
                    data += chunk
                    progress.update(len(chunk))
                    if len(data) > WEIGHTS_BYTES:
                        break
    except requests.RequestException as error:
        raise VisionMemoryError(
            f"the model could not be downloaded ({type(error).__name__}). {_by_hand(target)}"
        ) from None
    return _checked(bytes(data), target)


def _checked(data: bytes, target: Path) -> bytes:
    if hashlib.sha256(data).hexdigest() != WEIGHTS_SHA256:
        raise VisionMemoryError(f"the model's weights do not match their checksum. {_by_hand(target)}")
    return data


def _convert(data: bytes, graph: Path, positions: Path, threads: int) -> None:
    """Keeps the fastest precision that agrees with float32: 8 bits can saturate on x86 without VNNI."""
    from safetensors.numpy import load

    from vision_memory_ros.vision.graph import build_graph

    _log.info("Converting the model; this is done once")
    weights = load(data)
    grid = weights["embeddings.position_embeddings"][0, 1:]
    probe = np.random.RandomState(0).randint(0, 256, (16 * PATCH, 16 * PATCH, 3), np.uint8)

    def tokens(model: bytes) -> np.ndarray:
        return Backbone(model, grid, threads).look(probe).features[..., :WIDTH]

    exact = build_graph(weights, None)
    expected = tokens(exact)
    quantised = (build_graph(weights, bits) for bits in (8, 7))
    chosen = next((model for model in quantised if (tokens(model) * expected).sum(-1).mean() >= MIN_AGREEMENT), exact)
    _write(positions, grid.tobytes())
    _write(graph, chosen)


def _write(path: Path, data: bytes) -> None:
    """Whole or not at all, so that an interrupted or parallel first start leaves no broken file."""
    with tempfile.TemporaryDirectory(dir=path.parent) as scratch:
        draft = Path(scratch, path.name)
        with draft.open("wb") as file:
            file.write(data)
            os.fsync(file.fileno())
        draft.replace(path)


def _url() -> str:
    return f"{(os.environ.get('HF_ENDPOINT') or 'https://huggingface.co').rstrip('/')}/{WEIGHTS_PATH}"


def _by_hand(target: Path) -> str:
    return f"Fetch {_url()} on a machine that is online and copy it to {target}"
