"""How text is checked on its way in, and folded for matching."""

import hashlib
import re
import unicodedata

from vision_memory_ros.errors import BadInput

MAX_NAME = 200
MAX_CONTENT = 20_000
MAX_QUERY = 1_000

# Letters with a stroke or no dot, and typographic quotes, have no decomposition.
_PLAIN = str.maketrans("đħıłøŧ’‘“”", "dhilot''\"\"") | str.maketrans({"æ": "ae", "œ": "oe"})
# Latin, Greek and Cyrillic accents, and Hebrew and Arabic vowel points. Other marks spell different words.
_ACCENTS = re.compile("[\u0300-\u036f\u0591-\u05bd\u05c1\u05c2\u064b-\u065f\u00ad\u200b\ufeff]")
UNPRINTABLE = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\x7f-\x9f\ud800-\udfff]")
_PUNCTUATION = re.compile(r"[!-/:-@\[-`{-~¡-¿\u060c\u061f\u0964\u2010-\u2027\u3001-\u3003\u3008-\u3011]")
_CJK = re.compile("[\u3040-\u30ff\u3400-\u9fff\uac00-\ud7af\U00020000-\U0003ffff]")


def fold(text: str) -> str:
    """Drops case, accents and extra white space."""
    if not text.isascii():
        bare = _ACCENTS.sub("", unicodedata.normalize("NFKD", unicodedata.normalize("NFKD", text).casefold()))
        text = unicodedata.normalize("NFC", bare).translate(_PLAIN)
    return " ".join(text.lower().split())


def spaced(folded: str) -> str:
    """Sets punctuation apart, so that a whole word is simply a substring with a space at each end."""
    return " ".join(_PUNCTUATION.sub(lambda mark: f" {mark[0]} ", folded).split())


def keywords(text: str) -> list[str]:
    """Its folded words. Each CJK character is one, since those scripts have no spaces."""
    plain = _PUNCTUATION.sub(" ", fold(text))
    return (plain if plain.isascii() else _CJK.sub(r" \g<0> ", plain)).split()


def claim_key(title: str, content: str) -> str:
    """The same for every spelling of a claim that differs only in case, accents or a closing stop."""
    return hashlib.sha256(f"{fold(title)}\n{fold(content).rstrip('.!')}".encode()).hexdigest()


def checked(text: str, what: str, limit: int = MAX_NAME, *, required: bool = True) -> str:
    """Returns `text` stripped, and a name on one line. Raises BadInput if it is empty, too long or unprintable."""
    if len(text) > limit:
        raise BadInput(f"the {what} has {len(text):,} characters; the limit is {limit:,}")
    if found := UNPRINTABLE.search(text):
        raise BadInput(f"the {what} holds the unprintable character U+{ord(found[0]):04X}")
    if required and not fold(text):
        raise BadInput(f"the {what} is empty")
    # A Mac spells a folder's name decomposed.
    return unicodedata.normalize("NFC", " ".join(text.split())) if limit <= MAX_NAME else text.strip()


def checked_query(query: str) -> str:
    query = checked(query, "query", MAX_QUERY)
    if len(fold(query)) < 2 and not _CJK.match(fold(query)):
        raise BadInput("a query needs at least 2 characters, or one CJK character")
    return query


def scope_path(scope: str) -> list[str]:
    """The scope and its ancestors, nearest first: 'a/b' gives 'a/b', 'a' and ''."""
    names = [name.strip() for name in checked(scope, "scope", required=False).split("/") if name.strip()]
    return ["/".join(names[:depth]) for depth in range(len(names), -1, -1)]
