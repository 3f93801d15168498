"""Fits the `seen` weights and the calibration; scores each suite left out of the fit, and each part left out.

usage: python benchmarks/calibrate.py DATA CACHE

The candidates of each suite are kept in the folder CACHE, so a second fit takes seconds. Empty it when vision changes.
"""

import pickle
import sys
from collections.abc import Iterator
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path
from typing import NamedTuple

from suites import SCENES, SHOWN, taught  # isort: split

import numpy as np
from scipy.optimize import minimize

from vision_memory_ros.evaluation import Query, Tally
from vision_memory_ros.lessons import Lesson, read_suite
from vision_memory_ros.memory import calibration
from vision_memory_ros.memory.ranking import Contender, decide
from vision_memory_ros.memory.scorer import ABSENT, COLOUR, SEMANTIC, SHAPE, TEXTURE, Profile
from vision_memory_ros.pipeline import distinct
from vision_memory_ros.records import PARTS, Appearance, Box, SeenObject
from vision_memory_ros.settings import Settings
from vision_memory_ros.vision.decode import read_image
from vision_memory_ros.vision.frame import Frame
from vision_memory_ros.vision.search import propose
from vision_memory_ros.vision.track import Sighting

FITTED = [SHAPE, COLOUR, TEXTURE, SEMANTIC]
# A wrong name for a look-alike that nobody taught is the costliest error, and the suites hold few of them.
UNTAUGHT_WEIGHT = 3


class Case(NamedTuple):
    suite: str
    trial: str
    weight: float
    query: Query
    candidates: list[tuple[Box, list[Contender]]]

    def truth(self, box: Box) -> str | None:
        """The right name for a candidate, "" if none is, and None if the labels do not say."""
        for label in self.query.labels:
            if not label.box:
                largest = max((other for other, _ in self.candidates), key=lambda other: other.area)
                return label.name if box.iou(largest) > 0.4 else None
            if box.iou(label.box) >= (0.1 if label.hard else 0.5):
                return None if label.hard else label.name
        return ""


def trials(data: Path, suite: str) -> Iterator[tuple[str, float, list[Lesson], list[Query]]]:
    """Each trial's name, its weight in the fit, what is taught, and what is asked."""
    _, lessons, queries = read_suite(data / suite)
    yield "whole", 1, lessons, queries
    if suite in SCENES:
        others = (read_suite(data / other).queries[::4] for other in SCENES if other != suite)
        yield "foreign", 1, lessons, [Query(query.image, []) for queries in others for query in queries]
        firsts = {lesson.name: lesson for lesson in reversed(lessons)}
        yield "one view", 0.3, list(firsts.values()), queries[::3]
        for start, name in enumerate(list(firsts)[:3]):
            asked = [Query(q.image, [each for each in q.labels if each.name == name]) for q in queries[start::3]]
            yield "one concept", 0.1, [lesson for lesson in lessons if lesson.name == name], asked


def collect(data: Path, suite: str, cache: Path) -> list[Case]:
    if not (file := cache / suite).exists():
        cases = []
        for trial, weight, lessons, queries in trials(data, suite):
            with taught(lessons, threads=1) as memory:
                pipeline, gallery, settings = memory.pipeline, memory.pipeline.curator.gallery(), memory.settings
                for query in queries:
                    frame = Frame(read_image(query.image))
                    patches = pipeline.backbone.scan(frame.image, settings.search_patches)
                    proposals = propose(frame, patches, gallery.heads, settings.search_max_objects)
                    found = filter(None, (pipeline.candidate(frame, each, gallery) for each in proposals))
                    candidates = [(each.view.region.box, gallery.contenders(each)) for each in found]
                    cases.append(Case(suite, trial, weight / len(queries), query, candidates))
        file.write_bytes(pickle.dumps(cases))
    return pickle.loads(file.read_bytes())


def fit(cases: list[Case], without: int | None = None) -> tuple[np.ndarray, dict[str, float]]:
    """The weights and the constants; `without` holds one part's weight at 0."""
    parts, views, right, weights = [], [], [], []
    for case in cases:
        for box, contenders in case.candidates:
            allowed = [(each.name, each.views, each.parts) for each in contenders if not each.vetoed]
            if allowed and (name := case.truth(box)) is not None:
                names, counts, scores = zip(*[*allowed, *[(None, 1, np.zeros(len(PARTS)))] * 2][:3], strict=True)
                parts.append(scores)
                views.append(counts)
                right.append([each == name for each in names])
                weights.append(case.weight * (UNTAUGHT_WEIGHT if case.suite in SHOWN and not name else 1))
    given, rows, free = parts[0][0] != ABSENT, np.arange(len(parts)), np.arange(len(PARTS)) != without
    scores, counts, labels = np.maximum(parts, 0) * free, np.array(views), np.array(right)
    gains = np.array(Settings().seen_weights) / np.array(Settings().seen_weights)[given].sum() * calibration.GAIN

    def loss(values: np.ndarray) -> float:
        gains[FITTED], (offset, few, share, floor) = values[:-4], values[-4:]
        odds = scores @ gains + offset + few / counts
        second, first = np.argsort(odds, axis=1)[:, -2:].T
        final = odds[rows, first] - share * np.maximum(odds[rows, second] - floor, 0)
        return float(
            (np.logaddexp(0, final) - labels[rows, first] * final) @ weights + 1e-4 * values[:-4] @ values[:-4]
        )

    start = [*gains[FITTED], -(gains * free)[given].sum() * calibration.CENTRE, calibration.FEW_VIEWS, 0.5, -6]
    values = minimize(loss, start, method="L-BFGS-B").x
    gains[FITTED] = values[:-4]
    gain = (gains * free)[given].sum()
    constants = dict(zip(("FEW_VIEWS", "RIVAL_SHARE", "RIVAL_FLOOR"), values[-3:].tolist(), strict=True))
    return gains * free / (gains * free).sum(), {"GAIN": gain, "CENTRE": -values[-4] / gain, **constants}


def score(cases: list[Case], suite: str, weights: np.ndarray, constants: dict[str, float]) -> float:
    shipped = {name: getattr(calibration, name) for name in constants}
    vars(calibration).update(constants)
    profile, tally = Profile.seen(Settings(seen_weights=tuple(weights))), Tally(boxed=suite in SCENES)
    for case in (each for each in cases if (each.suite, each.trial) == (suite, "whole")):
        sightings = []
        for box, contenders in case.candidates:
            rescored = [each._replace(total=profile.pooled(each.parts[None])[0]) for each in contenders]
            result = decide(rescored, calibration.confidence, profile, Settings().threshold).result
            sightings += [Sighting(SeenObject(result, box, Appearance()), None)] if result.name else []
        tally.add(case.query.labels, [each.seen for each in distinct(sightings)])
    vars(calibration).update(shipped)
    return tally.figures()["score"]


def main(data: Path, cache: Path) -> None:
    cache.mkdir(parents=True, exist_ok=True)
    suites = (*SCENES, *SHOWN)
    with ProcessPoolExecutor(2) as pool:
        collected = pool.map(collect, [data] * len(suites), suites, [cache] * len(suites))
        cases = [case for suite in collected for case in suite]
    weights, constants = fit(cases)
    print("weights", weights.round(3), *(f"{name} {value:.3f}" for name, value in constants.items()))
    print(f"{'':<18}", *(f"{suite:>10}" for suite in suites))
    fits = {"fitted on all": [(weights, constants)] * len(suites)}
    fits["suite left out"] = [fit([case for case in cases if case.suite != suite]) for suite in suites]
    # The suites have neither depth nor context.
    for part in ("shape", "colour", "texture", "aspect", "semantic"):
        fits[f"no {part}"] = [fit(cases, PARTS.index(part))] * len(suites)
    for name, row in fits.items():
        print(f"{name:<18}", *(f"{score(cases, suite, *one):10.3f}" for suite, one in zip(suites, row, strict=True)))


if __name__ == "__main__":
    main(*map(Path, sys.argv[1:]))
