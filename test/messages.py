"""A picture in every encoding, as objects with the fields of ROS's messages."""

import struct
from types import SimpleNamespace as Fields

import cv2
import numpy as np

PATTERNS = ("rggb", "bggr", "gbrg", "grbg")
COLOUR = (
    "bgr8",
    "8UC3",
    "rgb8",
    "bgra8",
    "rgba8",
    "bgr16",
    "rgb16",
    "yuv422",
    "yuv422_yuy2",
    "uyvy",
    "yuyv",
    "nv12",
    "nv21",
)
COLOUR += tuple(f"bayer_{pattern}{bits}" for pattern in PATTERNS for bits in (8, 16))
GREY = ("mono8", "8UC1", "mono16")


def header(stamp=0.0, frame_id="camera"):
    return Fields(stamp=Fields(sec=int(stamp), nanosec=round(stamp % 1 * 1e9)), frame_id=frame_id)


def pixels_in(encoding, bgr):
    """The sides of `bgr` must be even."""
    height, width = bgr.shape[:2]
    luma, blue, red = np.split(
        cv2.cvtColor(bgr, cv2.COLOR_BGR2YUV_I420).ravel(), [height * width, height * width * 5 // 4]
    )
    luma, blue, red = luma.reshape(height, width), blue.reshape(height // 2, -1), red.reshape(height // 2, -1)
    if encoding.startswith("nv"):
        return np.vstack([luma, np.dstack([blue, red] if encoding == "nv12" else [red, blue]).reshape(-1, width)])
    if encoding[:2] in ("yu", "uy"):
        chroma = np.dstack([blue, red]).reshape(-1, width).repeat(2, axis=0)
        return np.dstack([chroma, luma] if encoding in ("yuv422", "uyvy") else [luma, chroma])
    if encoding.startswith("bayer"):
        sites = np.array(["bgr".index(site) for site in encoding[6:10]]).reshape(2, 2)
        values = np.take_along_axis(bgr, np.tile(sites, (height // 2, width // 2))[..., None], axis=2)
    elif encoding in GREY:
        values = cv2.cvtColor(bgr, cv2.COLOR_BGR2GRAY)
    else:
        order = encoding.rstrip("816").replace("8UC3", "bgr")
        values = cv2.cvtColor(bgr, cv2.COLOR_BGR2BGRA)[..., ["bgra".index(channel) for channel in order]]
    return values.astype(np.uint16) << 8 if encoding.endswith("16") else values


def raw(encoding, pixels, padding=0, big_endian=False, **stamped):
    rows = np.ascontiguousarray(pixels.byteswap() if big_endian else pixels).reshape(len(pixels), -1).view(np.uint8)
    rows, height = np.pad(rows, ((0, 0), (0, padding))), len(pixels) * 2 // 3 if encoding[:2] == "nv" else len(pixels)
    sizes = {"height": height, "width": pixels.shape[1], "step": rows.shape[1]}
    return Fields(header=header(**stamped), encoding=encoding, data=rows.tobytes(), is_bigendian=big_endian, **sizes)


def compressed(format, pixels, suffix=".png", before=b""):
    return Fields(header=header(), format=format, data=before + cv2.imencode(suffix, pixels)[1].tobytes())


def compressed_depth(metres):
    """As image_transport quantises 32FC1, with its default depth_quantization and depth_max."""
    scale = 100 * 101
    offset = 1 - scale / 10
    values = np.where(metres > 0, scale / np.maximum(metres, 1e-3) + offset, 0).astype(np.uint16)
    return compressed("32FC1; compressedDepth png", values, before=struct.pack("<iff", 0, scale, offset))


def info(width, height, binning=0, **stamped):
    roi, k = Fields(x_offset=0, y_offset=0, width=0, height=0), [500, 0, width / 2, 0, 500, height / 2, 0, 0, 1]
    return Fields(
        header=header(**stamped), width=width, height=height, k=k, roi=roi, binning_x=binning, binning_y=binning
    )
