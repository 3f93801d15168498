"""Fits the `seen` weights and the calibration; scores each suite left out of the fit, and each part left out.

usage: python benchmarks/calibrate.py DATA CACHE [BACKBONE]

The candidates of each suite are kept in the folder CACHE, so a second fit takes seconds. Empty it when vision changes.
"""

import pickle
import sys
from collections.abc import Iterator
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from pathlib import Path
from typing import NamedTuple

from suites import SCENES, SHOWN, labelled_boxes, taught  # isort: split

import numpy as np
from scipy.optimize import minimize

from vision_memory_ros.evaluation import Query, Tally
from vision_memory_ros.lessons import Lesson, read_suite
from vision_memory_ros.memory.calibration import CALIBRATIONS, Calibration
from vision_memory_ros.memory.ranking import Contender, decide
from vision_memory_ros.memory.scorer import ABSENT, COLOUR, SEMANTIC, SHAPE, TEXTURE, Profile
from vision_memory_ros.records import PARTS, Appearance, Box, SeenObject
from vision_memory_ros.settings import Settings
from vision_memory_ros.specimen import Specimen
from vision_memory_ros.vision.decode import read_image
from vision_memory_ros.vision.frame import Frame
from vision_memory_ros.vision.overlaps import distinct
from vision_memory_ros.vision.track import Sighting

FITTED = [SHAPE, COLOUR, TEXTURE, SEMANTIC]
# Every part keeps a say.
LEAST_GAIN = 1.5
# By whether it was taught. A wrong name for an untaught look-alike is the costliest error, and the suites hold few.
SHOWN_WEIGHTS = {False: 5, True: 2}


class Fit(NamedTuple):
    weights: np.ndarray
    calibration: Calibration


class Case(NamedTuple):
    suite: str
    trial: str
    weight: float
    query: Query
    candidates: list[tuple[Box, list[Contender]]]

    def truth(self, box: Box) -> str | None:
        """The right name for a candidate, "" if none is, and None if the labels do not say."""
        for label in (each for each in self.query.labels if each.name):
            if not label.box:
                return label.name
            if box.iou(label.box) >= (0.1 if label.hard else 0.5):
                return None if label.hard else label.name
        return ""


def untaught(query: Query, but: set[str]) -> Query:
    """The other objects keep their boxes, and their right name is now none."""
    return Query(
        query.image, [each if each.name in but else each._replace(name="", hard=False) for each in query.labels]
    )


def trials(data: Path, suite: str) -> Iterator[tuple[str, float, list[Lesson], list[Query]]]:
    """Each trial's name, its weight in the fit, what is taught, and what is asked."""
    _, lessons, queries = read_suite(data / suite)
    yield "whole", 1, lessons, queries
    if suite in SCENES:
        others = (read_suite(data / other).queries[::6] for other in SCENES if other != suite)
        yield "foreign", 1, lessons, [untaught(query, set()) for queries in others for query in queries]
        firsts = {lesson.name: lesson for lesson in reversed(lessons)}
        yield "one view", 0.3, list(firsts.values()), queries[::3]
        for start, name in enumerate(list(firsts)[:3]):
            asked = [untaught(query, {name}) for query in queries[start::3]]
            yield "one concept", 0.25, [lesson for lesson in lessons if lesson.name == name], asked


def collect(data: Path, suite: str, cache: Path, backbone: str) -> list[Case]:
    if not (file := cache / f"{backbone}-{suite}").exists():
        cases = []
        for trial, weight, lessons, queries in trials(data, suite):
            with taught(lessons, threads=1, backbone=backbone) as memory:
                pipeline, gallery = memory.pipeline, memory.pipeline.curator.gallery()
                for query in queries:
                    frame = Frame(read_image(query.image))
                    if backbone == "none" and suite in SCENES:
                        found = [Specimen(None, memory.view(frame, box)) for box in labelled_boxes(query)]
                    else:
                        found = filter(None, (candidate() for candidate in pipeline.candidates(frame, gallery)[0]))
                    candidates = [(each.view.region.box, gallery.contenders(each)) for each in found]
                    cases.append(Case(suite, trial, weight / len(queries), query, candidates))
        file.write_bytes(pickle.dumps(cases))
    return pickle.loads(file.read_bytes())


def fit(cases: list[Case], start: Fit, fitted: list[int], without: int | None = None) -> Fit:
    """Fits the calibration and the weights of the parts `fitted`; `without` holds one part's weight at 0."""
    parts, views, right, weights = [], [], [], []
    for case in cases:
        for box, contenders in deciding(case, start):
            allowed = [(each.name, each.views, each.parts) for each in contenders if not each.vetoed]
            if allowed and (name := case.truth(box)) is not None:
                names, counts, scores = zip(*[*allowed, *[(None, 1, np.zeros(len(PARTS)))] * 2][:3], strict=True)
                parts.append(scores)
                views.append(counts)
                right.append([each == name for each in names])
                weights.append(case.weight * (1 if case.suite in SCENES else SHOWN_WEIGHTS[bool(name)]))
    given, rows, free = parts[0][0] != ABSENT, np.arange(len(parts)), np.arange(len(PARTS)) != without
    scores, counts, labels = np.maximum(parts, 0) * free, np.array(views), np.array(right)
    first_gains = start.weights / start.weights[given].sum() * start.calibration.gain

    def gains_of(values: np.ndarray) -> np.ndarray:
        gains = first_gains * (1 if fitted else values[0] / start.calibration.gain)
        gains[fitted] = values[: len(fitted)]
        return gains * free

    def loss(values: np.ndarray) -> float:
        gains, (offset, few, share, floor) = gains_of(values), values[-4:]
        odds = scores @ gains + offset + few / counts
        second, first = np.argsort(odds, axis=1)[:, -2:].T
        final = odds[rows, first] - share * np.maximum(odds[rows, second] - floor, 0)
        return float((np.logaddexp(0, final) - labels[rows, first] * final) @ weights + 1e-4 * gains @ gains)

    # From a neutral guess: the loss has kinks, and a start at another fit's answer would stay there.
    first = [*([8.0] * len(fitted) or [32.0]), 0, 2, 0.5, -5]
    first[-4] = -np.median((scores @ gains_of(np.array(first))).max(axis=1))
    bounds = [(LEAST_GAIN, None)] * (len(first) - 4) + [(None, None)] * 4
    values = minimize(loss, first, bounds=bounds, options={"ftol": 1e-12, "maxcor": 30}).x
    gains = gains_of(values)
    gain = gains[given].sum()
    return Fit(gains / gains.sum(), Calibration(*np.round([gain, -values[-4] / gain, *values[-3:]], 3).tolist()))


def judged(case: Case, fit: Fit, threshold: float) -> list[Sighting]:
    """The candidates that get a name, each with its contenders in place of a view."""
    profile, sightings = Profile.seen(Settings(seen_weights=tuple(fit.weights))), []
    for box, contenders in case.candidates:
        rescored = [each._replace(total=profile.pooled(each.parts[None])[0]) for each in contenders]
        result = decide(rescored, fit.calibration.confidence, profile, threshold).result
        sightings += [Sighting(SeenObject(result, box, Appearance()), contenders)] if result.name else []
    return distinct(sightings)


def deciding(case: Case, fit: Fit) -> list[tuple[Box, list[Contender]]]:
    """The candidates whose scores matter: the others lose to these, wherever the cut is."""
    return [(seen.box, contenders) for seen, contenders in judged(case, fit, 0)[: 1 if case.suite in SHOWN else None]]


def score(cases: list[Case], suite: str, fit: Fit) -> float:
    tally = Tally(boxed=suite in SCENES)
    for case in (each for each in cases if (each.suite, each.trial) == (suite, "whole")):
        tally.add(case.query.labels, [each.seen for each in judged(case, fit, Settings().threshold)])
    return tally.figures()["score"]


def main(data: Path, cache: Path, backbone: str) -> None:
    cache.mkdir(parents=True, exist_ok=True)
    # With no model, the scenes are asked with their labelled boxes, and only eth80 has a plain background.
    suites, fitted = ((*SCENES, "eth80"), []) if backbone == "none" else ((*SHOWN, *SCENES), FITTED)
    with ProcessPoolExecutor(2) as pool:
        collected = pool.map(partial(collect, data, cache=cache, backbone=backbone), suites)
        cases = [case for suite in collected for case in suite]
    shipped = Fit(np.array(Settings().seen_weights), CALIBRATIONS[backbone])
    whole = fit(cases, fit(cases, shipped, fitted), fitted)
    print("weights", whole.weights.round(3), whole.calibration)
    print(f"{'':<18}", *(f"{suite:>10}" for suite in suites))
    fits = {"as shipped": [shipped] * len(suites), "fitted on all": [whole] * len(suites)}
    fits["suite left out"] = [fit([case for case in cases if case.suite != suite], whole, fitted) for suite in suites]
    # The suites have neither depth nor context.
    for part in ("shape", "colour", "texture", "aspect", "semantic") if fitted else ():
        fits[f"no {part}"] = [fit(cases, whole, fitted, PARTS.index(part))] * len(suites)
    for name, row in fits.items():
        print(f"{name:<18}", *(f"{score(cases, suite, one):10.3f}" for suite, one in zip(suites, row, strict=True)))


if __name__ == "__main__":
    main(Path(sys.argv[1]), Path(sys.argv[2]), sys.argv[3] if sys.argv[3:] else Settings().backbone)
