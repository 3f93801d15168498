"""Turns files and raw camera buffers into BGR images. Whatever cannot be read raises BadInput."""

from pathlib import Path
from typing import Any

import cv2
import numpy as np

from vision_memory_ros.errors import BadInput
from vision_memory_ros.vision import MAX_PIXELS

MAX_FILE_BYTES = 256 << 20

# Encoding: channels, bytes a channel, conversion. OpenCV names a Bayer pattern from its second row, ROS from its first.
_ENCODINGS: dict[str, tuple[int, int, int | None]] = {
    "bgr8": (3, 1, None),
    "8UC3": (3, 1, None),
    "rgb8": (3, 1, cv2.COLOR_RGB2BGR),
    "bgra8": (4, 1, cv2.COLOR_BGRA2BGR),
    "rgba8": (4, 1, cv2.COLOR_RGBA2BGR),
    "mono8": (1, 1, cv2.COLOR_GRAY2BGR),
    "8UC1": (1, 1, cv2.COLOR_GRAY2BGR),
    "mono16": (1, 2, cv2.COLOR_GRAY2BGR),
    "yuv422": (2, 1, cv2.COLOR_YUV2BGR_UYVY),
    "uyvy": (2, 1, cv2.COLOR_YUV2BGR_UYVY),
    "yuv422_yuy2": (2, 1, cv2.COLOR_YUV2BGR_YUY2),
    "yuyv": (2, 1, cv2.COLOR_YUV2BGR_YUY2),
    "bayer_rggb8": (1, 1, cv2.COLOR_BayerBG2BGR),
    "bayer_bggr8": (1, 1, cv2.COLOR_BayerRG2BGR),
    "bayer_gbrg8": (1, 1, cv2.COLOR_BayerGR2BGR),
    "bayer_grbg8": (1, 1, cv2.COLOR_BayerGB2BGR),
}


def read_image(path: Path | str) -> np.ndarray:
    """Upright by its EXIF orientation, as a photo viewer shows it."""
    return _read(Path(path), cv2.IMREAD_COLOR)


def read_depth(path: Path | str) -> np.ndarray:
    """Metres, from a 16-bit PNG in millimetres."""
    depth = _read(Path(path), cv2.IMREAD_UNCHANGED)
    if depth.dtype != np.uint16 or depth.ndim != 2:
        raise BadInput(f"{path} is not depth: that is one 16-bit channel, in millimetres")
    return depth.astype(np.float32) / 1000


def decode_raw(data: Any, encoding: str, width: int, height: int, step: int, big_endian: bool = False) -> np.ndarray:
    """Decodes the fields of a `sensor_msgs/Image`. The result may share memory with `data`."""
    if encoding not in _ENCODINGS:
        raise BadInput(f"the encoding {encoding[:40]!r} is not supported; these are: {', '.join(_ENCODINGS)}")
    channels, size, conversion = _ENCODINGS[encoding]
    buffer, row = np.frombuffer(data, np.uint8), width * channels * size
    if not 0 < row <= step or not 0 < len(buffer) == step * height or (channels == 2 and width % 2):
        raise BadInput(f"{len(buffer)} bytes with a step of {step} are not a {width} x {height} {encoding} image")
    pixels = buffer.reshape(height, step)[:, :row]
    if size == 2:
        pixels = pixels[:, 0 if big_endian else 1 :: 2]
    pixels = pixels.reshape(height, width, channels)
    return pixels if conversion is None else cv2.cvtColor(pixels, conversion)


def _read(path: Path, flags: int) -> np.ndarray:
    try:
        if path.stat().st_size > MAX_FILE_BYTES:
            raise BadInput(f"{path} is over {MAX_FILE_BYTES >> 20} MB")
        image = cv2.imdecode(np.fromfile(path, np.uint8), flags)
    except OSError as error:
        raise BadInput(f"cannot read {path}: {error.strerror}") from None
    except cv2.error:
        raise BadInput(f"{path} is empty, or has more than {MAX_PIXELS:,} pixels") from None
    if image is None:
        raise BadInput(f"{path} is damaged, or not a JPEG, PNG, WebP, BMP or TIFF image")
    return image
