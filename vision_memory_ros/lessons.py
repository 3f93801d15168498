"""Reads what to teach, and what to ask, from folders, manifests and suites. What cannot be read raises BadInput."""

from __future__ import annotations

import itertools
import json
import logging
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any, NamedTuple

from vision_memory_ros.errors import BadInput
from vision_memory_ros.evaluation import Label, Query
from vision_memory_ros.memory.tables import located, read_rows
from vision_memory_ros.memory.text import checked, fold
from vision_memory_ros.notation import box_from
from vision_memory_ros.records import Box

UNTAUGHT_FOLDER = "unknown"
_IMAGE_SUFFIXES = {".jpg", ".jpeg", ".png", ".webp", ".bmp", ".tif", ".tiff"}
_KINDS = ("scene", "video", "shown", "depth")
_MOST_TAUGHT = 5

_log = logging.getLogger(__name__)


class Lesson(NamedTuple):
    name: str
    image: Path
    box: Box | None = None


class Suite(NamedTuple):
    """Labels have boxes unless `kind` is shown. The queries of a video are its frames, at 30 Hz."""

    kind: str
    lessons: list[Lesson]
    queries: list[Query]


def folder_lessons(folder: Path) -> Iterator[Lesson]:
    """A subfolder of pictures for each object, named after it."""
    if not folder.is_dir():
        raise BadInput(f"{folder} is not a folder")
    for path in sorted(folder.glob("*/*")):
        if not (path.name.startswith(".") or path.parent.name.startswith((".", "__"))):
            if path.suffix.lower() in _IMAGE_SUFFIXES:
                yield Lesson(checked(path.parent.name, "name"), path)
            else:
                _log.warning("Passing over %s, which is not a JPEG, PNG, WebP, BMP or TIFF", path)


def manifest_lessons(manifest: Path) -> Iterator[Lesson]:
    for place, row in read_rows(manifest, ("name", "image")):
        with located(place):
            yield _lesson(row, manifest.parent)


def read_suite(folder: Path) -> Suite:
    """From its suite.json, or else from a subfolder for each object, whose first pictures are taught."""
    suite = _listed_suite(folder / "suite.json") if (folder / "suite.json").exists() else _folder_suite(folder)
    if not suite.queries:
        raise BadInput(f"{folder} has nothing to ask: it needs a suite.json, or two or more pictures in a subfolder")
    return suite


def _listed_suite(path: Path) -> Suite:
    with located(str(path)):
        try:
            suite = json.loads(path.read_bytes())
            if (kind := fold(suite["kind"])) not in _KINDS:
                raise BadInput(f"its kind must be one of {', '.join(_KINDS)}")
            lessons = [_lesson(view, path.parent) for view in suite["teach"]]
            # Answers spell a name as it was first taught.
            names = {fold(lesson.name): lesson.name for lesson in reversed(lessons)}
            queries = [
                Query(path.parent / query["image"], [_label(thing, kind, names) for thing in query["objects"]])
                for query in suite["queries"]
            ]
            return Suite(kind, lessons, queries)
        except KeyError as error:
            raise BadInput(f"the field {error} is missing") from None
        except (ValueError, TypeError, AttributeError, RecursionError) as error:
            raise BadInput(f"it is not a suite: {error}") from None


def _folder_suite(folder: Path) -> Suite:
    suite = Suite("shown", [], [])
    for name, group in itertools.groupby(folder_lessons(folder), lambda lesson: lesson.name):
        pictures, untaught = list(group), name.lower() == UNTAUGHT_FOLDER
        taught = 0 if untaught else min(max(len(pictures) // 2, 1), _MOST_TAUGHT)
        suite.lessons.extend(pictures[:taught])
        suite.queries.extend(Query(each.image, [] if untaught else [Label(name)]) for each in pictures[taught:])
    return suite


def _lesson(row: Mapping[str, Any], folder: Path) -> Lesson:
    name, image = row.get("name"), row.get("image")
    if not (isinstance(name, str) and isinstance(image, str)):
        raise BadInput("it needs a name and an image, both as text")
    return Lesson(checked(name, "name"), folder / Path(checked(image, "image", 4096)).expanduser(), _box(row))


def _label(row: Mapping[str, Any], kind: str, names: Mapping[str, str]) -> Label:
    name, box = checked(row["name"], "name"), _box(row)
    if not box and kind != "shown":
        raise BadInput(f"{name} has no box, which only a suite of the kind shown can do without")
    return Label(names.get(fold(name), name), box, bool(row.get("hard")))


def _box(row: Mapping[str, Any]) -> Box | None:
    box = row.get("box")
    return box_from(",".join(map(str, box)) if isinstance(box, list) else box and str(box))
