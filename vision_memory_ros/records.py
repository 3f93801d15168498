"""The dataclasses and enums that every part of the package shares."""

from __future__ import annotations

import secrets
from dataclasses import dataclass, field
from enum import Enum
from typing import Any, NamedTuple

PARTS = ("shape", "colour", "size", "texture", "aspect", "context", "semantic")


class _Word(str, Enum):
    """An enum that prints, compares and serialises as its value."""

    def __str__(self) -> str:
        return str(self.value)


class Kind(_Word):
    STATIC = "static"
    DYNAMIC = "dynamic"
    CONCEPT = "concept"
    VIEW = "view"
    TOMBSTONE = "tombstone"
    EPISODE = "episode"
    PLACE = "place"
    CONFLICT = "conflict"


class Source(_Word):
    ADMIN = "ADMIN"
    USER = "USER"
    AI = "AI"
    CAMERA = "CAMERA"


class Status(_Word):
    VERIFIED = "VERIFIED"
    UNVERIFIED = "UNVERIFIED"
    REQUIRES_REVIEW = "REQUIRES_REVIEW"
    REJECTED = "REJECTED"


class Layer(_Word):
    STATIC = "static"
    DYNAMIC = "dynamic"
    CONCEPTUAL = "conceptual"
    AI = "ai"
    NONE = "none"


class Outcome(_Word):
    FOUND = "found"
    MISS = "miss"
    SKIPPED = "skipped"
    NOT_REACHED = "not_reached"


class TrackState(_Word):
    TENTATIVE = "tentative"
    CONFIRMED = "confirmed"
    COASTING = "coasting"


class Tier(_Word):
    QUARANTINE = "QUARANTINE"
    CANDIDATE = "CANDIDATE"
    WORKING = "WORKING"
    FACT = "FACT"
    CHALLENGED = "CHALLENGED"


def new_id() -> str:
    return secrets.token_hex(16)


@dataclass(frozen=True)
class Record:
    """The envelope of every stored thing. Times are seconds since the epoch.

    A concept's name is its `title`. The `parent` of a view is its concept, and of an episode what was seen. `extra`
    holds what only one kind has.
    """

    kind: Kind
    title: str = ""
    content: str = ""
    key: str = ""
    id: str = field(default_factory=new_id)
    parent: str = ""
    scope: str = ""
    source: Source = Source.ADMIN
    status: Status = Status.VERIFIED
    confidence: float = 1.0
    importance: float = 0.5
    valid_from: float | None = None
    valid_to: float | None = None
    recorded: float = 0.0
    extra: dict[str, Any] = field(default_factory=dict)

    @property
    def verified(self) -> bool:
        return self.status is Status.VERIFIED


class Box(NamedTuple):
    """A rectangle of pixels."""

    x: int
    y: int
    width: int
    height: int

    @property
    def area(self) -> int:
        return self.width * self.height

    @property
    def centre(self) -> tuple[float, float]:
        return self.x + self.width / 2, self.y + self.height / 2

    @property
    def slices(self) -> tuple[slice, slice]:
        return slice(self.y, self.y + self.height), slice(self.x, self.x + self.width)

    def shared(self, other: Box) -> Box:
        """The part inside `other`; its area is 0 if there is none."""
        x, y = max(self.x, other.x), max(self.y, other.y)
        right = min(self.x + self.width, other.x + other.width)
        bottom = min(self.y + self.height, other.y + other.height)
        return Box(x, y, max(right - x, 0), max(bottom - y, 0))

    def share_in(self, other: Box) -> float:
        """How much of this box lies inside `other`, from 0 to 1."""
        return self.shared(other).area / max(self.area, 1)

    def iou(self, other: Box) -> float:
        shared = self.shared(other).area
        return shared / (self.area + other.area - shared) if shared else 0.0

    def grown(self, margin: int) -> Box:
        return Box(self.x - margin, self.y - margin, self.width + 2 * margin, self.height + 2 * margin)

    def scaled(self, across: float, down: float) -> Box:
        width, height = max(round(self.width * across), 1), max(round(self.height * down), 1)
        return Box(round(self.x * across), round(self.y * down), width, height)


class Solid(NamedTuple):
    """The oriented box of an object's visible surface, in metres. `orientation` is a quaternion: x, y, z, w.

    `extent` is along the box's own axes, of which the first is the one that the surface spreads most along.
    """

    centre: tuple[float, ...]
    orientation: tuple[float, ...]
    extent: tuple[float, ...]


class Text(NamedTuple):
    """A code's text; or, with a `score`, the label that another detector gave a box, which may be empty."""

    text: str
    box: Box
    score: float | None = None


class Place(NamedTuple):
    """Where something was seen: a frame, and a position in metres if there was depth.

    Only a `fixed` frame is known to stand still; the others are cameras' own.
    """

    frame_id: str
    position: tuple[float, ...] | None = None
    fixed: bool = False


@dataclass(frozen=True)
class Appearance:
    """A look in words, as a person described it or the camera measured it. What is not known is empty."""

    shape: str = ""
    colour: str = ""
    texture: str = ""
    aspect: float | None = None
    size_m: tuple[float, float] | None = None

    def __bool__(self) -> bool:
        return any(vars(self).values())

    def __str__(self) -> str:
        size = " x ".join(f"{side * 100:.3g}" for side in self.size_m) + " cm" if self.size_m else ""
        return ", ".join(word for word in (self.shape, self.colour, self.texture, size) if word)


@dataclass(frozen=True)
class Step:
    """What one layer of the chain did."""

    layer: Layer
    status: Outcome
    detail: str
    ms: float = 0.0


@dataclass(frozen=True)
class Fact:
    """A static or verified fact that rides along with a named object."""

    id: str
    layer: Layer
    key: str
    title: str
    content: str


@dataclass(frozen=True)
class Result:
    """The chain's answer. An unknown thing has no name and the layer `none`."""

    query: str = ""
    layer: Layer = Layer.NONE
    id: str = ""
    name: str = ""
    content: str = ""
    confidence: float = 0.0
    verified: bool = False
    match: str = ""
    facts: tuple[Fact, ...] = ()
    steps: tuple[Step, ...] = ()
    scores: dict[str, float | None] = field(default_factory=dict)
    matching: tuple[str, ...] = ()
    conflicting: tuple[str, ...] = ()
    runner_up: str = ""
    runner_up_score: float = 0.0

    @property
    def by_text(self) -> bool:
        """Whether a fact answered, and not a look."""
        return self.layer in (Layer.STATIC, Layer.DYNAMIC)


class Answer(NamedTuple):
    """One layer's reply. A conceptual miss has no name, but gives the nearest concept as its runner-up."""

    status: Outcome
    detail: str
    result: Result = Result()


@dataclass(frozen=True)
class SeenObject:
    """The chain's answer for something in a picture.

    `confirmed_at` is the stamp of the last frame that named it; `solid` is where it was then, in the frame `frame_id`.
    """

    result: Result
    box: Box
    appearance: Appearance
    solid: Solid | None = None
    track_id: int = 0
    state: TrackState = TrackState.CONFIRMED
    confirmed_at: float = 0.0
    frame_id: str = ""

    @property
    def position_m(self) -> tuple[float, ...] | None:
        return self.solid.centre if self.solid else None
