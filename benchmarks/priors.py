"""Fits what the package knows before anything is taught, and writes it to vision/priors.json.

usage: python benchmarks/priors.py DATA
"""

import json
import sys
from collections.abc import Sequence
from pathlib import Path

from suites import SCENES, SHOWN  # isort: split

import cv2
import numpy as np
from scipy.optimize import minimize
from scipy.special import logsumexp

from vision_memory_ros.evaluation import Label
from vision_memory_ros.lessons import read_suite
from vision_memory_ros.records import Box
from vision_memory_ros.settings import Settings
from vision_memory_ros.vision import priors
from vision_memory_ros.vision.backbone import PATCH, WIDTH, Backbone, resized, unit
from vision_memory_ros.vision.discover import cues
from vision_memory_ros.vision.frame import Frame
from vision_memory_ros.vision.model import load_backbone
from vision_memory_ros.vision.window import Window


def mean_detail(backbone: Backbone, images: list[np.ndarray]) -> np.ndarray:
    return np.mean([backbone.outputs(resized(each, 16 * PATCH, 16 * PATCH))[1][1:].mean(axis=0) for each in images], 0)


def hand(backbone: Backbone, held: list[np.ndarray], video: list[np.ndarray], others: list[np.ndarray]) -> np.ndarray:
    """Model-labelled: of the patches of hand-held objects, the cluster most often skin-coloured seeds a regression.

    It is fitted to darker and greyer copies too, so that it does not hang on the colour of the skin.
    """

    def tokens(image: np.ndarray, patches: int) -> np.ndarray:
        return backbone.scan(image, patches).features[..., :WIDTH]

    def skin(image: np.ndarray, grid: np.ndarray) -> np.ndarray:
        mask = cv2.inRange(cv2.cvtColor(image, cv2.COLOR_BGR2YCrCb), (50, 140, 95), (255, 168, 125))
        return resized(mask, grid.shape[1], grid.shape[0]).ravel()

    def fitted(rows: np.ndarray, on: np.ndarray) -> np.ndarray:
        weighted = rows.T * np.where(on, 0.25 / on.sum(), 0.75 / (~on).sum()).astype(np.float32)
        return np.linalg.solve(weighted @ rows + 3e-4 * np.eye(WIDTH), weighted @ on)

    grids = [tokens(image, 400) for image in held]
    rows, skins = np.vstack([grid.reshape(-1, WIDTH) for grid in grids]), np.concatenate([*map(skin, held, grids)])
    cv2.setRNGSeed(0)
    _, labels, centres = cv2.kmeans(rows, 30, None, (3, 30, 1e-3), 1, cv2.KMEANS_PP_CENTERS)
    seeds = unit(centres[np.argsort([-skins[labels.ravel() == each].mean() for each in range(30)])[:2]])
    head = fitted(rows, (rows @ seeds.T).max(axis=1) > 0.6)
    shown = [(image, patches) for image in held for patches in (150, 400)] + [(image, 1000) for image in video]
    copies = [
        np.vstack([tokens(change(image), patches).reshape(-1, WIDTH) for image, patches in shown])
        for change in (np.copy, lambda image: image // 3, lambda image: np.dstack([image[..., 1]] * 3))
    ]
    without = np.vstack([tokens(image, 300).reshape(-1, WIDTH) for image in others])
    for _ in range(3):
        on = np.concatenate([np.tile(copies[0] @ head > 0.5, len(copies)), np.zeros(len(without), bool)])
        head = fitted(np.vstack([*copies, without]), on)
    return head


def zoomed(image: np.ndarray, labels: Sequence[Label]) -> tuple[np.ndarray, list[Label]]:
    """As if the camera had come close to the largest object, or the fit would learn that objects are small."""
    box = max((label.box for label in labels), key=lambda box: box.area)
    kept = box.grown(max(box[2:]) // 4).shared(Frame(image).bounds)
    inside = (label.box.shared(kept) for label in labels)
    return image[kept.slices], [Label("", each._replace(x=each.x - kept.x, y=each.y - kept.y)) for each in inside]


def examples(
    backbone: Backbone, pictures: list[tuple[np.ndarray, Sequence[Label]]]
) -> list[tuple[np.ndarray, np.ndarray, np.ndarray]]:
    """For each labelled object that a cluster fits: all clusters' cues, those that fit it, those that fit none."""
    found = []
    for image, labels in pictures:
        patches = backbone.scan(image, Settings().search_patches)
        (clusters, table), scale = cues(patches), np.divide(image.shape[1::-1], patches.attention.shape[::-1])
        boxes = [Box(*each).scaled(*scale) for each in clusters.boxes.tolist()]
        overlaps = np.array([[label.box.iou(box) for box in boxes] for label in labels]).reshape(-1, len(boxes))
        found += [(table, row >= 0.55, overlaps.max(axis=0) < 0.45) for row in overlaps if row.max() >= 0.55]
    return found


def prominence(suites: list[list[tuple[np.ndarray, np.ndarray, np.ndarray]]]) -> np.ndarray:
    """Weights that rank each labelled object above the clusters that are none, by a softmax."""

    def loss(weights: np.ndarray) -> tuple[float, np.ndarray]:
        total, slope = 1e-3 * weights @ weights, 2e-3 * weights
        for suite in suites:
            for table, right, wrong in suite:
                for sign, rows in ((-1, table[right]), (1, table[right | wrong])):
                    whole = logsumexp(scores := rows @ weights)
                    total += sign * whole / len(suite)
                    slope = slope + sign * np.exp(scores - whole) @ rows / len(suite)
        return total, slope

    return minimize(loss, np.zeros(suites[0][0][0].shape[1]), jac=True, method="L-BFGS-B").x


def main(data: Path) -> None:
    backbone, suites = load_backbone(Settings()), {name: read_suite(data / name) for name in (*SCENES, *SHOWN, "coke")}

    def pictures(name: str, most: int) -> list[np.ndarray]:
        queries = suites[name].queries
        return [cv2.imread(str(query.image)) for query in queries[:: len(queries) // most]]

    def save(**arrays: np.ndarray) -> None:
        known = json.loads(priors.FILE.read_text()) | {name: each.round(4).tolist() for name, each in arrays.items()}
        priors.FILE.write_text(json.dumps(known) + "\n")

    save(
        mean_detail=mean_detail(backbone, [each for name in (*SCENES, *SHOWN) for each in pictures(name, 10)]).astype(
            float
        )
    )
    others = [each for name in ("lmo", "boards", "eth80", "dreambooth") for each in pictures(name, 25)]
    # In close-up too: a small, plain toy is much like skin there.
    boxed = [(cv2.imread(str(each.image)), each.box) for name in ("lmo", "boards") for each in suites[name].lessons]
    others += [Window.close_up(box).cut(image) for image, box in boxed]
    save(hand=hand(backbone, pictures("grocery", 50), pictures("coke", 20), others))
    scenes = [[(cv2.imread(str(image)), labels) for image, labels in suites[name].queries[1::2]] for name in SCENES]
    close = [zoomed(*picture) for scene in scenes for picture in scene[::2] if picture[1]]
    save(prominence=prominence([examples(backbone, each) for each in (*scenes, close)]))


if __name__ == "__main__":
    main(Path(sys.argv[1]))
