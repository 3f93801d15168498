"""Reads QR codes, barcodes and markers."""

import functools
import logging
from collections.abc import Iterator
from typing import Any

import cv2
import numpy as np
import zxingcpp

from vision_memory_ros.records import Box, Text

_FORMATS = {"qr": ("QRCode", "DataMatrix"), "barcode": ("EAN13", "EAN8", "UPCA", "UPCE", "Code128")}
_MARKERS = {"apriltag_36h11": "DICT_APRILTAG_36h11"} | {f"aruco_{n}x{n}": f"DICT_{n}X{n}_250" for n in (4, 5, 6, 7)}
_UPC_AS_EAN = 13


def read_codes(image: np.ndarray, kinds: list[str]) -> Iterator[Text]:
    """A marker reads as its kind and number, such as "aruco_4x4:23"."""
    grey = cv2.cvtColor(image, cv2.COLOR_BGR2GRAY)
    if names := [name for kind in kinds for name in _FORMATS.get(kind, ())]:
        for code in zxingcpp.read_barcodes(grey, zxingcpp.barcode_formats_from_str(",".join(names))):
            corners = (
                getattr(code.position, name) for name in ("top_left", "top_right", "bottom_left", "bottom_right")
            )
            box = _around([(corner.x, corner.y) for corner in corners])
            yield Text(code.text, box)
            if len(code.text) == _UPC_AS_EAN and code.text.isdecimal() and code.text[0] == "0":
                # The 12 digits printed under a UPC.
                yield Text(code.text[1:], box)
    for kind in (kind for kind in kinds if kind in _MARKERS):
        outlines, numbers = _markers(grey, _MARKERS[kind])[:2]
        for corners, number in zip(outlines, () if numbers is None else numbers.ravel(), strict=True):
            yield Text(f"{kind}:{number}", _around(corners))


def _markers(grey: np.ndarray, name: str) -> Any:
    if not (aruco := _aruco()):
        return (), None
    dictionary = aruco.getPredefinedDictionary(getattr(aruco, name))
    # OpenCV 4.7 turned the function into a class.
    modern = hasattr(aruco, "ArucoDetector")
    settings = aruco.DetectorParameters() if modern else aruco.DetectorParameters_create()
    # A wrong number would name the object with full confidence.
    settings.errorCorrectionRate, settings.maxErroneousBitsInBorderRate = 0, 0.1
    if modern:
        return aruco.ArucoDetector(dictionary, settings).detectMarkers(grey)
    return aruco.detectMarkers(grey, dictionary, parameters=settings)


@functools.cache
def _aruco() -> Any:
    if not hasattr(cv2, "aruco"):
        logging.getLogger(__name__).warning("Markers are not read: that needs OpenCV 4.7, or its contrib modules")
    return getattr(cv2, "aruco", None)


def _around(corners: Any) -> Box:
    return Box(*cv2.boundingRect(np.array(corners, np.float32).reshape(-1, 2)))
