"""The routes with pixels: the live camera, photographs, teaching and correcting."""

import base64
import time
from dataclasses import replace
from typing import TYPE_CHECKING, Any

from fastapi import APIRouter, HTTPException, Response
from fastapi.responses import JSONResponse

from vision_memory_ros.api import VisionMemory
from vision_memory_ros.errors import BadInput
from vision_memory_ros.notation import box_from
from vision_memory_ros.records import Kind
from vision_memory_ros.report import object_json
from vision_memory_ros.vision.decode import decode_image
from vision_memory_ros.vision.frame import Frame
from vision_memory_ros.vision.view import View, preview
from vision_memory_ros.web.knowledge import Fields, Json
from vision_memory_ros.web.review import FILE, Upload
from vision_memory_ros.web.server import Cameras
from vision_memory_ros.web.stills import Still, Stills

if TYPE_CHECKING:
    from vision_memory_ros.teaching import Taught

_LIVE_SIDE, _PHOTO_SIDE, _VIEW_SIDE, _QUALITY = 960, 1600, 320, 80
# An older frame is from a camera that has stopped.
_FRESH_SECONDS = 3.0


class Pointed(Fields):
    track_id: int


class Named(Fields):
    name: str
    track_id: int = 0
    box: tuple[int, int, int, int] | None = None


class Corrected(Pointed):
    name: str = ""


def routes(memory: VisionMemory, cameras: Cameras) -> tuple[APIRouter, APIRouter]:
    """Those that read, and those that write."""
    reading, writing, stills = APIRouter(), APIRouter(), Stills()

    def judged(frame: Frame) -> Json:
        # Numbered below 0, so that none is taken for a live track.
        found = [each._replace(seen=replace(each.seen, track_id=-each.seen.track_id)) for each in memory.sight(frame)]
        return _shown(stills.add(frame, found, held=True), _PHOTO_SIDE)

    @reading.get("/live")
    def live(camera: str = "") -> Response:
        """The newest frame with its objects, as a `still`; null while no frames come."""
        lives = cameras()
        chosen = lives.get(camera) if camera else next(iter(lives.values()), None)
        scene = chosen.scene if chosen else None
        is_fresh = scene and time.monotonic() - scene.taken < _FRESH_SECONDS
        still = _shown(stills.add(scene.frame, scene.sightings), _LIVE_SIDE) if scene and is_fresh else None
        return JSONResponse({"cameras": list(lives), "still": still})

    @reading.post("/photos", openapi_extra=FILE)
    def photo(data: Upload) -> Json:
        """Recognises a picture, and keeps it for a while as a still."""
        return judged(Frame(decode_image(data)))

    @reading.post("/recognize", openapi_extra=FILE)
    def recognize(data: Upload, box: str = "", use_ai: bool = False) -> Json:
        """The objects in a picture, or the one in `box`: X,Y,W,H."""
        boxes = [given] if (given := box_from(box)) else []
        return {"objects": [object_json(each) for each in memory.recognize(decode_image(data), boxes, use_ai=use_ai)]}

    @writing.post("/teach", openapi_extra=FILE)
    def teach(data: Upload, name: str, box: str = "") -> Json:
        """Teaches what is in `box`, or else the object being shown."""
        return _taught(memory.teach(name, decode_image(data), box_from(box)))

    @reading.post("/stills/{id}/hold")
    def hold(id: str) -> Json:
        """Keeps a still while someone looks at it."""
        return {"id": stills.hold(id).id}

    @reading.post("/stills/{id}/recognize")
    def again(id: str) -> Json:
        """Recognises it again, with the memory as it is now."""
        return judged(stills.hold(id).frame)

    @reading.post("/stills/{id}/ask")
    def ask(id: str, at: Pointed) -> Json:
        """Asks the chain about one object, and lets its crop go to the AI."""
        seen, view = stills.hold(id).sighting(at.track_id)
        return object_json(replace(seen, result=memory.lookup(view=view, use_ai=True)))

    @writing.post("/stills/{id}/teach")
    def teach_still(id: str, lesson: Named) -> Json:
        """Teaches one of its objects, or what is in a box."""
        if bool(lesson.track_id) == bool(lesson.box):
            raise BadInput("give either a track_id or a box")
        still = stills.hold(id)
        view = memory.view(still.frame, lesson.box) if lesson.box else still.sighting(lesson.track_id).view
        return _taught(memory.teach_views([(lesson.name, view)])[0])

    @writing.post("/stills/{id}/correct")
    def correct(id: str, wrong: Corrected) -> Json:
        """The object is not what it was called. A `name` teaches the right one."""
        memory.correct(stills.hold(id).sighting(wrong.track_id), wrong.name)
        return {"message": f"Corrected to {wrong.name}" if wrong.name else "Corrected"}

    @reading.get("/pictures/{id}", response_class=Response, responses={200: {"content": {"image/jpeg": {}}}})
    def picture(id: str) -> Response:
        """Of a view or an episode."""
        record = memory.review.get(id, Kind.VIEW, Kind.EPISODE)
        if not (pixels := memory.store.pixels(record.id)):
            raise HTTPException(404, "it has no picture")
        jpeg = View.unpack(pixels).crop(_VIEW_SIDE, _QUALITY) if record.kind is Kind.VIEW else pixels
        return Response(jpeg, media_type="image/jpeg")

    return reading, writing


def _shown(still: Still, side: int) -> Json:
    """Boxes are in the frame's own pixels, however small its JPEG."""
    width, height = still.frame.bounds[2:]
    picture = base64.b64encode(preview(still.frame.image, side, _QUALITY)).decode()
    objects = [object_json(each.seen) for each in still.sightings]
    return {"id": still.id, "width": width, "height": height, "jpeg": picture, "objects": objects}


def _taught(taught: "Taught") -> dict[str, Any]:
    message = " ".join([f"Taught {taught.name}.", *taught.advice])
    return {"message": message, **{name: getattr(taught, name) for name in ("name", "id", "view_id", "box", "advice")}}
