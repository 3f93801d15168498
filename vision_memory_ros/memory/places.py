"""The names that an admin gives to regions."""

from __future__ import annotations

import math
from dataclasses import dataclass, replace

from vision_memory_ros.errors import BadInput
from vision_memory_ros.memory.lens import Lens
from vision_memory_ros.memory.store import Store
from vision_memory_ros.memory.text import checked
from vision_memory_ros.notation import numbers
from vision_memory_ros.records import Kind, Place, Record


@dataclass(frozen=True)
class Places:
    """Names are given to episodes as they are read, so a new name holds for the past too."""

    store: Store
    lens: Lens

    def add(self, name: str, region: str) -> Record:
        """`region` is a whole frame, or two corners in one: `map:0,0,4,3`, or `map:0,0,0.7,4,3,1.2` with heights."""
        name, (frame_id, _, corners) = checked(name, "name"), region.partition(":")
        form = "X1,Y1,Z1,X2,Y2,Z2" if corners.count(",") == 5 else "X1,Y1,X2,Y2"
        ends = numbers(corners, "a region's corners", form) if corners.strip() else []
        ranges = [sorted(pair) for pair in zip(ends, ends[len(ends) // 2 :], strict=False)]
        if any(low == high for low, high in ranges) or "," in frame_id:
            raise BadInput(f"a region is FRAME, or FRAME:{form} with corners that differ, not {region[:60]!r}")
        extra = {"frame": checked(frame_id, "frame").lstrip("/"), "ranges": ranges}
        place = Record(Kind.PLACE, name, key=name, scope=self.lens.scopes[0], extra=extra)
        with self.store.transaction():
            old = self.store.keyed(Kind.PLACE, name, self.lens.scopes[:1])
            return self.store.put([replace(place, id=old[0].id) if old else place], "edit" if old else "add")[0]

    def named(self, name: str) -> Record:
        if not (found := self.store.keyed(Kind.PLACE, name, self.lens.scopes)):
            raise BadInput(f"no place has the name {name[:40]!r}; `add-place` names one")
        return found[0]

    def regions(self) -> list[Record]:
        """The smallest first."""
        return sorted(self.store.select(Kind.PLACE, self.lens), key=_area)


def name_of(place: Place, regions: list[Record]) -> str:
    """The first of `regions` that holds the place, or else its frame."""
    for region in regions:
        ranges, position = region.extra["ranges"], place.position or (math.nan,) * 3
        inside = all(low <= at <= high for (low, high), at in zip(ranges, position, strict=False))
        if inside and region.extra["frame"] == place.frame_id:
            return region.title
    return place.frame_id


def condition(region: Record) -> tuple[str, dict[str, object]]:
    """An SQL condition that the episode `r` is in the region, and its arguments."""
    tests, arguments = ["json_extract(r.extra, '$.frame') = :frame"], {"frame": region.extra["frame"]}
    for axis, (low, high) in enumerate(region.extra["ranges"]):
        tests.append(f"json_extract(r.extra, '$.position[{axis}]') BETWEEN :low{axis} AND :high{axis}")
        arguments |= {f"low{axis}": low, f"high{axis}": high}
    return " AND ".join(tests), arguments


def _area(region: Record) -> tuple[float, int]:
    ranges = region.extra["ranges"]
    return math.prod(high - low for low, high in ranges[:2]) if ranges else math.inf, -len(ranges)
