"""The commands that take pictures: teach and recognize, and prepare for them."""

from __future__ import annotations

import argparse
from contextlib import closing
from pathlib import Path
from typing import TYPE_CHECKING

from vision_memory_ros.api import FRAME_RATE, VisionMemory
from vision_memory_ros.cli.common import Commands, complain, open_memory, print_json, progress
from vision_memory_ros.errors import BadInput
from vision_memory_ros.lessons import Lesson, folder_lessons, manifest_lessons
from vision_memory_ros.memory.store import SHORT_ID
from vision_memory_ros.memory.tables import located
from vision_memory_ros.memory.text import checked
from vision_memory_ros.notation import box_from, numbers
from vision_memory_ros.records import SeenObject
from vision_memory_ros.report import object_json, object_text

if TYPE_CHECKING:
    from vision_memory_ros.vision.frame import Frame


def register(commands: Commands) -> None:
    commands.add("prepare", _prepare, "fetch the models and build engines and caches now, before a robot goes offline")
    teach = commands.add("teach", _teach, "teach an object from pictures; all of them are stored, or none")
    teach.add_argument("name", nargs="?", metavar="NAME")
    teach.add_argument("images", nargs="*", metavar="IMAGE", type=Path)
    teach.add_argument("--box", metavar="X,Y,W,H", help="where the object is; without it, the object being shown")
    teach.add_argument(
        "--folder", metavar="DIR", type=Path, help="a folder of pictures for each object, named after it"
    )
    teach.add_argument(
        "--manifest", metavar="FILE", type=Path, help='a list of {"name", "image", "box"}; box is optional'
    )
    recognize = commands.add("recognize", _recognize, "find taught objects in pictures, videos or bags")
    recognize.add_argument("inputs", nargs="+", metavar="INPUT", type=Path)
    recognize.add_argument("--json", action="store_true", help="one line of JSON for each input")
    recognize.add_argument("--box", action="append", default=[], metavar="X,Y,W,H", help="look only here; repeatable")
    recognize.add_argument("--track", action="store_true", help="take the inputs as frames of a 30 Hz camera")
    recognize.add_argument("--ai", action="store_true", help="send the crops of unknown objects to the AI")
    recognize.add_argument("--annotate", metavar="DIR", type=Path, help="write pictures and videos with boxes here")
    recognize.add_argument("--topic", default="", help="a bag's colour topic, if it has several")
    recognize.add_argument("--depth-topic", default="", help="a bag's depth topic, aligned to colour")
    recognize.add_argument("--info-topic", default="", help="its camera_info, if that is not beside the colour topic")
    for parser in (teach, recognize):
        parser.add_argument("--depth", metavar="PNG", type=Path, help="aligned 16-bit depth in mm, for one picture")
        parser.add_argument("--intrinsics", metavar="FX,FY,CX,CY", help="the camera's, with --depth")


def _prepare(arguments: argparse.Namespace) -> None:
    with open_memory(arguments) as memory:
        memory.prepare()
        memory.accelerate()
        memory.prepare_text()
        print(f"Ready; the provider is {memory.pipeline.provider}")


def _teach(arguments: argparse.Namespace) -> None:
    lessons = _lessons(arguments)
    _check_depth(arguments, len(lessons))
    with open_memory(arguments) as memory:
        for taught in memory.teach_lessons(progress(lessons, "Teaching"), lambda path: _frame(path, arguments)):
            ids = f"concept {taught.id[:SHORT_ID]}, view {taught.view_id[:SHORT_ID]}"
            print(f"Taught {taught.name} at {list(taught.box)} ({ids})", *taught.advice, sep="\n  ")


def _lessons(arguments: argparse.Namespace) -> list[Lesson]:
    if [arguments.name, arguments.folder, arguments.manifest].count(None) != 2 or (
        arguments.box and not arguments.images
    ):
        raise BadInput("give one of: NAME IMAGE... [--box X,Y,W,H], --folder DIR, --manifest FILE")
    if arguments.manifest:
        lessons = list(manifest_lessons(arguments.manifest))
    elif arguments.folder:
        lessons = list(folder_lessons(arguments.folder))
    else:
        lessons = [
            Lesson(checked(arguments.name, "name"), image, box_from(arguments.box)) for image in arguments.images
        ]
    if not lessons:
        raise BadInput(
            "there are no pictures to teach from" + ("; put each object's in a subfolder" * bool(arguments.folder))
        )
    return lessons


def _recognize(arguments: argparse.Namespace) -> int:
    from vision_memory_ros.recordings import is_recording
    from vision_memory_ros.vision.draw import annotated, write_jpeg

    _check_depth(arguments, len(arguments.inputs))
    recorded = any(map(is_recording, arguments.inputs))
    if (arguments.box and (arguments.track or recorded)) or (arguments.depth and recorded):
        raise BadInput("--box goes with neither --track nor a recording, and --depth not with a recording")
    status, boxes = 0, [box for text in arguments.box if (box := box_from(text))]
    with open_memory(arguments) as memory:
        live = memory.live(repeatable=True, use_ai=arguments.ai) if arguments.track else None
        for number, path in enumerate(arguments.inputs):
            # Numbered, so that neither an input nor a namesake from another folder is overwritten.
            output = arguments.annotate and arguments.annotate / f"{number + 1:04}-{path.stem}"
            try:
                if is_recording(path):
                    _replay(memory, path, output, arguments)
                    continue
                frame = _frame(path, arguments, number / FRAME_RATE if live else 0.0)
                objects = live.step(frame, frame.stamp) if live else memory.recognize(frame, boxes, use_ai=arguments.ai)
            except BadInput as error:
                status = 2
                complain(error)
                if arguments.json:
                    print_json({"source": str(path), "objects": [], "error": str(error)})
                continue
            _print(arguments, {"source": str(path)}, objects)
            if output:
                write_jpeg(Path(f"{output}.jpg"), annotated(frame.image, objects))
    return status


def _replay(memory: VisionMemory, path: Path, output: Path | None, arguments: argparse.Namespace) -> None:
    from vision_memory_ros.recordings import Topics, read_recording
    from vision_memory_ros.vision.draw import Film, annotated

    recording = read_recording(path, Topics(arguments.topic, arguments.depth_topic, arguments.info_topic))
    live = memory.live(repeatable=True, use_ai=arguments.ai)
    with closing(live), closing(Film(Path(f"{output}.mp4"), recording.rate)) as film:
        for number, (frame, taken) in enumerate(progress(recording.frames, path.name, recording.length)):
            objects = live.step(frame, taken)
            _print(arguments, {"source": str(path), "frame": number, "stamp": round(frame.stamp, 6)}, objects)
            if output:
                film.add(annotated(frame.image, objects))


def _print(arguments: argparse.Namespace, where: dict[str, object], objects: list[SeenObject]) -> None:
    if arguments.json:
        print_json({**where, "objects": [object_json(seen) for seen in objects]})
    else:
        title = f"{where['source']}, frame {where['frame']}:" if "frame" in where else f"{where['source']}:"
        print(title, *([f"  {object_text(seen)}" for seen in objects] or ["  nothing"]), sep="\n", flush=True)


def _check_depth(arguments: argparse.Namespace, pictures: int) -> None:
    if bool(arguments.depth) != bool(arguments.intrinsics) or (arguments.depth and pictures > 1):
        raise BadInput("--depth and --intrinsics go together, and with one picture")


def _frame(path: Path, arguments: argparse.Namespace, stamp: float = 0.0) -> Frame:
    from vision_memory_ros.vision.decode import read_depth, read_image
    from vision_memory_ros.vision.frame import Frame, Intrinsics

    image, depth = read_image(path), read_depth(arguments.depth) if arguments.depth else None
    intrinsics = Intrinsics(*numbers(arguments.intrinsics, "--intrinsics", "FX,FY,CX,CY")) if arguments.depth else None
    with located(str(path)):
        return Frame(image, depth, intrinsics, stamp)
