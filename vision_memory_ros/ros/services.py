"""What each service does: a request in, the fields of the response out. These run on workers, and may wait."""

from __future__ import annotations

import functools
import json
import time
from collections.abc import Callable, Iterator
from dataclasses import replace
from typing import Any

from vision_memory_ros import srv
from vision_memory_ros.admin import OPERATIONS, Operation
from vision_memory_ros.api import VisionMemory, description
from vision_memory_ros.chain import LAYERS
from vision_memory_ros.errors import BadInput, VisionMemoryError
from vision_memory_ros.live import Live
from vision_memory_ros.notation import parse_time
from vision_memory_ros.records import Layer
from vision_memory_ros.report import change_json
from vision_memory_ros.ros import recollection
from vision_memory_ros.ros.camera import Camera
from vision_memory_ros.ros.convert import object_message, result_message, shape_message, to_box, to_jpeg
from vision_memory_ros.ros.transforms import Transforms, moved
from vision_memory_ros.vision.frame import Frame
from vision_memory_ros.vision.messages import frame_of, with_depth
from vision_memory_ros.vision.track import Sighting

Fields = dict[str, Any]
Handler = Callable[[Any], Fields]

_NOT_READY = "the node is not active, or the model is not loaded; see ~/status"
_FIND_SECONDS = 3.0
_FRESH_SECONDS = 2.0
_OPERATION_TYPES = {
    ("key", "title", "content"): srv.AddStatic,
    ("key",): srv.RemoveStatic,
    ("title", "content"): srv.AddDynamic,
    ("id",): srv.Review,
    ("id", "name"): srv.Rename,
    ("id", "other_id"): srv.Merge,
    ("id", "title", "content"): srv.Edit,
    ("id", "keep"): srv.Resolve,
    ("id", "notes"): srv.Note,
    ("name", "region"): srv.AddPlace,
}


class Services:
    def __init__(self, memory: VisionMemory, cameras: list[Camera], transforms: Transforms) -> None:
        self._memory, self._cameras, self._transforms = memory, cameras, transforms

    def __iter__(self) -> Iterator[tuple[str, type, Handler]]:
        """Each service's name, type and handler. Those that write are left out unless `admin.enabled`."""
        yield "lookup", srv.Lookup, functools.partial(self._lookup, None)
        for layer in LAYERS:
            yield f"lookup_{layer}", srv.Lookup, functools.partial(self._lookup, layer)
        yield "find", srv.Find, self._find
        yield "recognize", srv.Recognize, self._recognize
        yield "list", srv.List, self._list
        yield "history", srv.History, self._history
        yield "recall", srv.Recall, functools.partial(recollection.recall, self._memory)
        yield "where", srv.Where, functools.partial(recollection.where, self._memory)
        if self._memory.settings.admin_enabled:
            yield "remember", srv.Remember, functools.partial(recollection.remember, self._memory)
            yield "teach", srv.Teach, self._teach
            yield "correct", srv.Correct, self._correct
            yield "seed", srv.Seed, self._seed
            for operation in OPERATIONS:
                yield operation.name, _OPERATION_TYPES[operation.fields], functools.partial(self._operate, operation)

    def _lookup(self, layer: Layer | None, request: Any) -> Fields:
        words = description(request.shape, request.colour, request.texture, request.width_cm, request.height_cm)
        sighting = self._track(request.track_id)[1] if request.track_id else None
        options = {name: getattr(request, name) for name in ("exact", "local_only", "use_ai", "timeout")}
        options |= {name: parse_time(getattr(request, name)) for name in ("as_of", "known_at")}
        result = self._memory.lookup(request.query, words, view=sighting and sighting.view, layer=layer, **options)
        seen = sighting and self._transforms.placed(sighting.seen)
        save = request.save and result.layer is Layer.AI and self._memory.store.writable
        return {
            "message": f"{result.name}, from {result.layer}" if result.name else "unknown",
            "result": object_message(replace(seen, result=result)) if seen else result_message(result),
            "saved_id": self._memory.save(result).id if save else "",
        }

    def _find(self, request: Any) -> Fields:
        cameras = [self._camera(request.camera)] if request.camera else self._cameras
        if not (lives := [camera.live for camera in cameras if camera.live]):
            return {"success": False, "message": _NOT_READY, "outcome": "not_ready"}
        outcome, found = self._memory.find(request.name, lives, request.timeout or _FIND_SECONDS)
        said = {"success": bool(found), "message": outcome.replace("_", " "), "outcome": outcome}
        return said | self._objects(found, request.shapes)

    def _recognize(self, request: Any) -> Fields:
        frame, boxes = self._frame(request), [box for roi in request.rois if (box := to_box(roi))]
        if _is_given(request.depth):
            frame = with_depth(frame, request.depth, request.camera_info)
        found = self._memory.sight(frame, boxes, use_ai=request.use_ai)
        # These objects are no tracks, and a number here could be mistaken for one.
        found = [each._replace(seen=replace(each.seen, track_id=0)) for each in found]
        message = ", ".join(each.seen.result.name or "unknown" for each in found) or "nothing"
        return {"message": message} | self._objects(found, request.shapes)

    def _objects(self, found: list[Sighting], shapes: bool) -> Fields:
        placed = [(each, self._transforms.of(each.seen)) for each in found]
        return {
            "results": [object_message(moved(each.seen, transform)) for each, transform in placed],
            "shapes": [shape_message(*each) for each in placed if shapes],
        }

    def _teach(self, request: Any) -> Fields:
        box, own_image = to_box(request.roi), _is_given(request.image)
        if (request.track_id and (box or own_image)) or (request.seconds and own_image):
            raise BadInput("track_id goes with neither roi nor image, and seconds does not go with image")
        live, sighting = self._track(request.track_id) if request.track_id else (None, None)
        view = sighting.view if sighting else self._memory.view(self._frame(request), box)
        if request.seconds:
            taught = self._memory.teach_live(request.name, live or self._live(request.camera), view, request.seconds)
        else:
            taught = self._memory.teach_views([(request.name, view)])
        advice = dict.fromkeys(sentence for each in taught for sentence in each.advice)
        return {
            "message": " ".join(
                [f"Taught {taught[0].name}: {len(taught)} view(s), at {list(taught[0].box)}.", *advice]
            ),
            "id": taught[0].id,
            "view_ids": [each.view_id for each in taught],
            "crops": [to_jpeg(each.crop) for each in taught],
        }

    def _correct(self, request: Any) -> Fields:
        self._memory.correct(self._track(request.track_id)[1], request.name)
        return {"message": f"Corrected track {request.track_id}"}

    def _seed(self, request: Any) -> Fields:
        return {"message": f"Seeded: {self._memory.seed(request.file, replace=request.replace)}"}

    def _list(self, request: Any) -> Fields:
        records = [json.dumps(row, ensure_ascii=False) for row in self._memory.records(request.layer)]
        return {"message": f"{len(records)} record(s)", "records": records}

    def _history(self, request: Any) -> Fields:
        changes = [
            json.dumps(change_json(each), ensure_ascii=False) for each in self._memory.review.history(request.id)
        ]
        return {"message": f"{len(changes)} change(s)", "changes": changes}

    def _operate(self, operation: Operation, request: Any) -> Fields:
        record, message = operation.run(self._memory, request)
        return {"message": message, "id": record.id}

    def _frame(self, request: Any) -> Frame:
        """The request's image, or else the camera's newest, unless the camera has stopped."""
        if _is_given(request.image):
            return frame_of(request.image)
        now = time.monotonic()
        if not (scene := self._live(request.camera).wait(now - _FRESH_SECONDS, now + _FRESH_SECONDS)):
            raise VisionMemoryError("no camera frames are arriving on the image topic, and the request has no image")
        return scene.frame

    def _camera(self, name: str) -> Camera:
        if found := next((camera for camera in self._cameras if name in ("", camera.name)), None):
            return found
        raise BadInput(f"there is no camera {name[:40]!r}; the setting `cameras` names them")

    def _live(self, camera: str) -> Live:
        if not (live := self._camera(camera).live):
            raise VisionMemoryError(_NOT_READY)
        return live

    def _track(self, track_id: int) -> tuple[Live, Sighting]:
        for live in (self._live(camera.name) for camera in self._cameras):
            if sighting := live.sighting(track_id):
                return live, sighting
        raise BadInput(f"there is no track {track_id}; ~/results gives the current ones")


def _is_given(image: Any) -> bool:
    return bool(len(image.data) or image.width or image.height)
