"""Turns files and raw camera buffers into BGR images. Whatever cannot be read raises BadInput."""

import io
from pathlib import Path
from typing import Any

import cv2
import numpy as np
from PIL import Image

from vision_memory_ros.errors import BadInput
from vision_memory_ros.vision.frame import MAX_PIXELS

MAX_FILE_BYTES = 256 << 20
_FORMATS = ("JPEG", "PNG", "WEBP", "BMP", "TIFF")

# OpenCV names a Bayer pattern from its second row, ROS from its first.
_BAYER = {
    "rggb": cv2.COLOR_BayerBG2BGR,
    "bggr": cv2.COLOR_BayerRG2BGR,
    "gbrg": cv2.COLOR_BayerGR2BGR,
    "grbg": cv2.COLOR_BayerGB2BGR,
}
# Encoding: channels, bytes a channel, conversion.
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
    "bgr16": (3, 2, None),
    "rgb16": (3, 2, cv2.COLOR_RGB2BGR),
    **{f"bayer_{name}{8 * size}": (1, size, conversion) for name, conversion in _BAYER.items() for size in (1, 2)},
}
_PLANAR = {"nv12": cv2.COLOR_YUV2BGR_NV12, "nv21": cv2.COLOR_YUV2BGR_NV21}
_DEPTHS = {"16UC1": ("u2", 0.001), "mono16": ("u2", 0.001), "32FC1": ("f4", 1.0)}


def read_image(path: Path | str) -> np.ndarray:
    return decode_image(_read(Path(path)), str(path))


def decode_image(data: bytes, what: str = "the picture") -> np.ndarray:
    """As a photo viewer shows it: upright by its EXIF orientation, and white where it is transparent."""
    buffer = np.frombuffer(data, np.uint8)
    if (header := _header(buffer, what)).format in ("JPEG", "MPO"):
        _check_whole(header, what)
    # OpenCV gives either the orientation or the transparency.
    whole = decode_file(buffer, cv2.IMREAD_UNCHANGED, what) if _may_be_transparent(header) else None
    if whole is not None and whole.shape[2:] == (4,) and whole[..., 3].min() < (opaque := 256**whole.itemsize - 1):
        colour, cover = cv2.convertScaleAbs(whole[..., :3], alpha=255 / opaque), whole[..., 3] / np.float32(opaque)
        return cv2.blendLinear(colour, np.full_like(colour, 255), cover, 1 - cover)
    image = decode_file(buffer, cv2.IMREAD_COLOR | cv2.IMREAD_ANYDEPTH, what)
    if image.dtype not in (np.uint8, np.uint16):
        raise BadInput(f"{what} has {image.dtype} pixels; save it with 8 or 16 bits")
    return _eight_bits(image) if image.dtype == np.uint16 else image


def read_depth(path: Path | str) -> np.ndarray:
    """Metres, from a 16-bit PNG in millimetres."""
    depth = decode_file(np.frombuffer(_read(Path(path)), np.uint8), cv2.IMREAD_UNCHANGED, str(path))
    if depth.dtype != np.uint16 or depth.ndim != 2:
        raise BadInput(f"{path} is not depth: that is one 16-bit channel, in millimetres")
    return depth.astype(np.float32) / 1000


def decode_raw(data: Any, encoding: str, width: int, height: int, step: int, big_endian: bool = False) -> np.ndarray:
    """Decodes the fields of a `sensor_msgs/Image`. The result may share memory with `data`."""
    if encoding in _PLANAR:
        # Drivers disagree on whether a step counts the chroma that follows the luma.
        step = width if step == width * 3 // 2 and len(data) == step * height else step
        odd = width % 2 or height % 2
        return cv2.cvtColor(_rows(data, 0 if odd else width, height * 3 // 2, step, encoding), _PLANAR[encoding])
    if encoding not in _ENCODINGS:
        known = ", ".join([*_ENCODINGS, *_PLANAR])
        raise BadInput(f"the encoding {encoding[:40]!r} is not supported; these are: {known}")
    channels, size, conversion = _ENCODINGS[encoding]
    pixels = _rows(data, 0 if channels == 2 and width % 2 else width * channels * size, height, step, encoding)
    pixels = (_eight_bits(_numbers(pixels, "u2", big_endian)) if size == 2 else pixels).reshape(height, width, channels)
    return pixels if conversion is None else cv2.cvtColor(pixels, conversion)


def decode_raw_depth(data: Any, encoding: str, width: int, height: int, step: int, big_endian: bool) -> np.ndarray:
    """Metres, from the fields of a `sensor_msgs/Image`. What is invalid stays 0, NaN or infinite."""
    if encoding not in _DEPTHS:
        raise BadInput(f"depth is 16UC1 in millimetres or 32FC1 in metres, not {encoding[:40]!r}")
    number, metres = _DEPTHS[encoding]
    rows = _rows(data, width * np.dtype(number).itemsize, height, step, encoding)
    return np.asarray(_numbers(rows, number, big_endian) * np.float32(metres))


def decode_file(data: np.ndarray, flags: int, what: str) -> np.ndarray:
    _header(data, what)
    try:
        image = cv2.imdecode(data, flags)
    except cv2.error:
        image = None
    if image is None:
        raise BadInput(f"{what} is damaged, or cut short")
    return image


def _header(data: np.ndarray, what: str) -> Image.Image:
    """Refuses a huge picture before it is unpacked, which OpenCV can do only by a variable set before it loads."""
    try:
        header = Image.open(io.BytesIO(data.tobytes()), formats=_FORMATS)
    except Image.DecompressionBombError:
        header = None
    except (OSError, ValueError):
        raise BadInput(f"{what} is empty or damaged, or not a JPEG, PNG, WebP, BMP or TIFF image") from None
    if not header or header.width * header.height > MAX_PIXELS:
        raise BadInput(f"{what} has more than {MAX_PIXELS:,} pixels")
    return header


def _check_whole(jpeg: Image.Image, what: str) -> None:
    """OpenCV 4.5 fills in what is missing. At the smallest scale, reading it through costs little."""
    try:
        jpeg.draft("L", (1, 1))
        jpeg.load()
    except OSError:
        raise BadInput(f"{what} is damaged, or cut short") from None


def _may_be_transparent(header: Image.Image) -> bool:
    return header.mode.endswith("A") or "transparency" in header.info


def _rows(data: Any, length: int, height: int, step: int, encoding: str) -> np.ndarray:
    """`height` rows of `length` bytes, without their padding."""
    buffer = np.frombuffer(data, np.uint8)
    if not 0 < length <= step or not 0 < len(buffer) == step * height:
        raise BadInput(f"{len(buffer)} bytes with a step of {step} do not fit the size of this {encoding} image")
    return buffer.reshape(height, step)[:, :length]


def _numbers(rows: np.ndarray, number: str, big_endian: bool) -> np.ndarray:
    return np.ascontiguousarray(rows).view((">" if big_endian else "<") + number).astype(number, copy=False)


def _eight_bits(values: np.ndarray) -> np.ndarray:
    # Many cameras put 10 or 12 bits at the bottom of the 16, which would otherwise be black.
    brightest = values[::8].max()
    bits = next(bits for bits in (10, 12, 16) if brightest < 2**bits)
    return cv2.convertScaleAbs(values, alpha=2 ** (8 - bits))


def _read(path: Path) -> bytes:
    try:
        if path.stat().st_size > MAX_FILE_BYTES or not path.is_file():
            raise BadInput(f"{path} is not a file of {MAX_FILE_BYTES >> 20} MB at most")
        return path.read_bytes()
    except OSError as error:
        raise BadInput(f"cannot read {path}: {error.strerror}") from None
