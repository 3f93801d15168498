"""Cuts an object out of its background."""

import cv2
import numpy as np

from vision_memory_ros.records import Box
from vision_memory_ros.vision import priors
from vision_memory_ros.vision.backbone import WIDTH, Backbone, Patches, colour_features, resized
from vision_memory_ros.vision.frame import Frame, Region
from vision_memory_ros.vision.window import Window

_TEACHING_CLOSE_UP = 224
_HAND_LEVEL = 0.45
_MIN_CONTRAST = 2.0
_SHADES = 8 * 32 * 32


def object_in_box(backbone: Backbone | None, frame: Frame, box: Box) -> Region:
    """What in the box is unlike its surroundings and is no hand, or all of the box if nothing is."""
    window = Window.close_up(box, _TEACHING_CLOSE_UP)
    pixels = window.cut(frame.image)
    patches, inside = backbone.look(pixels) if backbone else None, window.patch_cover(box)
    features = patches.features if patches else colour_features(pixels)
    if patches:
        inside = inside * ~holding_hand(patches, inside)
    belief = _spread(features, inside > 0.7, inside < 0.2, 2.0)
    belief = _spread(features, (inside > 0.5) & (belief > 0.6), (inside < 0.2) | (belief < 0.4), 0.3)
    allowed = window.cover(box)
    region = Region.around(outline(pixels, belief, allowed, allowed), window.box, box)
    return region if region and region.box.area > box.area / 4 else Region(box, np.full((8, 8), 255, np.uint8))


def holding_hand(patches: Patches, meant: np.ndarray) -> np.ndarray:
    """The patches of any hand that holds the thing `meant`, from 0 to 1 on each patch.

    What looks like a hand but is most of that thing, and ends with it, is a glove or a pink toy.
    """
    hand = patches.features[..., :WIDTH] @ priors.HAND > _HAND_LEVEL
    shared = (meant * hand).sum()
    return np.asarray(hand & (shared < 0.4 * meant.sum() or shared < 0.5 * hand.sum()))


def outline(pixels: np.ndarray, belief: np.ndarray, seed: np.ndarray, allowed: np.ndarray | float = 1.0) -> np.ndarray:
    """Turns a coarse belief, about 1 on the object and 0 off it, into the one blob that holds most of `seed`.

    Patches are too coarse for a tight box, so colours found inside and outside pull the border onto the real edge.
    """
    belief = resized(belief.astype(np.float32), pixels.shape[1], pixels.shape[0])
    lab = cv2.cvtColor(pixels, cv2.COLOR_BGR2Lab).astype(np.intp)
    shade = (lab[..., 0] >> 5 << 10) + (lab[..., 1] >> 3 << 5) + (lab[..., 2] >> 3)
    # The deeper inside, the surer: the belief's rim is often background.
    depth = cv2.distanceTransform((belief > 0.7).astype(np.uint8), cv2.DIST_L1, 3).clip(max=len(belief)) ** 2
    inside, outside = (
        np.bincount(shade.ravel(), sure.ravel(), _SHADES) / max(sure.sum(), 1) + 1e-4 for sure in (depth, belief < 0.3)
    )
    by_colour = cv2.GaussianBlur((inside / (inside + outside)).astype(np.float32)[shade], (0, 0), 2)
    count, labels = cv2.connectedComponents(((belief + by_colour - 0.5) * allowed > 0.5).astype(np.uint8))
    if count == 1:
        return np.zeros(labels.shape, bool)
    return np.asarray(labels == 1 + np.argmax(np.bincount(labels.ravel(), seed.ravel())[1:]))


def is_blank(pixels: np.ndarray) -> bool:
    return bool(cv2.meanStdDev(pixels)[1].max() < _MIN_CONTRAST)


def rim(rows: int, columns: int) -> np.ndarray:
    return np.pad(np.zeros((rows - 2, columns - 2), bool), 1, constant_values=True)


def _spread(features: np.ndarray, on: np.ndarray, off: np.ndarray, smoothing: float) -> np.ndarray:
    """Fits a ridge regression to patches weighted as on or off the object, and returns its belief about them all."""
    rows = features.reshape(-1, features.shape[-1])
    on, off = ((weights.ravel() / max(weights.sum(), 1e-6)).astype(np.float32) for weights in (on, off))
    weighted = rows * np.sqrt(on + off)[:, None]
    scatter = weighted.T @ weighted + np.eye(rows.shape[1], dtype=np.float32) * np.float32(smoothing / 20)
    return np.asarray(features @ np.linalg.solve(scatter, on @ rows))
