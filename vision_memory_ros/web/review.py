"""The routes for looking through the memory, and for the admin's operations on it."""

import tempfile
from pathlib import Path
from typing import Annotated, Any

from fastapi import APIRouter, Depends, Request
from pydantic import create_model

from vision_memory_ros.admin import OPERATIONS, VALIDITY, Operation
from vision_memory_ros.api import VisionMemory
from vision_memory_ros.errors import BadInput
from vision_memory_ros.memory.browse import MAX_PAGE
from vision_memory_ros.memory.text import checked
from vision_memory_ros.records import Kind, Record, Status
from vision_memory_ros.report import change_json, conflict_json, dossier_json, record_json
from vision_memory_ros.web.knowledge import Fields, Json

# For the description of a route whose body is a file as it is.
FILE = {"requestBody": {"required": True, "content": {"application/octet-stream": {"schema": {"format": "binary"}}}}}


async def _body(request: Request) -> bytes:
    return await request.body()


Upload = Annotated[bytes, Depends(_body)]


def routes(memory: VisionMemory) -> tuple[APIRouter, APIRouter]:
    """Those that read, and those that write."""
    reading, writing, browser = APIRouter(), APIRouter(), memory.browser

    def waiting(record: Record) -> Json:
        if record.kind is Kind.DYNAMIC:
            return record_json(record) | {"kind": record.kind}
        example = browser.example(record)
        shown = {"id": example.review_id, "title": example.concept.title, "view": record.id, "kind": record.kind}
        return record_json(record) | shown

    def summary(concept: Record) -> Json:
        views = [view for view in browser.views(concept) if view.status is not Status.REJECTED]
        cover = max((view for view in views if view.extra["pixels"]), key=lambda view: view.verified, default=None)
        return record_json(concept) | {"views": len(views), "cover": cover and cover.id}

    @reading.get("/review")
    def review(offset: int = 0, limit: int = 50) -> Json:
        """What is unverified, each under the id to review it by; and the open conflicts."""
        records, total = browser.waiting(offset, limit)
        conflicts = [conflict_json(each) for each in memory.conflicts.all(MAX_PAGE)]
        return {"items": [waiting(each) for each in records], "total": total, "conflicts": conflicts}

    @reading.get("/facts")
    def facts(q: str = "", offset: int = 0, limit: int = 50) -> Json:
        records, total = browser.facts(q, offset, limit)
        return {"items": [record_json(each) | {"kind": each.kind} for each in records], "total": total}

    @reading.get("/concepts")
    def concepts(q: str = "", offset: int = 0, limit: int = 50) -> Json:
        records, total = browser.concepts(q, offset, limit)
        return {"items": [summary(each) for each in records], "total": total}

    @reading.get("/concepts/{id}")
    def concept(id: str) -> Json:
        """With its views and its dossier."""
        record = memory.review.get(id, Kind.CONCEPT)
        views = [record_json(view) for view in browser.views(record)]
        return record_json(record) | {"views": views, "dossier": dossier_json(memory.dossier(record, 30))}

    @reading.get("/history/{id}")
    def history(id: str) -> Json:
        return {"changes": [change_json(each) for each in memory.review.history(id)]}

    @writing.post("/seed", openapi_extra=FILE)
    def seed(data: Upload, name: str, replace: bool = False) -> Json:
        """The body is the file, and `name` ends in its kind: .json, .yaml or .csv."""
        with tempfile.TemporaryDirectory() as scratch:
            path = Path(scratch, f"seed{Path(checked(name, 'name')).suffix[:8]}")
            path.write_bytes(data)
            try:
                seeded = memory.seed(path, replace=replace)
            except BadInput as error:
                raise BadInput(str(error).replace(str(path), name)) from None
        return {"message": f"Seeded: {seeded}", **seeded._asdict()}

    for operation in OPERATIONS:
        _add(writing, memory, operation)
    return reading, writing


def _add(router: APIRouter, memory: VisionMemory, operation: Operation) -> None:
    fields: dict[str, Any] = dict.fromkeys(operation.fields, (str, ...))
    fields |= dict.fromkeys(VALIDITY if operation.dated else (), (str, ""))
    model = create_model(operation.name.title().replace("_", ""), __base__=Fields, **fields)

    @router.post(f"/{operation.name}", name=operation.name, description=operation.summary)
    def operate(request: model) -> Json:  # type: ignore[valid-type]
        record, message = operation.run(memory, request)
        return {"id": record.id, "message": message}
