"""Fits the `seen` weights and the calibration constants by logistic regression, and again without each suite.

usage: python benchmarks/calibrate.py DATA CACHE

The candidates of each suite are kept in the folder CACHE, so a second fit takes seconds. Empty it when vision changes.
"""

import json
import sys
from collections.abc import Iterator
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

from suites import SCENES, SHOWN, Entry, load, taught  # isort: split

import numpy as np
from scipy.optimize import minimize

from vision_memory_ros.memory import calibration
from vision_memory_ros.memory.scorer import ABSENT, COLOUR, SEMANTIC, TEXTURE
from vision_memory_ros.records import Box
from vision_memory_ros.settings import Settings
from vision_memory_ros.vision.decode import read_image
from vision_memory_ros.vision.frame import Frame

FITTED = [COLOUR, TEXTURE, SEMANTIC]
# A wrong name for a look-alike that nobody taught is the costliest error, and the suites hold few of them.
UNTAUGHT_WEIGHT = 4


def trials(data: Path, suite: str) -> Iterator[tuple[str, float, list[Entry], list[Entry]]]:
    """Each trial's name, its weight in the fit, what is taught, and what is asked."""
    views, queries = load(data / suite)
    yield "whole", 1, views, queries
    if suite in SCENES:
        others = [
            {**query, "objects": []} for other in SCENES if other != suite for query in load(data / other)[1][::4]
        ]
        yield "foreign", 1, views, others
        firsts = list({view["name"]: view for view in reversed(views)}.values())
        yield "one view", 0.3, firsts, queries[::3]
        for start, name in enumerate(view["name"] for view in firsts[:3]):
            asked = [{**q, "objects": [o for o in q["objects"] if o["name"] == name]} for q in queries[start::3]]
            yield f"only {name}", 0.1, [view for view in views if view["name"] == name], asked


def collect(data: Path, suite: str, cache: Path) -> list[Entry]:
    if not (file := cache / f"{suite}.json").exists():
        collected = []
        for trial, weight, views, queries in trials(data, suite):
            with taught(views, threads=1) as memory:
                pipeline, gallery = memory.pipeline, memory.pipeline.curator.gallery()
                for query in queries:
                    frame = Frame(read_image(query["image"]))
                    patches = pipeline.backbone.scan(frame.image, memory.settings.search_patches)
                    candidates = [
                        {
                            "box": each.view.region.box,
                            "contenders": [
                                (c.name, c.views, c.parts.tolist()) for c in gallery.contenders(each) if not c.vetoed
                            ],
                        }
                        for each in pipeline.candidates(frame, patches, gallery)
                    ]
                    about = {
                        "suite": suite,
                        "trial": trial,
                        "weight": weight / len(queries),
                        "image": query["image"].name,
                    }
                    collected.append({**about, "objects": query["objects"], "candidates": candidates})
        file.write_text(json.dumps(collected))
    return list(json.loads(file.read_text()))


def truth(query: Entry, box: Box) -> str | None:
    """The right name for a candidate, "" if none is, and None if the labels do not say."""
    for thing in query["objects"]:
        if "box" not in thing:
            largest = max((Box(*each["box"]) for each in query["candidates"]), key=lambda each: each.area)
            return str(thing["name"]) if box.iou(largest) > 0.4 else None
        if thing.get("hard") and box.iou(Box(*thing["box"])) > 0.1:
            return None
        if box.iou(Box(*thing["box"])) >= 0.5:
            return str(thing["name"])
    return ""


def fit(queries: list[Entry]) -> tuple[list[float], dict[str, float]]:
    parts, views, right, weights = [], [], [], []
    for query in queries:
        for candidate in query["candidates"]:
            if candidate["contenders"] and (name := truth(query, Box(*candidate["box"]))) is not None:
                three = [*candidate["contenders"], *[("", 1, [0.0] * 7)] * 2][:3]
                parts.append([each[2] for each in three])
                views.append([each[1] for each in three])
                right.append([bool(name) and each[0] == name for each in three])
                weights.append(query["weight"] * (UNTAUGHT_WEIGHT if query["suite"] in SHOWN and not name else 1))
    given = np.array(parts[0][0]) != ABSENT
    scores, counts, labels, rows = np.maximum(parts, 0), np.array(views), np.array(right), np.arange(len(parts))
    gains = np.array(Settings().seen_weights) / np.array(Settings().seen_weights)[given].sum() * calibration.GAIN

    def loss(values: np.ndarray) -> float:
        gains[FITTED], (offset, few, share, floor) = values[:3], values[3:]
        odds = scores @ gains + offset + few / counts
        second, first = np.argsort(odds, axis=1)[:, -2:].T
        final = odds[rows, first] - share * np.maximum(odds[rows, second] - floor, 0)
        return float((np.logaddexp(0, final) - labels[rows, first] * final) @ weights + 3e-4 * values[:3] @ values[:3])

    start = [*gains[FITTED], -calibration.GAIN * calibration.CENTRE, calibration.FEW_VIEWS, 0.5, -6]
    values = minimize(loss, start, method="L-BFGS-B").x
    loss(values)
    gain = gains[given].sum()
    constants = dict(zip(("FEW_VIEWS", "RIVAL_SHARE", "RIVAL_FLOOR"), values[4:].tolist(), strict=True))
    return (gains / gains.sum()).tolist(), {"GAIN": gain, "CENTRE": -values[3] / gain, **constants}


def main(data: Path, cache: Path) -> None:
    cache.mkdir(parents=True, exist_ok=True)
    suites = (*SCENES, *SHOWN)
    with ProcessPoolExecutor(2) as pool:
        collected = pool.map(collect, [data] * len(suites), suites, [cache] * len(suites))
        queries = [query for suite in collected for query in suite]
    for without in (None, *suites):
        weights, constants = fit([query for query in queries if query["suite"] != without])
        figures = (f"{name} {value:.3f}" for name, value in constants.items())
        print(f"{f'without {without}' if without else 'all suites':<20}", np.round(weights, 3), *figures)


if __name__ == "__main__":
    main(*map(Path, sys.argv[1:]))
