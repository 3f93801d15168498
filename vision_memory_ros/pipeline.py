"""From a frame to lookup results."""

from __future__ import annotations

from collections.abc import Callable, Collection, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import replace
from functools import partial
from typing import NamedTuple

import numpy as np

from vision_memory_ros.chain import Camera, Chain, Question
from vision_memory_ros.gallery import Context, Curator, Gallery
from vision_memory_ros.memory.concepts import Concepts
from vision_memory_ros.memory.dossiers import Habits
from vision_memory_ros.memory.episodes import Episodes
from vision_memory_ros.memory.scorer import Look, Profile
from vision_memory_ros.records import Answer, Appearance, Box, Kind, Outcome, Result, SeenObject, Text
from vision_memory_ros.settings import Settings
from vision_memory_ros.specimen import Specimen
from vision_memory_ros.texts import with_texts
from vision_memory_ros.vision.appearance import Measures
from vision_memory_ros.vision.clusters import Clusters
from vision_memory_ros.vision.codes import read_codes
from vision_memory_ros.vision.discover import prominent_objects, rank_clusters
from vision_memory_ros.vision.foreground import foreground
from vision_memory_ros.vision.frame import MIN_SIDE, Frame, Region
from vision_memory_ros.vision.model import load_backbone
from vision_memory_ros.vision.overlaps import distinct, joined
from vision_memory_ros.vision.search import Proposal, is_overlooked, look_closer, propose
from vision_memory_ros.vision.segment import object_in_box
from vision_memory_ros.vision.spots import place_of
from vision_memory_ros.vision.track import Sighting
from vision_memory_ros.vision.view import View

_NOTHING_ALIKE = Answer(Outcome.MISS, "the search found no taught concept here")

# Work for a worker: it outlines a possible object, or gives None if there is none after all.
Candidate = Callable[[], "Specimen | None"]


class Version(NamedTuple):
    """Changes whenever a search of the same frame might answer differently."""

    concepts: int
    facts: int


class Findings(NamedTuple):
    """`objects` are named, or unknown and prominent. `doubtful` can sustain a track, but start none."""

    objects: list[Sighting]
    doubtful: list[Sighting]
    version: Version


class Pipeline:
    """Safe to call from several threads. Making one loads the model, and downloads it the first time."""

    def __init__(self, concepts: Concepts, chain: Chain, settings: Settings) -> None:
        self.backbone = None if settings.backbone == "none" else load_backbone(settings)
        self.curator = Curator(concepts, self.backbone, settings)
        self._concepts, self._chain, self._settings = concepts, chain, settings
        self._habits = Habits(Episodes(concepts.store, concepts.lens))
        # One candidate's NumPy and OpenCV work fills the gaps in another's model pass.
        self._workers = ThreadPoolExecutor(settings.thread_count, "candidate")
        _compile_kernels()

    @property
    def provider(self) -> str:
        return self.backbone.provider if self.backbone else "none"

    def version(self) -> Version:
        return Version(self._concepts.version, self._concepts.store.version(Kind.STATIC, Kind.DYNAMIC))

    def search(self, frame: Frame, labels: Sequence[Text] = (), company: Collection[str] = ()) -> Findings:
        """`labels` are another detector's boxes in this frame, and `company` the names of what is in view."""
        version, gallery, limit = self.version(), self.curator.gallery(), self._settings.search_max_objects
        labels = sorted(labels, key=lambda label: -(label.score or 0))[:limit]
        # Only a fact can give a code a meaning.
        codes = self._workers.submit(self._codes, frame) if version.facts else None
        candidates, ranked = self.candidates(frame, gallery)
        judged, given = self._judged(candidates, gallery, company), self.inspect(frame, [label.box for label in labels])
        named = distinct([each for each in (*judged, *given) if each.seen.result.name])
        doubtful = [each for each in judged if not each.seen.result.name]
        objects = joined(named, given if self.backbone else [*given, *doubtful])
        if self.backbone:
            taken = [each.seen.box for each in objects]
            regions = prominent_objects(frame, ranked.result(), taken, max(limit - len(objects), 0))
            objects += self._workers.map(lambda region: self._unknown(View(frame, region), doubtful, gallery), regions)
        texts = [*(codes.result() if codes else ()), *labels]
        return Findings(with_texts(objects, texts, frame, partial(self._read, gallery)), doubtful, version)

    def candidates(self, frame: Frame, gallery: Gallery) -> tuple[list[Candidate], Future[list[Region]]]:
        """What may be a taught object, and the things that stand out, which are ranked meanwhile."""
        limit = self._settings.search_max_objects
        if not self.backbone:
            regions = self._workers.submit(foreground, frame)
            return [partial(Specimen, None, View(frame, region)) for region in regions.result()[:limit]], regions
        patches = self.backbone.scan(frame.image, self._settings.search_patches)
        ranked = self._workers.submit(rank_clusters, frame, patches)
        proposals = propose(frame, patches, gallery.heads, gallery.prototypes, limit)
        proposed = [partial(self._proposed, frame, each.box, gallery.heads.own(each.head)) for each in proposals]
        return [*proposed, partial(self._foremost, frame, ranked, proposals)], ranked

    def inspect(self, frame: Frame, boxes: Sequence[Box]) -> list[Sighting]:
        """What is in each of these boxes, in their order."""
        return self._judged([partial(self._boxed, frame, box) for box in boxes], self.curator.gallery())

    def recheck(self, frame: Frame, objects: Sequence[SeenObject], company: Collection[str] = ()) -> Findings:
        """Looks again for named objects, each near its box alone. This costs a small part of a search."""
        version, gallery = self.version(), self.curator.gallery()
        candidates = [
            partial(self._boxed, frame, seen.box) if head is None else partial(self._proposed, frame, seen.box, head)
            for seen, head in ((seen, gallery.head(seen.result)) for seen in objects)
        ]
        return Findings([], self._judged(candidates, gallery, company), version)

    def question(self, view: View) -> Question:
        """The question of what this is, for an object outside a search."""
        specimen, gallery = Specimen(self.backbone, view), self.curator.gallery()
        return self._question(specimen, gallery, lambda: gallery.match(specimen))

    def _codes(self, frame: Frame) -> list[Text]:
        return list(read_codes(frame.image, self._settings.codes.split()))

    def _read(self, gallery: Gallery, view: View, text: str, looked: Result) -> SeenObject:
        """Puts an object's text to the chain. Its look has been judged already."""
        specimen, step = Specimen(self.backbone, view), looked.steps[2] if looked.steps else None
        answer = Answer(step.status, step.detail, looked) if step else _NOTHING_ALIKE
        return self._sighting(specimen, gallery, answer, text).seen

    def _proposed(self, frame: Frame, box: Box, head: np.ndarray) -> Specimen | None:
        found = self.backbone and look_closer(self.backbone, frame, box, head)
        return Specimen(self.backbone, View(frame, found.region), found) if found else None

    def _foremost(self, frame: Frame, ranked: Future[list[Region]], proposals: list[Proposal]) -> Specimen | None:
        """Heads often respond to only a part of a large object, which the clusters have whole."""
        regions = prominent_objects(frame, ranked.result()[:1], [], 1)
        return next((Specimen(self.backbone, View(frame, r)) for r in regions if is_overlooked(r, proposals)), None)

    def _boxed(self, frame: Frame, box: Box) -> Specimen:
        return Specimen(self.backbone, View(frame, object_in_box(self.backbone, frame, box)))

    def _judged(
        self, candidates: Sequence[Candidate], gallery: Gallery, company: Collection[str] = ()
    ) -> list[Sighting]:
        def judge(candidate: Candidate) -> Sighting | None:
            specimen = candidate()
            return (
                self._sighting(specimen, gallery, gallery.match(specimen, self._context(specimen, company)))
                if specimen
                else None
            )

        return [each for each in self._workers.map(judge, candidates) if each]

    def _context(self, specimen: Specimen, company: Collection[str]) -> Context | None:
        """A picture from a file has no frame, and so no place."""
        if not (frame := specimen.view.frame).frame_id:
            return None
        return partial(self._habits.familiarity, place=place_of(specimen.measures.solid, frame), company=company)

    def _unknown(self, view: View, doubtful: list[Sighting], gallery: Gallery) -> Sighting:
        """If the scorer has already turned this object down, its result says why."""
        specimen = Specimen(self.backbone, view)
        sighting = self._sighting(specimen, gallery, gallery.match_words(specimen, _NOTHING_ALIKE))
        judged = next((each for each, _ in doubtful if each.box.iou(view.region.box) > 0.5), None)
        if judged and not sighting.seen.result.name:
            return Sighting(replace(sighting.seen, result=judged.result), view)
        return sighting

    def _question(self, specimen: Specimen, gallery: Gallery, match: Callable[[], Answer]) -> Question:
        camera = Camera(match, specimen.view.crop, lambda name: gallery.bars(name, specimen))
        return Question(self._concepts.lens, words=specimen.measures.words, camera=camera)

    def _sighting(self, specimen: Specimen, gallery: Gallery, answer: Answer, text: str = "") -> Sighting:
        result = self._chain.ask(replace(self._question(specimen, gallery, lambda: answer), text=text, exact=True))
        view, measures = specimen.view, specimen.measures
        seen = SeenObject(result, view.region.box, measures.words, measures.solid, frame_id=view.frame.frame_id)
        return Sighting(replace(seen, confirmed_at=view.frame.stamp), view)


def _compile_kernels() -> None:
    """Compiles them, or loads them from the cache, so that the first frame need not wait."""
    look = Look.described(Appearance())
    Profile.described(Settings()).score(look, Look.stacked([look]))
    Clusters(np.ones((3, 3, 1), np.float32))
    frame = Frame(np.zeros((MIN_SIDE, MIN_SIDE, 3), np.uint8))
    Measures(frame, Region(frame.bounds, np.full((1, 1), 255, np.uint8))).texture()
