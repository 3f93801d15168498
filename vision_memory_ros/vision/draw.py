"""Draws answers on a picture."""

import unicodedata
from collections.abc import Iterable
from pathlib import Path

import cv2
import numpy as np

from vision_memory_ros.records import Layer, SeenObject

_COLOURS = {
    Layer.STATIC: (255, 190, 90),
    Layer.DYNAMIC: (255, 150, 220),
    Layer.CONCEPTUAL: (110, 230, 110),
    Layer.AI: (60, 190, 255),
    Layer.NONE: (200, 200, 200),
}
_FONT = cv2.FONT_HERSHEY_SIMPLEX


def annotated(image: np.ndarray, objects: Iterable[SeenObject]) -> np.ndarray:
    """A copy with each box in the colour of the layer that answered."""
    picture = image.copy()
    zoom = max(image.shape[1] / 800, 1)
    for seen in sorted(objects, key=lambda seen: seen.result.confidence):
        result, box, colour = seen.result, seen.box, _COLOURS[seen.result.layer]
        label = f"{result.name}{'' if result.verified else '?'} {result.confidence:.2f}" if result.name else "unknown"
        # OpenCV 4's fonts have ASCII only.
        bare = "".join(each for each in unicodedata.normalize("NFKD", label) if not unicodedata.combining(each))
        label = f"#{seen.track_id} {bare.encode('ascii', 'replace').decode()}"
        (width, height), below = cv2.getTextSize(label, _FONT, 0.45 * zoom, round(zoom))
        x, y = max(min(box.x, image.shape[1] - width - 4), 0), max(box.y - below, height + 3)
        cv2.rectangle(picture, box, colour, round(2 * zoom) if result.name else round(zoom))
        cv2.rectangle(picture, (x, y - height - 3), (x + width + 4, y + below), colour, cv2.FILLED)
        cv2.putText(picture, label, (x + 2, y), _FONT, 0.45 * zoom, (0, 0, 0), round(zoom), cv2.LINE_AA)
    return picture


def write_jpeg(path: Path, image: np.ndarray) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(cv2.imencode(".jpg", image)[1].tobytes())
