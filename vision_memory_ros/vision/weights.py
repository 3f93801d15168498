"""Downloads or finds the weights of DINOv2-small, and checks them."""

import hashlib
import os
import tempfile
from pathlib import Path

import numpy as np

from vision_memory_ros.errors import VisionMemoryError
from vision_memory_ros.settings import Settings, cache_path

WEIGHTS = "model.safetensors"
WEIGHTS_PATH = f"facebook/dinov2-small/resolve/ed25f3a31f01632728cabb09d1542f84ab7b0056/{WEIGHTS}"
WEIGHTS_SHA256 = "ae1e99fcefd534ed978cdeb8326f08030c96e28b7a81ffcbc98a857c84d14be1"
WEIGHTS_BYTES = 88_249_960


def model_folder() -> Path:
    return cache_path() / "dinov2-small"


def read_weights(settings: Settings) -> dict[str, np.ndarray]:
    """Raises VisionMemoryError, saying what to copy where, if they cannot be had."""
    from safetensors.numpy import load

    model_folder().mkdir(parents=True, exist_ok=True)
    path = (settings.model_path or model_folder()) / WEIGHTS
    if not path.exists():
        if settings.model_path:
            raise VisionMemoryError(f"the model folder has no {WEIGHTS}. {_by_hand(path)}")
        write_whole(path, _download(path))
    return load(_checked(path.read_bytes(), path))


def write_whole(path: Path, data: bytes) -> None:
    """Whole or not at all, so that an interrupted or parallel first start leaves no broken file."""
    with tempfile.TemporaryDirectory(dir=path.parent) as scratch:
        draft = Path(scratch, path.name)
        with draft.open("wb") as file:
            file.write(data)
            os.fsync(file.fileno())
        draft.replace(path)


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


def _url() -> str:
    return f"{(os.environ.get('HF_ENDPOINT') or 'https://huggingface.co').rstrip('/')}/{WEIGHTS_PATH}"


def _by_hand(target: Path) -> str:
    return f"Fetch {_url()} on a machine that is online and copy it to {target}"
