"""The lookup chain: static, dynamic, conceptual, AI. The first layer that answers wins."""

from __future__ import annotations

import time
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial
from typing import TYPE_CHECKING, NamedTuple

from vision_memory_ros.ai import AiClient, AiFailure
from vision_memory_ros.memory import trust
from vision_memory_ros.memory.concepts import Concepts
from vision_memory_ros.memory.facts import Facts
from vision_memory_ros.memory.lens import Lens
from vision_memory_ros.memory.secrets import secret_in
from vision_memory_ros.memory.store import Store
from vision_memory_ros.records import Answer, Appearance, Kind, Layer, Outcome, Result, Step
from vision_memory_ros.settings import Settings

if TYPE_CHECKING:
    from vision_memory_ros.memory.described import Descriptions

LAYERS = (Layer.STATIC, Layer.DYNAMIC, Layer.CONCEPTUAL, Layer.AI)


class Camera(NamedTuple):
    """A camera object: its conceptual answer, its crop, and whether a name has been rejected for its look."""

    match: Callable[[], Answer]
    crop: Callable[[], bytes]
    bars: Callable[[str], bool]


@dataclass(frozen=True)
class Question:
    lens: Lens
    text: str = ""
    words: Appearance = Appearance()  # noqa: RUF009 - frozen
    camera: Camera | None = None
    layers: tuple[Layer, ...] = LAYERS
    exact: bool = False
    send_pixels: bool = False
    timeout: float = 0.0


class Chain:
    """Only reads: learning from an answer is the caller's choice."""

    def __init__(self, store: Store, ai: AiClient, settings: Settings) -> None:
        self._store, self._ai, self._settings = store, ai, settings
        self._described: tuple[object, Descriptions] | None = None

    def ask(self, question: Question) -> Result:
        result, steps = Result(), []
        static, dynamic = partial(self._facts, Kind.STATIC), partial(self._facts, Kind.DYNAMIC)
        layers: list[Callable[[Question], Answer]] = [static, dynamic, self._conceptual, self._artificial]
        for layer, step in zip(LAYERS, layers, strict=True):
            started = time.perf_counter()
            if result.name:
                answer = Answer(Outcome.NOT_REACHED, f"{result.layer} answered")
            elif layer not in question.layers:
                answer = Answer(Outcome.SKIPPED, "not asked")
            else:
                answer = step(question)
            if answer.result.name or answer.result.scores:
                result = answer.result
            steps.append(Step(layer, answer.status, answer.detail, round((time.perf_counter() - started) * 1000, 3)))
        named = Facts(self._store, question.lens).under(result.name) if result.name else ()
        facts = tuple(fact for fact in named if fact.id != result.id)
        return replace(result, query=question.text, facts=facts, steps=tuple(steps))

    def _facts(self, kind: Kind, question: Question) -> Answer:
        if not question.text:
            return Answer(Outcome.SKIPPED, "no text to look up")
        return Facts(self._store, question.lens).answer(kind, question.text, exact=question.exact)

    def _conceptual(self, question: Question) -> Answer:
        if question.camera:
            return question.camera.match()
        if question.words:
            return self._descriptions(question.lens).match(question.words)
        by_name = Concepts(self._store, question.lens).answer(question.text)
        return (
            by_name if by_name.result.name else Answer(Outcome.SKIPPED, "no description, and no concept of that name")
        )

    def _artificial(self, question: Question) -> Answer:
        camera, words = question.camera, question.words
        if not self._ai.config.enabled:
            return Answer(Outcome.SKIPPED, "no AI is configured: set OPENROUTER_API_KEY or OPENROUTER_BASE_URL")
        if camera and not question.send_pixels:
            return Answer(
                Outcome.SKIPPED, "pixels stay on the robot unless asked: use_ai, ~/lookup_ai, --ai or ai.auto"
            )
        if secret := secret_in(question.text) or secret_in(str(words)):
            return Answer(Outcome.SKIPPED, f"the question looks like it holds {secret}, so it was not sent")
        try:
            timeout = question.timeout or self._settings.ai_timeout
            reply = self._ai.ask(question.text, str(words), camera.crop() if camera else None, timeout)
        except AiFailure as failure:
            return Answer(Outcome.MISS, str(failure))
        if not reply:
            return Answer(Outcome.MISS, "the AI cannot tell")
        if secret := secret_in(*reply):
            return Answer(Outcome.MISS, f"the answer looks like it holds {secret}")
        if self._was_rejected(question, *reply):
            return Answer(Outcome.MISS, "an admin has rejected the answer that the AI gave")
        return Answer(Outcome.FOUND, self._ai.config.model, Result("", Layer.AI, "", *reply, trust.AI_CONFIDENCE))

    def _was_rejected(self, question: Question, name: str, content: str) -> bool:
        if any(trust.claim_is_barred(self._store, question.lens, title, content) for title in (question.text, name)):
            return True
        if question.camera:
            return question.camera.bars(name)
        return bool(question.words) and self._descriptions(question.lens).bars(name, question.words)

    def _descriptions(self, lens: Lens) -> Descriptions:
        from vision_memory_ros.memory.described import Descriptions  # Numba, which a lookup by text never needs

        concepts, described = Concepts(self._store, lens), self._described
        key = lens, concepts.version, self._settings.scoring
        if not described or described[0] != key:
            described = self._described = key, Descriptions(concepts.examples(), self._settings)
        return described[1]
