"""From a camera's messages to frames. It needs only their fields, so it serves a bag as it does a topic."""

from __future__ import annotations

import struct
from dataclasses import replace
from typing import Any

import cv2
import numpy as np

from vision_memory_ros.errors import BadInput
from vision_memory_ros.vision.decode import decode_file, decode_raw, decode_raw_depth
from vision_memory_ros.vision.frame import Frame, Intrinsics

IMAGE_TYPES = ("sensor_msgs/msg/Image", "sensor_msgs/msg/CompressedImage")

# compressedDepth starts with its format, and the two numbers that turn 16-bit inverse depth back into metres.
_DEPTH_HEADER = struct.Struct("<iff")


def stamp_of(message: Any) -> float:
    return float(message.header.stamp.sec + message.header.stamp.nanosec / 1e9)


def frame_of(image: Any) -> Frame:
    """From an Image or a CompressedImage. Raises BadInput if it is malformed."""
    pixels = _decompressed(image) if hasattr(image, "format") else decode_raw(*_fields(image))
    return Frame(pixels, stamp=stamp_of(image), frame_id=image.header.frame_id)


def with_depth(frame: Frame, depth: Any, info: Any) -> Frame:
    """Raises BadInput, saying why, if they do not belong to the frame: a size from them would be wrong."""
    if info is None:
        raise BadInput("there is depth but no camera_info")
    for what, message in (("depth", depth), ("camera_info", info)):
        ours, theirs = frame.frame_id.lstrip("/"), message.header.frame_id.lstrip("/")
        if ours and theirs and ours != theirs:
            raise BadInput(f"the {what} is in the frame {theirs}, the image in {ours}; use the one aligned to colour")
    width, height = frame.bounds[2:]
    across, down, roi = max(info.binning_x, 1), max(info.binning_y, 1), info.roi
    if (size := ((roi.width or info.width) // across, (roi.height or info.height) // down)) != (width, height):
        raise BadInput(f"the camera_info is for {size[0]} x {size[1]}, the image is {width} x {height}")
    fx, _, cx, _, fy, cy = map(float, info.k[:6])
    intrinsics = Intrinsics(fx / across, fy / down, (cx - roi.x_offset) / across, (cy - roi.y_offset) / down)
    metres = _decompressed_depth(depth) if hasattr(depth, "format") else decode_raw_depth(*_fields(depth))
    return replace(frame, depth=metres, intrinsics=intrinsics)


def _fields(image: Any) -> tuple[Any, str, int, int, int, bool]:
    return image.data, image.encoding, image.width, image.height, image.step, bool(image.is_bigendian)


def _decompressed(image: Any) -> np.ndarray:
    """image_transport writes the format as "ENCODING; CODEC compressed ORDER"."""
    encoding, _, codec = image.format.partition(";")
    if "compressedDepth" in codec:
        raise BadInput("compressedDepth is depth, not a colour image")
    data, what = np.frombuffer(image.data, np.uint8), "the compressed image"
    if encoding.startswith("bayer"):
        mosaic = decode_file(data, cv2.IMREAD_GRAYSCALE, what)
        height, width = mosaic.shape
        return decode_raw(mosaic, f"{encoding[:10]}8", width, height, width)
    # Unturned, since depth and camera_info are.
    pixels = decode_file(data, cv2.IMREAD_COLOR | cv2.IMREAD_IGNORE_ORIENTATION, what)
    return cv2.cvtColor(pixels, cv2.COLOR_RGB2BGR) if "compressed rgb" in codec else pixels


def _decompressed_depth(depth: Any) -> np.ndarray:
    encoding, _, codec = depth.format.partition(";")
    if "rvl" in codec:
        raise BadInput("compressedDepth is read as png, not rvl")
    data, skipped = np.frombuffer(depth.data, np.uint8), _DEPTH_HEADER.size * ("compressedDepth" in codec)
    values = decode_file(data[skipped:], cv2.IMREAD_UNCHANGED, "the compressed depth")
    if values.dtype != np.uint16 or values.ndim != 2 or (encoding == "32FC1" and not skipped):
        raise BadInput(f"{depth.format[:60]!r} does not hold 16-bit depth")
    if encoding != "32FC1":
        return np.asarray(values * np.float32(0.001))
    _, scale, offset = _DEPTH_HEADER.unpack_from(data.data)
    with np.errstate(all="ignore"):
        return np.where(values > 0, np.float32(scale) / (values - np.float32(offset)), np.float32(0))
