"""An immutable snapshot of the concepts, ready to search and score."""

from __future__ import annotations

import threading
from collections.abc import Callable, Iterator, Mapping, Sequence

import numpy as np

from vision_memory_ros.memory import calibration
from vision_memory_ros.memory.concepts import Concepts, Example
from vision_memory_ros.memory.described import Descriptions
from vision_memory_ros.memory.ranking import Contender, Roster, decide
from vision_memory_ros.memory.scorer import ABSENT, CONTEXT, SEMANTIC, SHAPE, TEXTURE, Look, Profile
from vision_memory_ros.memory.text import fold
from vision_memory_ros.records import Answer, Outcome, Record, Result
from vision_memory_ros.settings import Settings
from vision_memory_ros.specimen import Exemplar, Specimen, load_exemplar, load_sketch
from vision_memory_ros.vision import keypoints
from vision_memory_ros.vision.backbone import Backbone, unit
from vision_memory_ros.vision.heads import Heads

# A bound on the work of a match, however much has been taught.
_MOST_KEYPOINT_VIEWS = 12
# Below these log odds before keypoints, they are not worth computing.
_HOPELESS = -5.0
# Of the semantic evidence, the judging head's share; the rest is the likeness to the mean of the concept's views.
_JUDGE_SHARE = 0.25

# How usual it is for a concept to be here, in this company.
Context = Callable[[Record], "float | None"]


class Gallery:
    """For each group of the roster, `heads` has what finds it, and `prototypes` a row, its mean details."""

    def __init__(
        self,
        version: object,
        examples: Sequence[Example],
        exemplars: Mapping[str, Exemplar],
        sketch: Callable[[str], np.ndarray | None],
        settings: Settings,
    ) -> None:
        self.version = version
        self._profile, self._threshold = Profile.seen(settings), settings.threshold
        self._descriptions = Descriptions([each for each in examples if not each.has_pixels], settings)
        seen = [each for each in examples if each.view.id in exemplars]
        overruled = set(self._overruled(seen, exemplars))
        seen = [each for each in seen if each.view.id not in overruled]
        self._barred = [(each.concept, exemplars[each.view.id].look) for each in seen if each.barred]
        self._roster = Roster([each for each in seen if not each.barred])
        self._exemplars = [exemplars[each.view.id] for each in self._roster.examples]
        self._looks = Look.stacked([each.look for each in self._exemplars]) if self._exemplars else None
        self._calibration = calibration.CALIBRATIONS[settings.backbone]
        means, ids = self._means([each.mean for each in self._exemplars]), [e.view.id for e in self._roster.examples]
        self.heads = Heads(means, self._roster.verified, self._roster.groups, lambda row: sketch(ids[row]))
        self.prototypes = unit(self._means([each.look.vector(SEMANTIC) for each in self._exemplars]))

    def head(self, result: Result) -> np.ndarray | None:
        """The head that finds what was so named; None if there is no model, or no picture of it."""
        group = self._roster.numbers.get((fold(result.name), result.verified))
        return None if group is None or not self.heads.finders[:, group].any() else self.heads.own(group)

    def match(self, specimen: Specimen, context: Context | None = None) -> Answer:
        contenders = self.contenders(specimen)
        for each in contenders if context else ():
            each.parts[CONTEXT] = (context and context(each.example.concept)) or ABSENT
        allowed = [each for each in contenders if not self._is_corrected(each, specimen)]
        answer = decide(allowed, self._calibration.confidence, self._profile, self._threshold)
        if len(allowed) < len(contenders) and not answer.result.name:
            return Answer(Outcome.MISS, "an admin has rejected the nearest name for this look")
        return answer if answer.result.name else self.match_words(specimen, answer)

    def match_words(self, specimen: Specimen, otherwise: Answer) -> Answer:
        """Tries the concepts that were only ever described."""
        answer = self._descriptions.match(specimen.measures.words, all_five=True)
        return answer if answer.result.name else otherwise

    def contenders(self, specimen: Specimen) -> list[Contender]:
        """Scores every view, then scores the best few again with keypoints, which are too slow for all."""
        if self._looks is None:
            return []
        look, evidence = specimen.look(), np.zeros(self._looks.numbers.shape, np.float32)
        evidence[:, TEXTURE] = keypoints.NO_EVIDENCE
        if close_up := specimen.close_up():
            judged, alike = close_up.features @ self.heads.judges, self.prototypes @ close_up.details
            evidence[:, SEMANTIC] = (_JUDGE_SHARE * judged + (1 - _JUDGE_SHARE) * alike)[self._roster.groups]
            evidence[:, SHAPE] = close_up.separation
        scores = self._profile.score(look, self._looks, evidence)
        rows = self._roster.shortlist(scores)
        groups = self._roster.groups[rows]
        if self._calibration.log_odds(scores.totals.max(), views=3) > _HOPELESS:
            for group in np.unique(groups[:_MOST_KEYPOINT_VIEWS]):
                views = [row for row in rows[:_MOST_KEYPOINT_VIEWS] if self._roster.groups[row] == group]
                prints = [self._exemplars[row].print for row in views]
                evidence[views, TEXTURE] = keypoints.agreement(specimen.print(), prints)
        parts = self._profile.score(look, self._looks.rows(rows), evidence[rows]).parts
        # The light may be like one view's and the pose like another's.
        firsts = np.sort(np.unique(groups, return_index=True)[1])
        return [self._roster.contender(rows[at], *self._profile.pooled(parts[groups == groups[at]])) for at in firsts]

    def bars(self, name: str, specimen: Specimen) -> bool:
        """Whether an admin has rejected this name for a look like this one."""
        barred = [look for concept, look in self._barred if fold(concept.title) == fold(name)]
        alike = bool(barred) and self._profile.likeness(specimen.look(), barred) >= calibration.SAME_LOOK
        return alike or self._descriptions.bars(name, specimen.measures.words)

    def _is_corrected(self, contender: Contender, specimen: Specimen) -> bool:
        """A verified concept yields only to a rejected view of its own that is nearer than all its taught ones."""
        if not contender.example.verified:
            return self.bars(contender.name, specimen)
        if not (barred := [look for concept, look in self._barred if concept.id == contender.example.concept.id]):
            return False
        pairs = zip(self._roster.examples, self._exemplars, strict=True)
        taught = [
            ours.look for each, ours in pairs if each.verified and each.concept.id == contender.example.concept.id
        ]
        return self._profile.likeness(specimen.look(), barred) > self._profile.likeness(specimen.look(), taught)

    def _overruled(self, seen: Sequence[Example], exemplars: Mapping[str, Exemplar]) -> Iterator[str]:
        """Where an admin has both taught a name and called it wrong for the same view, the earlier one's id."""
        for correction in (each for each in seen if each.barred and each.view.extra.get("correction")):
            for taught in (each for each in seen if each.concept.id == correction.concept.id and each.verified):
                ours, theirs = (exemplars[each.view.id].look for each in (correction, taught))
                if self._profile.likeness(ours, [theirs]) >= calibration.SAME_VIEW:
                    yield min(taught.view, correction.view, key=lambda view: view.recorded).id

    def _means(self, vectors: Sequence[np.ndarray]) -> np.ndarray:
        """From a vector for each view to one for each group."""
        sums = np.zeros((len(self._roster.verified), len(vectors[0]) if vectors else 0), np.float32)
        for group, vector in zip(self._roster.groups, vectors, strict=True):
            sums[group] += vector
        return sums / np.bincount(self._roster.groups)[:, None].astype(np.float32)


class Curator:
    """Hands out the gallery of the store as it is now, whichever program last changed it."""

    def __init__(self, concepts: Concepts, backbone: Backbone | None, settings: Settings) -> None:
        self._concepts, self._backbone, self._settings = concepts, backbone, settings
        self._exemplars: dict[str, Exemplar] = {}
        self._gallery: Gallery | None = None
        self._lock = threading.Lock()

    def gallery(self) -> Gallery:
        with self._lock:
            version, store = (self._concepts.version, self._settings.scoring), self._concepts.store
            if self._gallery is None or self._gallery.version != version:
                examples = self._concepts.examples()
                ids = (each.view.id for each in examples if each.has_pixels)
                loaded = ((id, self._exemplars.get(id) or load_exemplar(store, self._backbone, id)) for id in ids)
                self._exemplars = {id: exemplar for id, exemplar in loaded if exemplar}
                self._gallery = Gallery(
                    version,
                    examples,
                    self._exemplars,
                    lambda id: load_sketch(store, self._backbone, id),
                    self._settings,
                )
            return self._gallery
