"""Moves boxes from frame to frame with optical flow."""

import cv2
import numpy as np

from vision_memory_ros.records import Box

_PIXELS = 320 * 240
_GRID = np.array([(x, y) for x in np.linspace(0.2, 0.8, 4) for y in np.linspace(0.15, 0.85, 4)], np.float32)
_FLOW = {"winSize": (11, 11), "maxLevel": 3, "criteria": (cv2.TERM_CRITERIA_COUNT | cv2.TERM_CRITERIA_EPS, 10, 0.03)}
_MAX_RETURN_ERROR = 1.0
_MIN_POINTS = 3
_BLOCK = 8
_MIN_CHANGE = 12
_WHOLE = np.array([0, 0, 1, 1], np.float32)


def glance(image: np.ndarray) -> np.ndarray:
    """The small grey picture that flow and change are measured on."""
    grey = cv2.cvtColor(image, cv2.COLOR_BGR2GRAY)
    while grey.size > 2 * _PIXELS and min(grey.shape) > 4 * _BLOCK:
        grey = cv2.resize(grey, None, fx=0.5, fy=0.5, interpolation=cv2.INTER_AREA)
    return grey


def changed(before: np.ndarray, after: np.ndarray, box: np.ndarray = _WHOLE) -> bool:
    """Whether any block in the box, which is given in fractions of the frame, has changed."""
    found = changes(before, after)
    return bool(found[pixels(box, Box(0, 0, *found.shape[::-1])).slices].any())


def changes(before: np.ndarray, after: np.ndarray) -> np.ndarray:
    """For each small block, whether it differs by more than sensor noise does."""
    return blocks(cv2.absdiff(before, after)) > _MIN_CHANGE


def blocks(grey: np.ndarray) -> np.ndarray:
    return cv2.resize(grey, None, fx=1 / _BLOCK, fy=1 / _BLOCK, interpolation=cv2.INTER_AREA)


def fractions(box: Box, bounds: Box) -> np.ndarray:
    return np.array(box, np.float32) / np.tile(bounds[2:], 2).astype(np.float32)


def pixels(box: np.ndarray, bounds: Box) -> Box:
    return Box(*np.round(box * np.tile(bounds[2:], 2)).astype(int).tolist()).shared(bounds)


def follow(before: np.ndarray, after: np.ndarray, boxes: np.ndarray) -> np.ndarray:
    """Shifts each box, given in fractions of the frame, by the median flow of the points in it that flow back too.

    A box with too few such points stays where it was.
    """
    if not len(boxes):
        return boxes
    size = np.array(before.shape[::-1], np.float32)
    start = ((boxes[:, None, :2] + _GRID * boxes[:, None, 2:]) * size).reshape(-1, 2)
    end, forth, _ = cv2.calcOpticalFlowPyrLK(before, after, start, None, **_FLOW)  # type: ignore[call-overload]
    again, back, _ = cv2.calcOpticalFlowPyrLK(after, before, end, None, **_FLOW)  # type: ignore[call-overload]
    good = (forth & back).ravel().astype(bool) & (np.linalg.norm(again - start, axis=1) < _MAX_RETURN_ERROR)
    good, shifts = good.reshape(len(boxes), -1), ((end - start) / size).reshape(len(boxes), -1, 2)
    moved = boxes.copy()
    for index in np.flatnonzero(good.sum(axis=1) >= _MIN_POINTS):
        moved[index, :2] += np.median(shifts[index, good[index]], axis=0)
    return moved
