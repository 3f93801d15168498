"""Reads a JSON, YAML or CSV file as rows, each with its place in the file. What cannot be read raises BadInput."""

from __future__ import annotations

import csv
import functools
import io
import json
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from vision_memory_ros.errors import BadInput

MAX_BYTES = 64 << 20
MAX_ROWS = 1_000_000
MAX_NESTING = 10
_HEADER_WITHIN = 20

Row = dict[str, Any]


@functools.lru_cache(maxsize=256)
def column(name: str) -> str:
    """The spelling under which rows hold a column: `Memory Key`, `memory_key` and `memoryKey` are all `memorykey`."""
    return "".join(filter(str.isalnum, name.lower()))


@contextmanager
def located(place: str) -> Iterator[None]:
    """Prefixes any BadInput with where it came from."""
    try:
        yield
    except BadInput as error:
        raise BadInput(f"{place}: {error}") from None


def read_rows(path: Path, header: Sequence[str]) -> list[tuple[str, Row]]:
    """`header` is the columns by which a CSV file's header line is known."""
    suffix = path.suffix.lower()
    with located(str(path)):
        try:
            if path.stat().st_size > MAX_BYTES or not path.is_file():
                raise BadInput(f"it must be a file of {MAX_BYTES >> 20} MB at most")
            if suffix in (".csv", ".tsv", ".txt"):
                rows = _csv_rows(path.read_text(encoding="utf-8-sig"), header)
            elif suffix in (".yaml", ".yml"):
                rows = _listed_rows(_yaml(path.read_bytes()))
            elif suffix == ".json":
                rows = _listed_rows(
                    json.loads(
                        path.read_bytes(), object_pairs_hook=_row, parse_int=str, parse_float=str, parse_constant=str
                    )
                )
            else:
                raise BadInput("its name must end in .json, .yaml or .csv")
        except OSError as error:
            raise BadInput(str(error.strerror)) from None
        except UnicodeDecodeError:
            raise BadInput("it is not UTF-8 text; save it again as UTF-8 (in a spreadsheet, as CSV UTF-8)") from None
        except json.JSONDecodeError as error:
            raise BadInput(f"line {error.lineno}, column {error.colno} is not JSON: {error.msg}") from None
        except RecursionError:
            raise BadInput("it is nested too deeply") from None
        if len(rows) > MAX_ROWS:
            raise BadInput(f"it has over {MAX_ROWS:,} rows")
    return [(f"{path}, {place}", row) for place, row in rows]


def _row(pairs: Iterable[tuple[Any, Any]]) -> Row:
    row: Row = {}
    for name, value in pairs:
        if row.setdefault(column(name), value) != value and column(name):
            raise BadInput(f"{name!r} is given twice in one entry")
    return row


def _listed_rows(document: object) -> list[tuple[str, Row]]:
    if not isinstance(document, list):
        raise BadInput("it must hold a list of entries")
    for number, entry in enumerate(document, 1):
        if not isinstance(entry, dict):
            raise BadInput(f"row {number} is not an entry with named fields")
    return [(f"row {number}", entry) for number, entry in enumerate(document, 1)]


def _yaml(data: bytes) -> object:
    """Every value stays text, as typed: YAML would otherwise read the title `No` as false, and `007` as 7."""
    import yaml

    class Loader(getattr(yaml, "CBaseLoader", yaml.BaseLoader)):  # type: ignore[misc]
        def construct_mapping(self, node: yaml.MappingNode, deep: bool = False) -> Row:
            with located(f"line {node.start_mark.line + 1}"):
                return _row((str(name.value), self.construct_object(value, deep)) for name, value in node.value)

        def construct_scalar(self, node: yaml.ScalarNode) -> str | None:
            return None if not node.style and node.value in ("~", "null") else str(node.value)

    try:
        depth = 0
        for event in yaml.parse(data, Loader):
            depth += isinstance(event, yaml.CollectionStartEvent) - isinstance(event, yaml.CollectionEndEvent)
            if depth > MAX_NESTING:
                raise RecursionError
        return yaml.load(data, Loader)
    except yaml.MarkedYAMLError as error:
        raise BadInput(
            f"line {error.problem_mark.line + 1 if error.problem_mark else 1} is not YAML: {error.problem}"
        ) from None
    except yaml.YAMLError:
        raise BadInput("it is not UTF-8 text; save it again as UTF-8") from None


def _csv_rows(text: str, header: Sequence[str]) -> list[tuple[str, Row]]:
    """Finds the header, under any title lines, and takes the delimiter from it."""
    lines = io.StringIO(text).readlines()
    for skipped, line in enumerate(lines[:_HEADER_WITHIN]):
        for delimiter in ",;\t|":
            names = line.split(delimiter)
            if set(map(column, header)) <= set(map(column, names)):
                return list(_csv_body(lines[skipped + 1 :], delimiter, [column(name) for name in names], skipped + 1))
    raise BadInput(f"no line near the top names the columns {', '.join(header)}")


def _csv_body(lines: list[str], delimiter: str, names: list[str], skipped: int) -> Iterator[tuple[str, Row]]:
    reader = csv.reader(lines, delimiter=delimiter, skipinitialspace=True, strict=True)
    number = skipped
    try:
        for number, cells in enumerate(reader, skipped + 1):
            filled = [cell for cell in cells if cell.strip()]
            if (
                not filled
                or [column(cell) for cell in cells] == names
                or (len(filled) == 1 and cells[0].startswith("#"))
            ):
                continue
            with located(f"row {number}"):
                if any(cell.strip() for cell in cells[len("\n".join(names).rstrip().split("\n")) :]):
                    raise BadInput(f"it has more cells than the header; put quotes around text with a {delimiter!r}")
                yield f"row {number}", _row(zip(names, cells, strict=False))
    except csv.Error as error:
        raise BadInput(f"row {number + 1} is not CSV, perhaps from a stray quote: {error}") from None
