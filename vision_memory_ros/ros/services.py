"""What each service does: a request in, the fields of the response out. These run on workers, and may wait."""

from __future__ import annotations

import array
import functools
import json
import time
from collections.abc import Callable, Iterator
from dataclasses import replace
from typing import Any

from sensor_msgs.msg import CompressedImage

from vision_memory_ros import srv
from vision_memory_ros.admin import OPERATIONS, Operation
from vision_memory_ros.api import VisionMemory, description
from vision_memory_ros.chain import LAYERS
from vision_memory_ros.errors import BadInput, VisionMemoryError
from vision_memory_ros.live import Live
from vision_memory_ros.notation import parse_time
from vision_memory_ros.records import Layer
from vision_memory_ros.report import change_json
from vision_memory_ros.ros.camera import Camera
from vision_memory_ros.ros.convert import object_message, result_message, to_box, to_frame
from vision_memory_ros.vision.frame import Frame

Fields = dict[str, Any]
Handler = Callable[[Any], Fields]

_FIND_SECONDS = 3.0
_FRESH_SECONDS = 2.0
_OPERATION_TYPES = {
    ("key", "title", "content"): srv.AddStatic,
    ("key",): srv.RemoveStatic,
    ("title", "content"): srv.AddDynamic,
    ("id",): srv.Review,
    ("id", "name"): srv.Rename,
    ("id", "other_id"): srv.Merge,
}


class Services:
    def __init__(self, memory: VisionMemory, camera: Camera) -> None:
        self._memory, self._camera = memory, camera

    def __iter__(self) -> Iterator[tuple[str, type, Handler]]:
        """Each service's name, type and handler. Those that write are left out unless `admin.enabled`."""
        yield "lookup", srv.Lookup, functools.partial(self._lookup, None)
        for layer in LAYERS:
            yield f"lookup_{layer}", srv.Lookup, functools.partial(self._lookup, layer)
        yield "find", srv.Find, self._find
        yield "recognize", srv.Recognize, self._recognize
        yield "list", srv.List, self._list
        yield "history", srv.History, self._history
        if self._memory.settings.admin_enabled:
            yield "teach", srv.Teach, self._teach
            yield "correct", srv.Correct, self._correct
            yield "seed", srv.Seed, self._seed
            for operation in OPERATIONS:
                yield operation.name, _OPERATION_TYPES[operation.fields], functools.partial(self._operate, operation)

    def _lookup(self, layer: Layer | None, request: Any) -> Fields:
        words = description(request.shape, request.colour, request.texture, request.width_cm, request.height_cm)
        sighting = self._live.sighting(request.track_id) if request.track_id else None
        options = {name: getattr(request, name) for name in ("exact", "local_only", "use_ai", "timeout")}
        options |= {name: parse_time(getattr(request, name)) for name in ("as_of", "known_at")}
        result = self._memory.lookup(request.query, words, view=sighting and sighting.view, layer=layer, **options)
        save = request.save and result.layer is Layer.AI and self._memory.store.writable
        return {
            "message": f"{result.name}, from {result.layer}" if result.name else "unknown",
            "result": object_message(replace(sighting.seen, result=result)) if sighting else result_message(result),
            "saved_id": self._memory.save(result).id if save else "",
        }

    def _find(self, request: Any) -> Fields:
        if not self._camera.live:
            return {"success": False, "message": "the model is not loaded; see ~/status", "outcome": "not_ready"}
        outcome, objects = self._memory.find(request.name, self._camera.live, request.timeout or _FIND_SECONDS)
        results = [object_message(seen) for seen in objects]
        return {"success": bool(objects), "message": outcome.replace("_", " "), "outcome": outcome, "results": results}

    def _recognize(self, request: Any) -> Fields:
        boxes = [box for roi in request.rois if (box := to_box(roi))]
        objects = self._memory.recognize(self._frame(request), boxes, use_ai=request.use_ai)
        # These objects are no tracks, and a number here could be mistaken for one.
        results = [object_message(replace(seen, track_id=0)) for seen in objects]
        return {
            "message": ", ".join(seen.result.name or "unknown" for seen in objects) or "nothing",
            "results": results,
        }

    def _teach(self, request: Any) -> Fields:
        box, own_image = to_box(request.roi), _has_image(request)
        if (request.track_id and (box or own_image)) or (request.seconds and own_image):
            raise BadInput("track_id goes with neither roi nor image, and seconds does not go with image")
        if request.track_id:
            view = self._live.sighting(request.track_id).view
        else:
            view = self._memory.view(self._frame(request), box)
        if request.seconds:
            taught = self._memory.teach_live(request.name, self._live, view, request.seconds)
        else:
            taught = self._memory.teach_views([(request.name, view)])
        advice = dict.fromkeys(sentence for each in taught for sentence in each.advice)
        return {
            "message": " ".join(
                [f"Taught {taught[0].name}: {len(taught)} view(s), at {list(taught[0].box)}.", *advice]
            ),
            "id": taught[0].id,
            "view_ids": [each.view_id for each in taught],
            "crops": [CompressedImage(format="jpeg", data=array.array("B", each.crop)) for each in taught],
        }

    def _correct(self, request: Any) -> Fields:
        self._memory.correct(self._live.sighting(request.track_id), request.name)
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
        if _has_image(request):
            return to_frame(request.image)
        now = time.monotonic()
        if not (scene := self._live.wait(now - _FRESH_SECONDS, now + _FRESH_SECONDS)):
            raise VisionMemoryError("no camera frames are arriving on the image topic, and the request has no image")
        return scene.frame

    @property
    def _live(self) -> Live:
        if not self._camera.live:
            raise VisionMemoryError("the model is not loaded; see ~/status")
        return self._camera.live


def _has_image(request: Any) -> bool:
    return bool(len(request.image.data) or request.image.width or request.image.height)
