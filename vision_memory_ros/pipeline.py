"""From a frame to lookup results."""

from __future__ import annotations

from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from vision_memory_ros.chain import Camera, Chain, Question
from vision_memory_ros.gallery import Curator, Gallery
from vision_memory_ros.memory.concepts import Concepts
from vision_memory_ros.memory.scorer import Look, Profile
from vision_memory_ros.records import Answer, Appearance, Box, Kind, Outcome, SeenObject
from vision_memory_ros.settings import Settings
from vision_memory_ros.specimen import Specimen
from vision_memory_ros.vision.clusters import Clusters
from vision_memory_ros.vision.discover import prominent_objects, rank_clusters
from vision_memory_ros.vision.frame import Frame
from vision_memory_ros.vision.model import load_backbone
from vision_memory_ros.vision.search import Proposal, look_closer, propose
from vision_memory_ros.vision.track import Sighting
from vision_memory_ros.vision.view import View

_NOTHING_ALIKE = Answer(Outcome.MISS, "the search found no taught concept here")


class Version(NamedTuple):
    """Changes whenever a search of the same frame might answer differently."""

    concepts: int
    facts: int


class Findings(NamedTuple):
    """`objects` are named, or unknown and prominent. `doubtful` only resemble a concept, which sustains tracks."""

    objects: list[Sighting]
    doubtful: list[Sighting]
    version: Version


class Pipeline:
    """Safe to call from several threads. Making one loads the model, and downloads it the first time."""

    def __init__(self, concepts: Concepts, chain: Chain, settings: Settings) -> None:
        self.backbone = load_backbone(settings)
        self.curator = Curator(concepts, self.backbone, settings)
        self._concepts, self._chain, self._settings = concepts, chain, settings
        # One candidate's NumPy and OpenCV work fills the gaps in another's model pass.
        self._workers = ThreadPoolExecutor(self.backbone.threads, "candidate")
        _compile_kernels()

    def version(self) -> Version:
        return Version(self._concepts.version, self._concepts.store.version(Kind.STATIC, Kind.DYNAMIC))

    def search(self, frame: Frame) -> Findings:
        version, gallery, limit = self.version(), self.curator.gallery(), self._settings.search_max_objects
        patches = self.backbone.scan(frame.image, self._settings.search_patches)
        proposals = propose(frame, patches, gallery.heads, limit)
        ranked = self._workers.submit(rank_clusters, frame, patches)
        judged = [each for each in self._workers.map(lambda each: self._judge(frame, each, gallery), proposals) if each]
        named = distinct([each for each in judged if each.seen.result.name])
        doubtful = [each for each in judged if not each.seen.result.name]
        regions = prominent_objects(frame, ranked.result(), [each.seen.box for each in named], limit - len(named))
        unknown = self._workers.map(lambda region: self._unknown(View(frame, region), doubtful, gallery), regions)
        return Findings([*named, *unknown], doubtful, version)

    def candidate(self, frame: Frame, proposal: Proposal, gallery: Gallery) -> Specimen | None:
        """What the dense search proposed, outlined in close-up but not yet verified."""
        found = look_closer(self.backbone, frame, proposal.box, gallery.heads[:, proposal.head])
        return Specimen(self.backbone, View(frame, found.region), found) if found else None

    def question(self, view: View) -> Question:
        """The question of what this is, for an object outside a search."""
        specimen, gallery = Specimen(self.backbone, view), self.curator.gallery()
        return self._question(specimen, gallery, lambda: gallery.match(specimen))

    def _judge(self, frame: Frame, proposal: Proposal, gallery: Gallery) -> Sighting | None:
        specimen = self.candidate(frame, proposal, gallery)
        return self._sighting(specimen, gallery, gallery.match(specimen)) if specimen else None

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

    def _sighting(self, specimen: Specimen, gallery: Gallery, answer: Answer) -> Sighting:
        result = self._chain.ask(self._question(specimen, gallery, lambda: answer))
        view, measures = specimen.view, specimen.measures
        seen = SeenObject(result, view.region.box, measures.words, measures.position_m)
        return Sighting(replace(seen, confirmed_at=view.frame.stamp), view)


def _compile_kernels() -> None:
    """Compiles them, or loads them from the cache, so that the first frame need not wait."""
    look = Look.described(Appearance())
    Profile.described(Settings()).score(look, Look.stacked([look]))
    Clusters(np.ones((3, 3, 1), np.float32))


def distinct(named: list[Sighting]) -> list[Sighting]:
    """One name a place: a verified one first, then the surest. Part of an object is not a second copy of it."""
    kept: list[Sighting] = []
    for each in sorted(named, key=lambda each: (each.seen.result.verified, each.seen.result.confidence), reverse=True):
        ours = each.seen
        if not any(
            ours.box.iou(other.box) > 0.5
            or (ours.result.name == other.result.name and _overlap(ours.box, other.box) > 0.3)
            for other, _ in kept
        ):
            kept.append(each)
    return kept


def _overlap(first: Box, second: Box) -> float:
    return first.shared(second).area / min(first.area, second.area)
