"""Reads a plain English statement as subject, predicate and object, by rules."""

from __future__ import annotations

import hashlib
import re
from typing import NamedTuple

from vision_memory_ros.memory.text import MAX_NAME, fold

UNNAMED_SPEAKER = "user"

_NOT = r"(?P<no>n't| not| never| no longer)?"
_BE = rf"(?: is| are| am|'m){_NOT}(?: (?:now|still|usually|always|also))?"
_DO = r"(?P<no> (?:do|does)(?:n't| not)| never| no longer)?(?: (?:really|now|still|also))?"
_PLACED = "in|on|at|under|behind|inside|near|beside|next to|by|above|below"
_SUBJECT = r"(?P<subject>[^,;:]{1,60}?)"
# Predicate, whether a subject has only one such object, and what lies between the two. The first that fits is taken.
_RULES = [
    (predicate, single, re.compile(rf"{_SUBJECT}{link} (?P<object>.{{1,200}})", re.I))
    for predicate, single, link in (
        ("is allergic to", False, f"{_BE} allergic to"),
        ("is called", True, f"{_BE} (?:called|named)"),
        ("is from", True, f"{_BE} from"),
        (
            "is at",
            True,
            rf"{_BE}(?: (?:kept|stored|located|parked))?(?= (?:{_PLACED}) (?:the|my|our|his|her|\w+'s|\w+ \d))",
        ),
        ("lives in", True, f"{_DO} lives? (?:in|at|on)"),
        ("works at", True, f"{_DO} works? (?:at|for)"),
        ("works as", True, f"{_DO} works? as"),
        ("belongs to", True, f"{_DO} belongs? to"),
        ("weighs", True, f"{_DO} weighs?"),
        ("costs", True, f"{_DO} costs?"),
        ("likes", False, f"{_DO} (?:like|love|enjoy|prefer)s?"),
        ("likes", False, " (?P<no>(?:hate|dislike)s?)"),
        ("is", False, _BE),
        ("has", False, f"{_DO} (?:has|have|owns?)"),
        ("contains", False, f"{_DO} (?:contain|hold)s?"),
    )
]
# A quick test, which spares most text the rules.
_VERB = re.compile(
    r"(?:'m| (?:is|are|am|has|have|live|work|belong|weigh|cost|like|love|enjoy|prefer"
    r"|hate|dislike|own|contain|hold|left|put|keep|store))",
    re.I,
)
# What can follow "is" in a fact that is no sentence: a place, or a word or two.
_FRAGMENT = re.compile(rf"(?:kept|stored|located|parked|allergic|{_PLACED}) .*|\w+(?: \w+)?\W*", re.I)
_PUT = re.compile(rf"(?:i|we) (?:left|put|keep|store) {_SUBJECT} (?P<object>(?:{_PLACED}) .{{1,200}})", re.I)
# "Anna's birthday is ..." has one answer, where "Anna's mug is ..." has many.
_ATTRIBUTE = re.compile(r".*\b(?:name|age|birthday|address|number|colou?r|size|price|weight|favou?rite [\w ]+)$", re.I)
_HEDGE = re.compile(
    r"(?:(?:i (?:think|guess|believe|heard)|\w+ (?:said|says|told me))(?: that)?|maybe|perhaps),? ", re.I
)
_CLAUSE = re.compile(r"\b(?:i|it|he|she|they|there|this|that|you|who|when|if|and|but)\b", re.I)
_ARTICLE = re.compile(r"\b(?:the|an?) ", re.I)
_ONE_OF_A_KIND = (
    re.compile(r"(?:red|orange|yellow|green|blue|purple|pink|brown|black|gr[ae]y|white)$"),
    re.compile(r"(?:open|closed|shut)$"),
    re.compile(r"(?:full|empty)$"),
    re.compile(r"(?:locked|unlocked)$"),
    re.compile(r"\d+(?: years old)?$"),
)


class Triple(NamedTuple):
    """With `single`, the subject can have only one such object at a time."""

    subject: str
    predicate: str
    object: str
    denied: bool = False
    single: bool = False

    @property
    def topic(self) -> str:
        """The same for all statements that could contradict each other."""
        value = _bare(self.object)
        about = next((kind.pattern for kind in _ONE_OF_A_KIND if kind.match(value)), value) * (not self.single)
        return hashlib.sha256(f"{fold(self.subject)}\n{self.predicate}\n{about}".encode()).hexdigest()[:32]

    @property
    def entity(self) -> str:
        """The thing that the object names: "kitchen", of "in the kitchen"."""
        return _ARTICLE.sub("", re.sub(rf"^(?:{_PLACED}) ", "", self.object, flags=re.I))

    def repeats(self, other: Triple) -> bool:
        return (self.topic, _bare(self.object), self.denied) == (other.topic, _bare(other.object), other.denied)

    def contradicts(self, other: Triple) -> bool:
        if self.topic != other.topic:
            return False
        return (
            self.denied != other.denied
            if _bare(self.object) == _bare(other.object)
            else not (self.denied or other.denied)
        )

    def __str__(self) -> str:
        return f"{self.subject} | {'not ' * self.denied}{self.predicate} | {self.object}"


def extract(text: str, speaker: str = "") -> Triple | None:
    """None for anything but one simple statement. "I" and "my" stand for the speaker."""
    text = " ".join(text.replace("’", "'").split()).rstrip(".!")
    text = text[hedge.end() :] if (hedge := _HEDGE.match(text)) else text
    if not _VERB.search(text) or re.search(r"[.!?] \w|\bbut\b", text):
        return None
    for predicate, single, rule in [("is at", True, _PUT), *_RULES]:
        if (found := rule.fullmatch(text)) and _is_simple(found["subject"]):
            subject = named(found["subject"], speaker)
            single = single or (predicate == "is" and bool(_ATTRIBUTE.match(subject)))
            return Triple(subject, predicate, found["object"], bool(found.groupdict().get("no")), single)
    return None


def about(title: str, content: str) -> Triple | None:
    """For an admin's fact, whose content often leaves its subject to the title: "Mug", "In the kitchen."."""
    texts = [content, f"{title} {content}", *[f"{title} is {content}"] * bool(_FRAGMENT.fullmatch(content))]
    readings = (extract(text) for text in texts if len(text) < 300)
    return next((each for each in readings if each and fold(each.subject) == _bare(title)), None)


def named(words: str, speaker: str) -> str:
    """A subject as a title: with no article, and with the speaker for "I" and "my"."""
    speaker = speaker or UNNAMED_SPEAKER
    if words.lower() in ("i", "we"):
        return speaker
    owned = re.sub(r"^(?:my|our) ", lambda _: f"{speaker}'s ", words, flags=re.I)
    return re.sub(r"^(?:the|an?) ", "", owned, flags=re.I)[:MAX_NAME]


def _is_simple(subject: str) -> bool:
    return subject.lower() == "i" or (len(subject.split()) <= 5 and not _CLAUSE.search(subject))


def _bare(words: str) -> str:
    return _ARTICLE.sub("", fold(words))
