"""VisionMemory: the one Python API. The node and the command line only convert arguments and results."""

from __future__ import annotations

import itertools
import math
import threading
from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

from vision_memory_ros.ai import AiClient, AiConfig
from vision_memory_ros.chain import LAYERS, Chain, Question
from vision_memory_ros.errors import BadInput, VisionMemoryError
from vision_memory_ros.evaluation import Query, Tally
from vision_memory_ros.lessons import Lesson
from vision_memory_ros.memory import budget, trust
from vision_memory_ros.memory.browse import Browser
from vision_memory_ros.memory.compaction import Compacted, compact
from vision_memory_ros.memory.concepts import Concepts, description
from vision_memory_ros.memory.conflicts import Conflicts
from vision_memory_ros.memory.dossiers import Dossier, Dossiers
from vision_memory_ros.memory.episodes import Episodes, Span
from vision_memory_ros.memory.facts import Facts, Seeded, new_fact
from vision_memory_ros.memory.graph import Graph
from vision_memory_ros.memory.lens import Lens
from vision_memory_ros.memory.places import Places
from vision_memory_ros.memory.review import Review
from vision_memory_ros.memory.store import SHORT_ID, Store
from vision_memory_ros.memory.tables import located
from vision_memory_ros.memory.text import MAX_NAME, checked, checked_query, fold
from vision_memory_ros.recall import DEPTHS, Recall, Recollection
from vision_memory_ros.records import Appearance, Box, Kind, Layer, Record, Result, SeenObject, Source
from vision_memory_ros.remember import Listener, Remembered
from vision_memory_ros.report import conflict_json, record_json
from vision_memory_ros.settings import Settings

# Whatever needs OpenCV, Numba or onnxruntime is imported on first use, so that a lookup by text starts quickly.
if TYPE_CHECKING:
    import numpy as np

    from vision_memory_ros.diary import Diary, Event
    from vision_memory_ros.fleet import Fleet, Synced
    from vision_memory_ros.live import Live
    from vision_memory_ros.meanings import Meanings
    from vision_memory_ros.packs import Imported
    from vision_memory_ros.pipeline import Pipeline
    from vision_memory_ros.teaching import Taught, Teacher
    from vision_memory_ros.vision.frame import Frame
    from vision_memory_ros.vision.track import Sighting
    from vision_memory_ros.vision.view import View

    Picture = Frame | np.ndarray | Path | str

__all__ = ["BadInput", "Settings", "VisionMemory", "VisionMemoryError", "description"]

FRAME_RATE = 30
MAX_TIMEOUT = 300.0
MAX_BOXES = 100
MAX_RESULTS = 100
LISTS = {
    "static": Kind.STATIC,
    "dynamic": Kind.DYNAMIC,
    "conceptual": Kind.CONCEPT,
    "tombstones": Kind.TOMBSTONE,
    "conflicts": Kind.CONFLICT,
    "places": Kind.PLACE,
}


class VisionMemory:
    """A store, and everything that reads or writes it. Safe to share between threads.

    Methods raise BadInput for input they refuse, and VisionMemoryError for any other known failure; nothing is stored
    then. A picture is a path, a BGR array, or a Frame. `review` has verify, reject, forget and the like.
    """

    def __init__(self, settings: Settings | None = None) -> None:
        self.settings = settings = settings or Settings()
        self._lens = Lens(settings.scope)
        self.store = Store(settings.home_path / "memory.db", writable=settings.admin_enabled)
        self.ai = AiClient(AiConfig.load(settings))
        self.review = Review(self.store, self._lens)
        self._facts, self._concepts = Facts(self.store, self._lens), Concepts(self.store, self._lens)
        self._chain = Chain(self.store, self.ai, settings)
        self.browser, self.conflicts = Browser(self.store, self._lens), Conflicts(self.store, self._lens)
        self.graph, self._episodes = Graph(self.store, self._lens), Episodes(self.store.unlocked(), self._lens)
        self._listener = Listener(self._facts, self._meanings, self.ai, settings)
        self._loaded: Pipeline | None = None
        self._text: Meanings | None = None
        self._fleet: Fleet | None = None
        self._diaries: list[Diary] = []
        # One each, so that text never waits for the picture model.
        self._loading, self._opening = threading.Lock(), threading.Lock()
        # Shared, so that an id means one object whichever camera saw it.
        self._track_ids = itertools.count(1)

    def __enter__(self) -> VisionMemory:
        return self

    def __exit__(self, *_: object) -> None:
        if self._fleet:
            self._fleet.close()
        self.store.close()

    def lookup(
        self,
        text: str = "",
        words: Appearance | None = None,
        *,
        view: View | None = None,
        layer: Layer | None = None,
        exact: bool = False,
        local_only: bool = False,
        use_ai: bool = False,
        timeout: float = 0.0,
        as_of: float | None = None,
        known_at: float | None = None,
    ) -> Result:
        """Asks the chain, or one `layer`, about text, a `description`, or the `view` of a camera object.

        A view goes to the AI only with `use_ai` or the AI layer alone. A look that the AI names is learned, unverified.
        A question about the past is never put to the AI.
        """
        text = checked_query(text) if text.strip() or not (words or view) else ""
        past = as_of is not None or known_at is not None
        if past and view:
            raise BadInput("a camera object can only be looked up now")
        lens = Lens(self.settings.scope, as_of, known_at) if past else self._lens
        layers = tuple(
            each for each in LAYERS if layer in (None, each) and not (each is Layer.AI and (local_only or past))
        )
        question = self.pipeline.question(view) if view else Question(lens, words=words or Appearance())
        send = use_ai or layer is Layer.AI
        asked = replace(
            question, text=text, layers=layers, exact=exact, send_pixels=send, timeout=checked_timeout(timeout)
        )
        result = self._chain.ask(asked)
        if result.layer is not Layer.AI or not asked.words or not self.store.writable:
            return result
        if view:
            id = self._teacher.keep([(result.name, view)], Source.AI, result.content)[0].id
        else:
            id = self._concepts.learn(result.name, asked.words, None, Source.AI, result.content).review_id
        step = replace(result.steps[-1], detail=f"{result.steps[-1].detail}; its look is learned as {id[:SHORT_ID]}")
        return replace(result, id=id, steps=(*result.steps[:-1], step))

    def save(self, answer: Result) -> Record:
        """Keeps an AI answer as a dynamic fact that awaits review."""
        if answer.layer is not Layer.AI:
            raise BadInput("only an answer from the AI can be saved")
        title = answer.query if 0 < len(answer.query) <= MAX_NAME else answer.name
        return self.add_dynamic(title, answer.content, source=Source.AI, confidence=answer.confidence)

    def add_static(self, key: str, title: str, content: str, **envelope: Any) -> Record:
        """Adds or replaces the fact with this key. `envelope` may give importance, valid_from and valid_to."""
        return self._facts.add_static(new_fact(Kind.STATIC, title, content, key, **envelope))

    def remove_static(self, key: str) -> Record:
        return self._facts.remove_static(key)

    def add_dynamic(
        self, title: str, content: str, *, source: Source = Source.ADMIN, confidence: float = 1.0, **envelope: Any
    ) -> Record:
        """Verified at once only if its source is ADMIN. `envelope` is as for `add_static`."""
        envelope |= {"source": source, "confidence": confidence, "status": trust.first_status(source, confidence)}
        return self._facts.add_dynamic(new_fact(Kind.DYNAMIC, title, content, **envelope))

    def seed(self, path: Path | str, *, replace: bool = False) -> Seeded:
        """Applies a seed file or folder. With `replace`, the scope's static facts that it lacks are removed."""
        from vision_memory_ros.memory.seeds import Seed

        return Seed.read(_path(path)).plant(self._facts, self._concepts, mirror=replace)

    def add_place(self, name: str, region: str) -> Record:
        """Names a whole frame, or a box in one: `map:X1,Y1,X2,Y2`, or `map:X1,Y1,Z1,X2,Y2,Z2`."""
        return Places(self.store, self._lens).add(name, region)

    def remember(self, text: str, *, speaker: str = "", decay: str = "", due: float | None = None) -> Remembered:
        """Keeps a statement for review, unless it is a secret or small talk. With `due` it is a reminder."""
        return self._listener.remember(text, speaker, decay, due)

    def recall(
        self,
        text: str,
        depth: str = "balanced",
        limit: int = 10,
        *,
        since: float | None = None,
        until: float | None = None,
        place: str = "",
    ) -> Recollection:
        """Searches facts, concepts and episodes: by keywords (`fast`), by meaning too, or along links (`deep`)."""
        if depth not in DEPTHS:
            raise BadInput(f"the depth must be one of {', '.join(DEPTHS)}, not {depth[:40]!r}")
        span = Span(-math.inf if since is None else since, math.inf if until is None else until)
        region = Places(self.store, self._lens).named(checked(place, "place")) if place else None
        search = Recall(self.store, self._lens, span, region)
        return search.run(checked_query(text), depth, _checked_limit(limit), self._meanings)

    def where(self, name: str, limit: int = 10) -> Dossier:
        """The object's dossier, with its latest episodes first. `store.pixels` has each one's JPEG."""
        subject, limit = self._episodes.subject(checked(name, "name")), _checked_limit(limit)
        return self.dossier(subject, limit) if subject else Dossier()

    def dossier(self, subject: Record, limit: int = 10) -> Dossier:
        dossier = Dossiers(self._episodes).of(subject, _checked_limit(limit))
        # The store is up to a minute behind a stay that is still going on.
        ends = {id: until for diary in self._diaries for id, until in diary.ends().items()}
        visits = (each._replace(until=ends.get(each.id, each.until)) for each in dossier.episodes)
        return dossier._replace(episodes=tuple(sorted(visits, key=lambda each: -each.until)))

    def diary(self, announce: Callable[[Event], None], recording: Callable[[], bool] = lambda: True) -> Diary:
        """Turns the scenes of `live` trackers into events, and while `recording` into episodes."""
        from vision_memory_ros.diary import Diary

        self._diaries.append(Diary(self._episodes, announce, recording=recording))
        return self._diaries[-1]

    def compact(self, *, unasked: bool = False) -> Compacted:
        """Applies decay and the disk budget. A robot does so `unasked` even if its memory is read-only."""
        if not unasked:
            self.store.require_writable()
        return compact(self.store, self.settings.disk_budget_mb * 1e6)

    def export(self, path: Path | str) -> int:
        """Writes the scope and those beneath it as a pack, and returns the number of changes."""
        from vision_memory_ros import packs

        return packs.export(self.store, _path(path), self._lens.scopes[0])

    def import_pack(self, path: Path | str, *, erase: bool = False) -> Imported:
        """Merges a pack, all or nothing. What the pack has erased is erased here only with `erase`."""
        from vision_memory_ros import packs

        if self._lens.scopes[0]:
            raise BadInput("a pack's records keep their own scopes, so import takes none")
        return packs.merge(self.store, _path(path), erase)

    def sync(self) -> Synced:
        """Exchanges changes with the hub, once."""
        if not self.fleet:
            raise BadInput("there is no hub: set VISION_MEMORY_HUB to a PostgreSQL URL")
        return self.fleet.sync()

    def records(self, what: str) -> list[dict[str, Any]]:
        """Everything of one of LISTS in scope, for review: unverified, rejected and expired records too."""
        if what not in LISTS:
            raise BadInput(f"there is no list {what[:40]!r}; there are {', '.join(LISTS)}")
        if what == "conflicts":
            return [conflict_json(each) for each in self.conflicts.all()]
        records = self._in_scope(LISTS[what])
        if what == "static":
            records = list(
                {fold(each.key): each for each in sorted(records, key=lambda each: len(each.scope))}.values()
            )
        if what != "conceptual":
            return [record_json(each) for each in records]
        views = defaultdict(list)
        for view in self._in_scope(Kind.VIEW):
            views[view.parent].append(record_json(view))
        return [{**record_json(each), "views": views[each.id]} for each in records]

    def prepare(self) -> None:
        """Loads the model, the scorer and the concepts now, so that the first frame need not wait."""
        self.pipeline.curator.gallery()

    def prepare_text(self) -> None:
        """Loads the text model, and embeds every record, so that no `recall` need wait."""
        self._meanings().embedder.query("")
        self._meanings().catch_up()

    def accelerate(self, stop: threading.Event | None = None) -> None:
        """Builds the engine of a faster provider, if there is one, and moves to it. Other threads carry on."""
        from vision_memory_ros.vision.model import accelerate

        if backbone := self.pipeline.backbone:
            accelerate(backbone, self.settings, stop or threading.Event())

    def view(self, picture: Picture, box: Iterable[int] | None = None) -> View:
        """The object in `box` (x, y, width, height), or else the one being shown."""
        return self._teacher.view(_frame(picture), None if box is None else Box(*box))

    def teach(self, name: str, picture: Picture, box: Iterable[int] | None = None) -> Taught:
        """Adds one view; a name that is already known gains it."""
        return self.teach_views([(checked(name, "name"), self.view(picture, box))])[0]

    def teach_views(self, views: Iterable[tuple[str, View]]) -> list[Taught]:
        """Adds named views, all or none."""
        return self._teacher.keep(views)

    def teach_lessons(self, lessons: Iterable[Lesson], read: Callable[[Path], Frame] | None = None) -> list[Taught]:
        """As `teach_views`, from files; `read` may add depth to them. An error names the file."""

        def view(lesson: Lesson) -> View:
            frame = (read or _frame)(lesson.image)
            with located(str(lesson.image)):
                return self.view(frame, lesson.box)

        return self.teach_views((lesson.name, view(lesson)) for lesson in lessons)

    def evaluate(self, kind: str, queries: Iterable[Query]) -> Tally:
        """Scores this memory on a suite's queries."""
        tally, live = Tally(boxed=kind != "shown"), self.live(repeatable=True) if kind == "video" else None
        for number, (image, labels) in enumerate(queries):
            tally.add(labels, live.step(_frame(image), number / FRAME_RATE) if live else self.recognize(image))
        return tally

    def teach_live(self, name: str, live: Live, first: View, seconds: float) -> list[Taught]:
        """Teaches `first`, and the views that differ as the object is turned before the camera for `seconds`."""
        name = checked(name, "name")
        return self.teach_views((name, view) for view in self._teacher.follow(live, first, checked_timeout(seconds)))

    def correct(self, sighting: Sighting, right_name: str = "") -> None:
        """Records that a camera object is not what it was called, and teaches it as `right_name` if that is given."""
        right, called = checked(right_name, "name", required=False), sighting.seen.result.name
        wrong = self._concepts.named(called) if called else None
        if not (wrong or right):
            raise BadInput("that object has no name to correct; give the right name to teach it")
        confirmed = wrong and right and wrong == self._concepts.named(right)
        self._teacher.correct(sighting.view, None if confirmed else wrong, right)
        for diary in self._diaries if called and not confirmed else ():
            diary.disown(sighting.seen.track_id)

    def recognize(
        self, picture: Picture, boxes: Sequence[Iterable[int]] = (), *, use_ai: bool = False
    ) -> list[SeenObject]:
        """The objects in a picture, or the one in each of `boxes`. With `use_ai`, unknown ones' crops go to the AI."""
        return [sighting.seen for sighting in self.sight(picture, boxes, use_ai=use_ai)]

    def sight(self, picture: Picture, boxes: Sequence[Iterable[int]] = (), *, use_ai: bool = False) -> list[Sighting]:
        """As `recognize`, but each object comes with its view: its pixels, mask and depth."""
        frame, objects = _frame(picture), []
        if len(boxes) > MAX_BOXES:
            raise BadInput(f"{len(boxes)} boxes are too many; the limit is {MAX_BOXES}")
        given = [frame.checked(Box(*box)) for box in boxes]
        sightings = self.pipeline.inspect(frame, given) if given else self.pipeline.search(frame).objects
        for number, sighting in enumerate(sightings, 1):
            seen, view = sighting
            result = self.lookup(view=view, use_ai=True) if use_ai and not seen.result.name else seen.result
            objects.append(sighting._replace(seen=replace(seen, result=result, track_id=number)))
        return objects

    def live(self, *, repeatable: bool = False, use_ai: bool = False) -> Live:
        """A tracker for one camera: give its `step` every frame. `use_ai` does what the `ai.auto` setting does."""
        from vision_memory_ros.live import Live

        auto = (use_ai or self.settings.ai_auto) and self.ai.config.enabled
        ask, ids = self._ask_within_budget if auto else None, None if repeatable else self._track_ids
        return Live(self.pipeline, self.settings, ask, repeatable=repeatable, track_ids=ids)

    def find(self, name: str, cameras: Sequence[Live], timeout: float) -> tuple[str, list[Sighting]]:
        """Looks for a name in frames taken from now on: found, not_visible, unknown_name or no_camera."""
        from vision_memory_ros.live import look_for

        name, timeout = checked(name, "name"), checked_timeout(timeout)
        concept, ids = self._concepts.named(name), {fact.id for fact in self._facts.under(name)}
        if not (concept or ids):
            return "unknown_name", []
        title = concept and fold(concept.title)
        return look_for(lambda result: result.id in ids or fold(result.name) == title, cameras, timeout)

    def unasked_questions(self) -> int:
        """How many the AI has been asked in the last 24 hours under `ai.auto`."""
        return budget.spent(self.store)

    def _ask_within_budget(self, view: View) -> Result | None:
        allowed = budget.spend(self.store, self.settings.ai_per_minute, self.settings.ai_per_day)
        return self.lookup(view=view, use_ai=True) if allowed else None

    def _in_scope(self, kind: Kind) -> list[Record]:
        return [record for record in self.store.select(kind, None) if record.scope in self._lens.scopes]

    @property
    def pipeline(self) -> Pipeline:
        """Loaded on first use."""
        from vision_memory_ros.pipeline import Pipeline

        with self._loading:
            self._loaded = self._loaded or Pipeline(self._concepts, self._chain, self.settings)
            return self._loaded

    @property
    def fleet(self) -> Fleet | None:
        """None unless VISION_MEMORY_HUB is set."""
        with self._opening:
            if not self._fleet and (url := self.settings.variable("VISION_MEMORY_HUB")):
                from vision_memory_ros.fleet import Fleet

                self._fleet = Fleet(self.store.unlocked(), url)
            return self._fleet

    def _meanings(self) -> Meanings:
        from vision_memory_ros.meanings import Meanings

        with self._opening:
            self._text = self._text or Meanings(self.store, self.settings)
            return self._text

    @property
    def _teacher(self) -> Teacher:
        from vision_memory_ros.memory.scorer import Profile
        from vision_memory_ros.teaching import Teacher

        return Teacher(self._concepts, self.pipeline, Profile.seen(self.settings))


def checked_timeout(seconds: float) -> float:
    if not 0 <= seconds <= MAX_TIMEOUT:
        raise BadInput(f"a duration must be from 0 to {MAX_TIMEOUT:g} seconds, not {seconds:g}")
    return seconds


def _checked_limit(limit: int) -> int:
    if not 1 <= limit <= MAX_RESULTS:
        raise BadInput(f"the limit must be from 1 to {MAX_RESULTS}, not {limit}")
    return limit


def _path(path: Path | str) -> Path:
    return Path(checked(str(path), "path", 4096)).expanduser()


def _frame(picture: Picture) -> Frame:
    from vision_memory_ros.vision.decode import read_image
    from vision_memory_ros.vision.frame import Frame

    if isinstance(picture, Frame):
        return picture
    return Frame(read_image(picture) if isinstance(picture, Path | str) else picture)
