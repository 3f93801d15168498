"""E5-small-v2, which turns English sentences into unit vectors."""

from collections.abc import Iterable
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
from tokenizers import Tokenizer

from vision_memory_ros.models.providers import CPU
from vision_memory_ros.models.weights import WEIGHTS, Download, write_whole
from vision_memory_ros.settings import Settings

WIDTH = 384
_SOURCE = "intfloat/e5-small-v2", "ffb93f3bd4047442299a41ebb6fa998a38507c52"
_WEIGHTS = Download(*_SOURCE, WEIGHTS, "45bfa60070649aae2244fbc9d508537779b93b6f353c17b0f95ceccb1c5116c1", 133_466_304)
_TOKENIZER = Download(
    *_SOURCE, "tokenizer.json", "d241a60d5e8f04cc1b2b3e9ef7a4921b27bf526d9f6050ab90f9267a1f9e5c66", 711_396
)
_GRAPH_VERSION = 1
_MOST_TOKENS = 256


def is_ready() -> bool:
    """Whether the model has been fetched and converted."""
    return _graph().exists()


def _graph() -> Path:
    return _WEIGHTS.cache / f"cpu-{_GRAPH_VERSION}.onnx"


class Embedder:
    """Safe to share between threads. Making one downloads the model the first time, or raises VisionMemoryError."""

    def __init__(self, settings: Settings) -> None:
        folder = Path(settings.text_model_dir).expanduser() if settings.text_model_dir else None
        self._tokenizer = Tokenizer.from_str(_TOKENIZER.read(folder).decode())
        self._tokenizer.enable_truncation(_MOST_TOKENS)
        self.cache = _WEIGHTS.cache
        if not (graph := _graph()).exists():
            from vision_memory_ros.text.graph import build_graph  # onnx, which a warm start never needs

            write_whole(graph, build_graph(_WEIGHTS.tensors(folder)))
        # A sentence to a thread: there is no padding, and no vector depends on the others of a batch.
        self._session, self._threads = CPU.session(graph, 1), settings.thread_count

    def query(self, text: str) -> np.ndarray:
        """For a question, and for sentences that are compared with each other."""
        return self._vector(f"query: {text}")

    def queries(self, texts: Iterable[str]) -> np.ndarray:
        return self._vectors([f"query: {text}" for text in texts])

    def passages(self, texts: Iterable[str]) -> np.ndarray:
        """For what may answer a question."""
        return self._vectors([f"passage: {text}" for text in texts])

    def _vectors(self, texts: list[str]) -> np.ndarray:
        with ThreadPoolExecutor(self._threads, "embed") as workers:
            return np.array(list(workers.map(self._vector, texts)), np.float32).reshape(-1, WIDTH)

    def _vector(self, text: str) -> np.ndarray:
        ids = np.array([self._tokenizer.encode(text).ids], np.int64)
        vector = self._session.run(None, {"ids": ids})[0][0]
        return np.asarray(vector / np.linalg.norm(vector))
