"""The cheap filter of `remember`: greetings, questions and commands, by their form alone."""

import re

from vision_memory_ros.memory.text import fold

_ASIDE = r"(?:(?:ok(?:ay)?|so|well|and|now|oh|um|hey|hi|hello|robot|please|just)\b[ ,!]*)*"
_PLEASANTRY = (
    "hi|hello|hey|hiya|good (?:morning|afternoon|evening|night)|(?:good ?)?bye|see you(?: later| soon)?"
    "|thanks?(?: you)?|ok(?:ay)?|yes|yeah|no|nope|sure|sorry|please|cool|great"
    "|there|robot|again|a lot|so much|very much"
)
_PERSON = "i|you|we|they|he|she|it|there|this|that|the|my|your|a|an|any|anyone"
_HELPER = "is|are|am|was|were|do|does|did|can|could|will|would|should|shall|may|has|have"
_FORMS = {
    "a greeting": re.compile(rf"(?:(?:{_PLEASANTRY})\b\W*)+$"),
    # "When I was young ..." and "What I like is ..." are statements.
    "a question": re.compile(
        rf".*[?؟][\W]*$|¿|{_ASIDE}(?:(?:what|who|whose|which|where|when|why|how)(?:'?s\b| (?!(?:{_PERSON})\b))"
        rf"|(?:{_HELPER})(?:n't)? (?:i|you|we|they|he|she|there)\b)"
    ),
    # Many verbs are nouns too, as in "Call times are on the board", so what follows must be an object.
    "a command": re.compile(
        rf"{_ASIDE}(?:tell|give|show|bring|fetch|get|find|follow|take|put|pick up|turn (?:on|off)|switch (?:on|off)"
        r"|open|close|play|call|send|set|start|stop|cancel|help|let|go to|move|make|read|check)"
        r" (?:me|us|the|a|an|my|your|some|it|this|that)\b"
    ),
}
_REQUEST = re.compile(
    r"(?:please )?(?:(?:(?:can|could|will) you )?(?:remember|note|keep in mind|don't forget)(?: that|[:,])"
    r"|remember(?! (?:to|me)\b)) +",
    re.I,
)


def small_talk(text: str) -> str:
    """What kind of small talk this is, or ""."""
    folded = fold(text)
    return next((kind for kind, form in _FORMS.items() if form.match(folded)), "")


def without_request(text: str) -> str:
    """Drops a leading "remember that"."""
    return text[found.end() :] if (found := _REQUEST.match(text)) else text
