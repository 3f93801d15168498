"""A change as it travels in a pack or through the hub. What comes in is untrusted, and checked field by field."""

from __future__ import annotations

import re
import sys
from collections.abc import Callable, Iterator
from dataclasses import replace
from typing import Any

from vision_memory_ros.errors import BadInput
from vision_memory_ros.memory.fading import HALF_LIFE_DAYS
from vision_memory_ros.memory.log import FORGET, Change
from vision_memory_ros.memory.secrets import refuse_secrets_in
from vision_memory_ros.memory.store import Store
from vision_memory_ros.memory.text import MAX_CONTENT, MAX_NAME, UNPRINTABLE
from vision_memory_ros.notation import EARLIEST, LATEST
from vision_memory_ros.records import Kind, Record, Source, Status

MAX_PIXEL_BYTES = 16 << 20
_BATCH_CHANGES, _BATCH_BYTES = 500, 8 << 20
_MOST_ITEMS = 10_000

Test = Callable[[Any], object]


def _text(limit: int) -> Test:
    return lambda value: type(value) is str and len(value) <= limit and not UNPRINTABLE.search(value)


def _number(low: float = -sys.float_info.max, high: float = sys.float_info.max) -> Test:
    return lambda value: type(value) in (int, float) and low <= value <= high


def _one_of(words: Any) -> Test:
    return tuple(map(str, words)).__contains__


def _optional(test: Test) -> Test:
    return lambda value: value is None or test(value)


def _list(test: Test, lengths: Any = range(_MOST_ITEMS)) -> Test:
    return lambda value: type(value) is list and len(value) in lengths and all(map(test, value))


def _fields(tests: dict[str, Test], *, required: bool = True) -> Test:
    def test(value: Any) -> bool:
        named = type(value) is dict and (value.keys() == tests.keys() if required else value.keys() <= tests.keys())
        return named and all(tests[name](each) for name, each in value.items())

    return test


def _id(value: Any) -> object:
    return type(value) is str and re.fullmatch("[0-9a-f]{32}", value)


def _id_or_empty(value: Any) -> object:
    return value == "" or _id(value)


def _flag(value: Any) -> bool:
    return type(value) is bool


def _triple(value: Any) -> bool:
    return type(value) is list and len(value) == 5 and all(map(_text(1000), value[:3])) and all(map(_flag, value[3:]))


def _view(extra: Any) -> bool:
    sizes = {"aspect": _optional(_number(0)), "size_m": _optional(_list(_number(0), [2]))}
    tests = {"words": _fields(dict.fromkeys(("shape", "colour", "texture"), _NAME) | sizes), "pixels": _flag}
    return bool(_fields(tests)(extra) or _fields(tests | {"correction": _flag})(extra))


def _claim(extra: Any) -> bool:
    tests = {"createdAt": _NAME, "decay": _one_of(HALF_LIFE_DAYS), "speakers": _list(_NAME), "triple": _triple}
    return bool(_fields(tests | {"due": _TIME}, required=False)(extra)) and ("decay" in extra) == ("speakers" in extra)


# Composing a name's characters can lengthen it.
_NAME, _TIME = _text(3 * MAX_NAME), _number(EARLIEST, LATEST)
_EXTRAS: dict[str, Test] = {
    Kind.STATIC: _fields({"memoryType": _NAME}, required=False),
    Kind.DYNAMIC: _claim,
    Kind.CONCEPT: _fields(
        {"first_view": _id, "aliases": _list(_NAME), "merged": _list(_id), "notes": _text(MAX_CONTENT)}, required=False
    ),
    Kind.VIEW: _view,
    Kind.TOMBSTONE: _fields({}),
    Kind.CONFLICT: _fields({}),
    Kind.PLACE: _fields({"frame": _NAME, "ranges": _list(_list(_number(), [2]), [0, 2, 3])}),
    Kind.EPISODE: _fields(
        {"frame": _NAME, "position": _optional(_list(_number(), [3])), "near": _list(_id, range(100))}
        | {"fixed": _flag, "gone": _flag, "previous": _id_or_empty, "named_by": _id_or_empty}
    ),
}
_HEADER = _fields(
    {"id": _id, "record": _id, "kind": _one_of(Kind), "action": _text(20), "origin": _id, "parents": _list(_id)}
    | {"recorded": _TIME, "depth": lambda value: type(value) is int and 0 <= value < 2**48}
)
_VALUE = _fields(
    {"title": _NAME, "content": _text(MAX_CONTENT), "key": _NAME, "parent": _id_or_empty, "scope": _NAME}
    | {"source": _one_of(Source), "status": _one_of(Status), "confidence": _number(0, 1)}
    | {"importance": _number(0)}
    | {"valid_from": _optional(_TIME), "valid_to": _optional(_TIME), "extra": lambda _: True}
)


def encoded(change: Change) -> tuple[dict[str, Any], dict[str, Any] | None]:
    """The header, which has no content, and the value."""
    header = {name: each for name, each in vars(change).items() if name not in ("value", "pixels")}
    known = ("id", "kind", "recorded")
    if not change.value:
        return header, None
    return header, {name: each for name, each in vars(change.value).items() if name not in known}


def decoded(header: Any, value: Any, pixels: bytes | None) -> Change:
    """From parsed JSON. Raises BadInput for anything that this version would not have written."""
    if not _HEADER(header):
        raise BadInput("a change is malformed")
    change = Change(**header | {"kind": Kind(header["kind"]), "parents": tuple(header["parents"])})
    if value is None:
        return change
    is_timeless = change.kind is Kind.EPISODE and _VALUE(value) and None in (value["valid_from"], value["valid_to"])
    if not (_VALUE(value) and _EXTRAS[change.kind](value["extra"])) or is_timeless or change.action == FORGET:
        raise BadInput(f"the {change.kind} record {change.record} is malformed")
    trust = {"source": Source(value["source"]), "status": Status(value["status"])}
    # A whole number may be too large for SQLite.
    numbers = {name: float(each) for name, each in value.items() if type(each) is int}
    record = Record(change.kind, id=change.record, recorded=change.recorded, **value | trust | numbers)
    refuse_secrets_in(record)
    if pixels:
        _check_pixels(change.kind, pixels)
    return replace(change, value=record, pixels=pixels)


def batches(store: Store, test: str = "1") -> Iterator[dict[int, Change]]:
    """The changes `c` that pass an SQL test, in order, by their numbers. A record's first change has its pixels."""
    after = 0
    while found := store.changes(f"{test} AND c.seq > ? ORDER BY c.seq LIMIT {_BATCH_CHANGES}", [after]):
        batch, size = {}, 0
        for after, change in found.items():
            has_pixels = change.kind in (Kind.VIEW, Kind.EPISODE) and change.value and not change.parents
            pixels = store.pixels(change.record) if has_pixels else None
            batch[after], size = replace(change, pixels=pixels) if pixels else change, size + len(pixels or b"")
            if size > _BATCH_BYTES:
                break
        yield batch


def _check_pixels(kind: Kind, pixels: bytes) -> None:
    if len(pixels) > MAX_PIXEL_BYTES:
        raise BadInput(f"a picture is over {MAX_PIXEL_BYTES >> 20} MB")
    if kind is Kind.VIEW:
        from vision_memory_ros.vision.view import View  # OpenCV, which facts never need

        View.check(pixels)
    elif kind is not Kind.EPISODE or not pixels.startswith(b"\xff\xd8"):
        raise BadInput("a thumbnail is not a JPEG")
