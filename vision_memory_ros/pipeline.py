"""From a frame to lookup results."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from dataclasses import replace
from typing import NamedTuple

from vision_memory_ros.chain import Camera, Chain, Question
from vision_memory_ros.gallery import Curator, Gallery
from vision_memory_ros.memory.concepts import Concepts
from vision_memory_ros.memory.scorer import compile_kernel
from vision_memory_ros.records import Answer, Box, Kind, Outcome, SeenObject
from vision_memory_ros.settings import Settings
from vision_memory_ros.specimen import Specimen
from vision_memory_ros.vision.backbone import Patches
from vision_memory_ros.vision.frame import Frame
from vision_memory_ros.vision.model import load_backbone
from vision_memory_ros.vision.search import look_closer, propose
from vision_memory_ros.vision.segment import shown_object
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
        compile_kernel()

    def version(self) -> Version:
        return Version(self._concepts.version, self._concepts.store.version(Kind.STATIC, Kind.DYNAMIC))

    def search(self, frame: Frame) -> Findings:
        version, gallery = self.version(), self.curator.gallery()
        patches = self.backbone.scan(frame.image, self._settings.search_patches)
        sightings = [
            self._sighting(each, gallery, gallery.match(each)) for each in self.candidates(frame, patches, gallery)
        ]
        objects = _distinct([each for each in sightings if each.seen.result.name])
        doubtful = [each for each in sightings if not each.seen.result.name]
        region, judged = shown_object(frame, patches), None
        if region and not any(_overlap(region.box, each.seen.box) > 0.5 for each in objects):
            specimen = Specimen(self.backbone, View(frame, region))
            judged = next((each for each in doubtful if each.seen.box.iou(region.box) > 0.5), None)
            objects.append(judged or self._sighting(specimen, gallery, gallery.match_words(specimen, _NOTHING_ALIKE)))
        return Findings(objects, [each for each in doubtful if each is not judged], version)

    def candidates(self, frame: Frame, patches: Patches, gallery: Gallery) -> Iterator[Specimen]:
        """What the dense search proposes, outlined in close-up but not yet verified."""
        for proposal in propose(frame, patches, gallery.heads, self._settings.search_max_objects):
            if candidate := look_closer(self.backbone, frame, proposal.box, gallery.heads[:, proposal.head]):
                yield Specimen(self.backbone, View(frame, candidate.region), candidate.features)

    def question(self, view: View) -> Question:
        """The question of what this is, for an object outside a search."""
        specimen, gallery = Specimen(self.backbone, view), self.curator.gallery()
        return self._question(specimen, gallery, lambda: gallery.match(specimen))

    def _question(self, specimen: Specimen, gallery: Gallery, match: Callable[[], Answer]) -> Question:
        camera = Camera(match, specimen.view.crop, lambda name: gallery.bars(name, specimen))
        return Question(self._concepts.lens, words=specimen.measures.words, camera=camera)

    def _sighting(self, specimen: Specimen, gallery: Gallery, answer: Answer) -> Sighting:
        result = self._chain.ask(self._question(specimen, gallery, lambda: answer))
        view, measures = specimen.view, specimen.measures
        seen = SeenObject(result, view.region.box, measures.words, measures.position_m)
        return Sighting(replace(seen, confirmed_at=view.frame.stamp), view)


def _distinct(named: list[Sighting]) -> list[Sighting]:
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
