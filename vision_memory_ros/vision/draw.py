"""Draws answers on a picture."""

import itertools
import unicodedata
from collections.abc import Iterable, Mapping
from pathlib import Path

import cv2
import numpy as np

from vision_memory_ros.errors import VisionMemoryError
from vision_memory_ros.records import Layer, SeenObject

COLOURS = {
    Layer.STATIC: (255, 190, 90),
    Layer.DYNAMIC: (255, 150, 220),
    Layer.CONCEPTUAL: (110, 230, 110),
    Layer.AI: (60, 190, 255),
    Layer.NONE: (200, 200, 200),
}
_TITLES, _CELL = 280, 32
_FONT = cv2.FONT_HERSHEY_SIMPLEX


def annotated(image: np.ndarray, objects: Iterable[SeenObject]) -> np.ndarray:
    """A copy with each box in the colour of the layer that answered."""
    picture = image.copy()
    zoom = max(image.shape[1] / 800, 1)
    for seen in sorted(objects, key=lambda seen: seen.result.confidence):
        result, box, colour = seen.result, seen.box, COLOURS[seen.result.layer]
        label = f"{result.name}{'' if result.verified else '?'} {result.confidence:.2f}" if result.name else "unknown"
        label = f"#{seen.track_id} {_drawable(label)}"
        (width, height), below = cv2.getTextSize(label, _FONT, 0.45 * zoom, round(zoom))
        x, y = max(min(box.x, image.shape[1] - width - 4), 0), max(box.y - below, height + 3)
        cv2.rectangle(picture, box, colour, round(2 * zoom) if result.name else round(zoom))
        cv2.rectangle(picture, (x, y - height - 3), (x + width + 4, y + below), colour, cv2.FILLED)
        cv2.putText(picture, label, (x + 2, y), _FONT, 0.45 * zoom, (0, 0, 0), round(zoom), cv2.LINE_AA)
    return picture


def confusion_table(confusions: Mapping[tuple[str, str], int]) -> np.ndarray:
    """A row for each right name and a column for each given one: green if right, grey if unknown, red if wrong."""
    names = [*sorted({name for pair in confusions for name in pair} - {""}), ""]
    side = _TITLES + _CELL * len(names)
    picture = np.full((side, side, 3), 255, np.uint8)
    for place, name in enumerate(names):
        _write(picture, _drawable(name or "(unknown)")[-38:], 6, _TITLES + _CELL * place + 20)
    picture[:_TITLES] = np.rot90(picture[:, :_TITLES])
    _write(picture, "rows: what it is", 6, _TITLES - 32)
    _write(picture, "columns: what it was called", 6, _TITLES - 12)
    for (row, right), (column, given) in itertools.product(enumerate(names), repeat=2):
        count, x, y = confusions.get((right, given), 0), _TITLES + _CELL * column, _TITLES + _CELL * row
        colour = (150, 225, 150) if right == given else (140, 140, 255) if given else (205, 205, 205)
        picture[y : y + _CELL - 1, x : x + _CELL - 1] = colour if count else 245
        _write(picture, str(count or ""), x + 3, y + 20)
    return picture


class Film:
    """An MP4 file, made at the first picture and of that one's size."""

    def __init__(self, path: Path, rate: float) -> None:
        self._path, self._rate, self._writer = path, rate, cv2.VideoWriter()
        self._size: tuple[int, int] | None = None

    def add(self, picture: np.ndarray) -> None:
        if not self._size:
            self._size = picture.shape[1], picture.shape[0]
            self._path.parent.mkdir(parents=True, exist_ok=True)
            codec, rate = int.from_bytes(b"mp4v", "little"), round(self._rate, 2)
            if not self._writer.open(str(self._path.absolute()), codec, rate, self._size):
                raise VisionMemoryError(f"{self._path} cannot be written as an MP4 video")
        self._writer.write(cv2.resize(picture, self._size))

    def close(self) -> None:
        self._writer.release()


def write_jpeg(path: Path, image: np.ndarray) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(cv2.imencode(".jpg", image)[1].tobytes())


def _write(picture: np.ndarray, text: str, x: int, y: int) -> None:
    cv2.putText(picture, text, (x, y), _FONT, 0.42, (0, 0, 0), 1, cv2.LINE_AA)


def _drawable(text: str) -> str:
    """OpenCV 4's fonts have ASCII only."""
    bare = "".join(each for each in unicodedata.normalize("NFKD", text) if not unicodedata.combining(each))
    return bare.encode("ascii", "replace").decode()
