"""The salience gate: whether a sentence is more like the examples to keep than like those to drop."""

import hashlib
from collections.abc import Sequence

import numpy as np

from vision_memory_ros.models.weights import write_whole
from vision_memory_ros.text.embedder import WIDTH, Embedder

# Of the kernel, in cosine. An example decides for sentences about this near to it.
_REACH = 0.15
_RIDGE = 0.02
# Losing a statement is worse than reviewing some chatter.
CUT = -0.1


class Gate:
    """Kernel ridge regression on the likeness to each example, so that an example added to the file takes effect."""

    def __init__(self, embedder: Embedder, keep: Sequence[str], drop: Sequence[str]) -> None:
        self._embedder, self._sentences = embedder, [*keep, *drop]
        cached = embedder.cache / f"examples-{hashlib.sha256(repr(self._sentences).encode()).hexdigest()[:16]}.f32"
        if not cached.exists():
            write_whole(cached, embedder.queries(map(_plain, self._sentences)).tobytes())
        self._vectors = np.fromfile(cached, np.float32).reshape(-1, WIDTH)
        labels = np.repeat([1.0, -1.0], [len(keep), len(drop)])
        self._weights = np.linalg.solve(self._likeness(self._vectors) + _RIDGE * np.eye(len(labels)), labels)

    def salience(self, text: str) -> tuple[float, str]:
        """From about -1, drop, to 1, keep; and the nearest example."""
        likeness = self._likeness(self._embedder.query(_plain(text)))
        return float(likeness @ self._weights), self._sentences[int(likeness.argmax())]

    def _likeness(self, vectors: np.ndarray) -> np.ndarray:
        return np.asarray(np.exp((vectors @ self._vectors.T - 1) / _REACH))


def _plain(text: str) -> str:
    """Speech recognisers give no closing stop, so it must not count."""
    return text.strip().rstrip(".!")
