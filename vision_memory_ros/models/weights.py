"""Downloads or finds a model's files, and checks them."""

import hashlib
import os
import tempfile
from pathlib import Path
from typing import NamedTuple

import numpy as np

from vision_memory_ros.errors import VisionMemoryError
from vision_memory_ros.settings import cache_path

WEIGHTS = "model.safetensors"


class Download(NamedTuple):
    """One file of a model on the hub. A `folder`, if one is given, must have it; otherwise the cache gets it."""

    repository: str
    commit: str
    name: str
    sha256: str
    size: int

    @property
    def model(self) -> str:
        return self.repository.rpartition("/")[2]

    @property
    def cache(self) -> Path:
        return cache_path() / self.model

    def read(self, folder: Path | None) -> bytes:
        """Raises VisionMemoryError, saying what to copy where, if it cannot be had."""
        self.cache.mkdir(parents=True, exist_ok=True)
        path = (folder or self.cache) / self.name
        if not path.exists():
            if folder:
                raise VisionMemoryError(f"the model folder has no {self.name}. {self._by_hand(path)}")
            write_whole(path, self._checked(self._fetched(path), path))
        return self._checked(path.read_bytes(), path)

    def tensors(self, folder: Path | None) -> dict[str, np.ndarray]:
        from safetensors.numpy import load

        return load(self.read(folder))

    def _fetched(self, target: Path) -> bytes:
        import requests
        from tqdm import tqdm

        data = bytearray()
        try:
            with requests.get(self._url, stream=True, timeout=(10, 300)) as response:
                response.raise_for_status()
                with tqdm(desc=f"Downloading {self.model}", total=self.size, unit="B", unit_scale=True) as progress:
                    for chunk in response.iter_content(1 << 20):
                        data += chunk
                        progress.update(len(chunk))
                        if len(data) > self.size:
                            break
        except requests.RequestException as error:
            raise VisionMemoryError(
                f"the model could not be downloaded ({type(error).__name__}). {self._by_hand(target)}"
            ) from None
        return bytes(data)

    def _checked(self, data: bytes, target: Path) -> bytes:
        if hashlib.sha256(data).hexdigest() != self.sha256:
            raise VisionMemoryError(f"the model's {self.name} does not match its checksum. {self._by_hand(target)}")
        return data

    @property
    def _url(self) -> str:
        hub = (os.environ.get("HF_ENDPOINT") or "https://huggingface.co").rstrip("/")
        return f"{hub}/{self.repository}/resolve/{self.commit}/{self.name}"

    def _by_hand(self, target: Path) -> str:
        return f"Fetch {self._url} on a machine that is online and copy it to {target}"


def write_whole(path: Path, data: bytes) -> None:
    """Whole or not at all, so that an interrupted or parallel first start leaves no broken file."""
    with tempfile.TemporaryDirectory(dir=path.parent) as scratch:
        draft = Path(scratch, path.name)
        with draft.open("wb") as file:
            file.write(data)
            os.fsync(file.fileno())
        draft.replace(path)
