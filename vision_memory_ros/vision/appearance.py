"""An object's shape, colour, size, texture and aspect, measured inside its mask: as descriptors, and in words."""

import math

import cv2
import numpy as np

from vision_memory_ros.kernels import kernel
from vision_memory_ros.records import Appearance, Box
from vision_memory_ros.vision.backbone import resized, unit
from vision_memory_ros.vision.frame import Frame, Region
from vision_memory_ros.vision.geometry import locate

_SIDE = 96
_NEIGHBOURS = ((-1, -1), (-1, 0), (-1, 1), (0, 1), (1, 1), (1, 0), (1, -1), (0, -1))
_COLOUR_BINS = (4, 10, 10)
_BLURS = [np.eye(bins) + 0.18 * (np.eye(bins, k=1) + np.eye(bins, k=-1)) for bins in _COLOUR_BINS]
_COLOUR_BLUR = np.kron(np.kron(_BLURS[0], _BLURS[1]), _BLURS[2]).astype(np.float32)
_HUE_BINS = np.linspace(0, 2 * np.pi, 24, endpoint=False, dtype=np.float32)
# Each name holds up to this hue, in degrees.
_HUES = {15: "red", 40: "orange", 72: "yellow", 170: "green", 260: "blue", 310: "purple", 340: "pink", 361: "red"}
_COLOUR_WORDS = (*_HUES.values(), "brown", "black", "grey", "white")


class Measures:
    """The words are found at once; the descriptors, which an unknown object does not need, on request.

    `shape`, `colour` and `texture` are unit vectors. `elongation` is length over breadth, at any rotation.
    """

    def __init__(self, frame: Frame, region: Region) -> None:
        image, mask = cut_out(frame, region, _SIDE / math.sqrt(region.box.area))
        # The border mixes in the background.
        core = cv2.erode(mask, np.ones((5, 5), np.uint8), borderValue=(0,))
        self._inside = (core if core.any() else mask) > 0
        self._pixels = image[self._inside][None, ::3].astype(np.float32) / 255
        self._grey = cv2.GaussianBlur(cv2.cvtColor(image, cv2.COLOR_BGR2GRAY), (0, 0), 1)
        self.shape, shape, self.elongation = _shape(mask)
        located = locate(frame, region)
        self.solid, size = located.solid if located else None, located.size_m if located else None
        aspect = round(region.box.width / region.box.height, 2)
        self.words = Appearance(
            shape, _colour_word(self._pixels), _texture_word(self._grey, self._inside), aspect, size
        )

    def colour(self) -> np.ndarray:
        return unit(np.concatenate([_colour(self._pixels), _hue(self._pixels)]))

    def texture(self) -> np.ndarray:
        return unit(np.sqrt(_patterns(self._grey, self._inside)))


def cut_out(frame: Frame, region: Region, scale: float) -> tuple[np.ndarray, np.ndarray]:
    """The region's pixels and mask, scaled."""
    image = resized(frame.image[region.box.slices], region.box.width * scale, region.box.height * scale)
    return image, region.mask_at(image.shape[1], image.shape[0])


def sharpness(frame: Frame, box: Box) -> float:
    """How much of the steepest edges a slight blur takes away, at the size the model sees: near 0 if blurred."""
    box = box.grown(max(box[2:]) // 10).shared(frame.bounds)
    scale = min(1.5 * _SIDE / math.sqrt(box.area), 1)
    image = resized(frame.image[box.slices], box.width * scale, box.height * scale)
    grey = cv2.cvtColor(image, cv2.COLOR_BGR2GRAY).astype(np.float32)
    sharp, soft = (
        np.array([np.quantile(np.abs(np.diff(each, axis=axis)), 0.995) for axis in (0, 1) if each.shape[axis] > 1])
        for each in (grey, cv2.GaussianBlur(grey, (0, 0), 1.5))
    )
    return float((1 - soft / (sharp + 1e-3)).min())


def _shape(mask: np.ndarray) -> tuple[np.ndarray, str, float]:
    """How much the contour fills its rectangle, its hull and its circle: none depends on rotation or scale."""
    contour = max(cv2.findContours(mask, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)[0], key=cv2.contourArea)
    hull = cv2.convexHull(contour)
    breadth, length = sorted(max(side, 1.0) for side in cv2.minAreaRect(hull)[1])
    areas = np.array([length * breadth, cv2.contourArea(hull), math.pi * cv2.minEnclosingCircle(hull)[1] ** 2])
    fills = np.minimum(cv2.contourArea(contour) / np.maximum(areas, 1), 1)
    rectangle, solidity, _ = fills
    if solidity < 0.85:
        word = "irregular"
    elif rectangle > 0.84:
        word = "square" if length < 1.2 * breadth else "rectangular"
    elif rectangle > 0.68:
        word = "round" if length < 1.2 * breadth else "oval"
    else:
        word = "triangular" if rectangle < 0.6 else "irregular"
    # As angles, so that the dot product of two shapes falls as their fills part.
    return unit(np.concatenate([np.cos(fills * np.pi), np.sin(fills * np.pi)])), word, length / breadth


def _colour(pixels: np.ndarray) -> np.ndarray:
    """A soft Lab histogram, evened for exposure, with finer bins near grey, where most objects are."""
    gain = np.clip(0.78 / max(float(np.quantile(pixels.max(axis=2), 0.9)), 0.01), 0.5, 3)
    lab = cv2.cvtColor(np.minimum(pixels * np.float32(gain), 1), cv2.COLOR_BGR2Lab)
    lab[..., 1:] = np.clip(np.sign(lab[..., 1:]) * (np.sqrt(np.abs(lab[..., 1:]) + 4) - 2), -7.4, 7.4)
    counts = cv2.calcHist([lab], [0, 1, 2], None, _COLOUR_BINS, [0, 100.1, -7.5, 7.5, -7.5, 7.5])
    return unit(np.sqrt(_COLOUR_BLUR @ counts.ravel()))


def _hue(pixels: np.ndarray) -> np.ndarray:
    """A soft histogram of hue in which vivid pixels count most, however few: the green of a mostly black board."""
    light, green_red, blue_yellow = cv2.cvtColor(pixels, cv2.COLOR_BGR2Lab)[0].T
    vivid = np.minimum(np.hypot(green_red, blue_yellow) / (light + 20) / 0.4, 1) ** 2
    counts = vivid @ np.exp(10 * (np.cos(np.arctan2(blue_yellow, green_red)[:, None] - _HUE_BINS) - 1)) / len(light)
    # The floor makes grey things alike, whatever the tint of the light.
    return unit(np.sqrt(counts + 0.002))


def _colour_word(pixels: np.ndarray) -> str:
    hue, saturation, value = cv2.cvtColor(pixels, cv2.COLOR_BGR2HSV)[0].T
    words = np.searchsorted(list(_HUES), hue, side="right")
    red = _COLOUR_WORDS.index("red")
    words[words == len(_HUES) - 1] = red
    words[(words == red) & (saturation < 0.45) & (value > 0.5)] = _COLOUR_WORDS.index("pink")
    words[(words == _COLOUR_WORDS.index("orange")) & (value < 0.65)] = _COLOUR_WORDS.index("brown")
    plain = (saturation < 0.2) | (saturation * value < 0.08)
    words[plain] = _COLOUR_WORDS.index("black") + np.searchsorted([0.25, 0.65], value[plain])
    return _COLOUR_WORDS[np.bincount(words).argmax()]


def _texture_word(grey: np.ndarray, inside: np.ndarray) -> str:
    edges = np.abs(cv2.Laplacian(grey, cv2.CV_16S, ksize=3))[inside]
    return "smooth" if (edges < 12).mean() > 0.75 else "patterned" if (edges > 40).mean() > 0.1 else "rough"


@kernel
def _patterns(grey: np.ndarray, inside: np.ndarray) -> np.ndarray:
    """Histograms of rotation-invariant local binary patterns, at two radii."""
    counts, bottom, right = np.zeros((2, 10)), grey.shape[0] - 1, grey.shape[1] - 1
    for y, x in zip(*np.nonzero(inside)):  # noqa: B905 - Numba's zip takes no `strict`
        for ring, radius in enumerate((2, 5)):
            brighter = flips = 0
            last = False
            for step, (down, across) in enumerate(_NEIGHBOURS):
                other = grey[min(max(y + down * radius, 0), bottom), min(max(x + across * radius, 0), right)]
                bright = other > grey[y, x] + 5
                brighter, flips, last = brighter + bright, flips + (step > 0 and bright != last), bright
            # Round a whole ring the flips are even, so two or fewer here are two or fewer there.
            counts[ring, brighter if flips <= 2 else 9] += 1
    return counts.ravel()
