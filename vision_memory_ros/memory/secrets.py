"""Spots credentials and card numbers in prose, so that they are neither stored nor sent to the AI."""

import re
import unicodedata

from vision_memory_ros.errors import BadInput
from vision_memory_ros.records import Record

_TOKEN = re.compile(
    r"\b(?:sk-(?=[\w-]{0,80}\d)[\w-]{20}|[sr]k_(?:live|test)_\w{16}|(?:AKIA|ASIA)[A-Z0-9]{16}|gh[pousr]_\w{30}"
    r"|github_pat_\w{20}|glpat-[\w-]{20}|hf_[A-Za-z0-9]{30}|xox[abprs]-[\w-]{10}|AIza[\w-]{35}"
    r"|eyJ[\w-]{10,500}\.eyJ|[Bb]earer (?=[\w.~+/-]{0,80}\d)[\w.~+/-]{20})"
    r"|-----BEGIN [A-Z ]{0,20}PRIVATE KEY|://[^\s/:@]{0,100}:[^\s/@]{1,200}@"
)
# What links a label to its value: "is", ":" or "=", perhaps after "for the robot".
_IS = r"""(?: (?:for|of|to|on) [^.:=,;]{1,40}?)?(?: (?:is|was)(?: now| set to)?:? |["']? ?[:=] ?)["'“]?"""
# Words that say something about a password without giving it.
_TALK = (
    "a|an|the|my|your|our|his|her|their|its|on|in|at|by|under|behind|inside|near|next|with|for|from|to|not|no|never|too"
    "|very|what|where|kept|written|known|unknown|same|wrong|incorrect|weak|strong|long|short|optional|missing|secret"
    "|case|only|also|still|being|set|reset|sent|shown|hidden|given|forgotten|lost|ask|see|[a-z]{2,}ed"
)
_STATED = re.compile(
    rf"(?<![a-z])(?:pass(?:word|wd|phrase|code)|pwd){_IS}(?!(?:{_TALK})(?:[ .,;!?-]|$))[^\s\"'“:=]"
    r"|(?<![a-z])pass(?:word|wd|code) (?=[^\s]{0,40}\d)(?=[^\s]{0,40}[a-z])[^\s]{6}"
    rf"|(?<![a-z])(?:pin|pin (?:code|number)|cvv|(?:door|alarm|access|security|safe|gate|unlock) code)"
    rf"(?:{_IS}| )\d{{4,8}}\b"
    rf"|(?<![a-z])(?:(?:api|access|secret|private|wi-?fi|wpa2?)[ _-]?key|token|secret){_IS}"
    r"(?=[^\s]{0,80}\d)[^\s]{8}"
)
# Quick tests that spare most text the two patterns above.
_TOKEN_SIGNS = re.compile("[-_@AJ]|earer")
_LABELS = ("pass", "pwd", "pin", "cvv", "code", "key", "token", "secret")
# 15, 16 or 19 digits with an issuer's prefix. Shorter numbers are left alone: product barcodes have 13 or 14.
_CARD = re.compile(
    r"(?=[2-6])(?<![\w.-])(?:3[47]\d\d[ -]?\d{6}[ -]?\d{5}"
    r"|(?:[46]\d|5[1-5]|2[2-7]|35)\d\d(?:[ -]?\d{4}){3}(?:[ -]?\d{3}\b)??)(?![\w-])"
)


def secret_in(*fields: str) -> str:
    """What kind of secret the fields hold, or "". They are read as label and value too: "wifi password" | "hunter2"."""
    text = " ".join(unicodedata.normalize("NFKC", ": ".join(field for field in fields if field)).split())
    lower = text.lower()
    if _TOKEN_SIGNS.search(text) and _TOKEN.search(text):
        return "an access key"
    if any(label in lower for label in _LABELS) and _STATED.search(lower):
        return "a password, PIN or key"
    return "a card number" if any(_passes_luhn(number) for number in _CARD.findall(text)) else ""


def refuse_secrets_in(record: Record) -> None:
    """Raises BadInput, without repeating the secret."""
    extra = record.extra
    others = [*extra.get("aliases", ()), *extra.get("speakers", ()), *extra.get("words", {}).values()]
    others += map(extra.get, ("memoryType", "notes"))
    texts = [text for text in (record.key, record.scope, *others) if text and isinstance(text, str)]
    if kind := secret_in(record.title, " . ".join([record.content, *texts])):
        raise BadInput(f"that looks like {kind}, and secrets are never stored")


def _passes_luhn(number: str) -> bool:
    digits = [int(digit) for digit in reversed(number) if digit.isdigit()]
    return (sum(digits[::2]) + sum(sum(divmod(2 * digit, 10)) for digit in digits[1::2])) % 10 == 0
