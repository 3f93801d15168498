"""The admin's operations on records, listed once for the command line, the shell, ROS and HTTP."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any, NamedTuple

from vision_memory_ros.api import VisionMemory
from vision_memory_ros.memory.store import SHORT_ID
from vision_memory_ros.notation import parse_time
from vision_memory_ros.records import Record

VALIDITY = ("valid_from", "valid_to")


class Operation(NamedTuple):
    """`fields` name its arguments, all text. `done` says what happened, with `{}` for the record."""

    name: str
    fields: tuple[str, ...]
    summary: str
    done: str
    method: Callable[[VisionMemory], Callable[..., Record]]
    dated: bool = False

    def run(self, memory: VisionMemory, request: Any) -> tuple[Record, str]:
        """Takes the arguments from the attributes of `request`, and returns the record and a sentence."""
        times = {name: parse_time(getattr(request, name, "")) for name in VALIDITY if self.dated}
        record = self.method(memory)(*(getattr(request, field) for field in self.fields), **times)
        return record, self.done.format(f"{record.title or record.kind} ({record.id[:SHORT_ID]})")


OPERATIONS = (
    Operation(
        "add_static",
        ("key", "title", "content"),
        "add or replace a static fact",
        "Stored {}",
        lambda m: m.add_static,
        True,
    ),
    Operation(
        "remove_static", ("key",), "remove a static fact; its history stays", "Removed {}", lambda m: m.remove_static
    ),
    Operation(
        "add_dynamic", ("title", "content"), "add a verified dynamic fact", "Stored {}", lambda m: m.add_dynamic, True
    ),
    Operation("verify", ("id",), "trust a dynamic fact, a concept or a view", "Verified {}", lambda m: m.review.verify),
    Operation(
        "reject", ("id",), "reject one, so that the AI cannot teach it again", "Rejected {}", lambda m: m.review.reject
    ),
    Operation("lift", ("id",), "lift a rejection's tombstone", "Lifted the tombstone of {}", lambda m: m.review.lift),
    Operation(
        "forget",
        ("id",),
        "erase a record, by id or name, with its history and pixels",
        "Erased {}",
        lambda m: m.review.forget,
    ),
    Operation("rename", ("id", "name"), "rename a concept", "Renamed to {}", lambda m: m.review.rename),
    Operation(
        "alias", ("id", "name"), "give a concept a further name", "Added an alias to {}", lambda m: m.review.alias
    ),
    Operation(
        "merge",
        ("id", "other_id"),
        "move the second concept into the first",
        "Merged into {}",
        lambda m: m.review.merge,
    ),
    Operation("remove_view", ("id",), "erase one view of a concept", "Erased {}", lambda m: m.review.remove_view),
    Operation(
        "relabel",
        ("id", "name"),
        "give a wrongly named look its right name",
        "Taught it as {}",
        lambda m: m.review.relabel,
    ),
    Operation(
        "edit", ("id", "title", "content"), "rewrite a fact, which verifies it", "Stored {}", lambda m: m.review.edit
    ),
    Operation(
        "resolve", ("id", "keep"), "settle a conflict: keep old, new or both", "Settled {}", lambda m: m.review.resolve
    ),
    Operation("note", ("id", "notes"), "set the notes in a concept's dossier", "Noted for {}", lambda m: m.review.note),
    Operation(
        "add_place", ("name", "region"), "name a region: FRAME, or FRAME:X1,Y1,X2,Y2", "Named {}", lambda m: m.add_place
    ),
)
