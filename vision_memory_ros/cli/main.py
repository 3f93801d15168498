"""Parses the command line, runs one command, and turns failures into a message and an exit status."""

from __future__ import annotations

import argparse
import io
import logging
import os
import sys
from collections.abc import Sequence
from pathlib import Path

from vision_memory_ros.cli import evaluate, knowledge, pictures, recollection, sharing
from vision_memory_ros.cli.common import Commands, complain, require_ros
from vision_memory_ros.errors import BadInput, VisionMemoryError
from vision_memory_ros.notation import box_from

_NODES = ("node", "camera")


def main(arguments: Sequence[str] | None = None) -> int:
    """Returns 0 when done, a miss included; 2 for bad input; 1 for any other failure."""
    arguments = list(sys.argv[1:] if arguments is None else arguments)
    # NumPy's matrices here are small, and its spinning threads would take the model's cores.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")
    logging.basicConfig(format="%(message)s")
    logging.getLogger("vision_memory_ros").setLevel(logging.INFO)
    try:
        cut = arguments.index("--ros-args") if "--ros-args" in arguments and arguments[0] in _NODES else None
        options = _parser().parse_args(arguments[:cut])
        options.ros_arguments = arguments[cut:] if cut else []
        return int(options.run(options) or 0)
    except BrokenPipeError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 1
    except (VisionMemoryError, OSError) as error:
        complain(error)
        return 2 if isinstance(error, BadInput) else 1
    except KeyboardInterrupt:
        return 130


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(prog="vision-memory", description="Object memory for robots.")
    commands = Commands(parser)
    demo = commands.add("demo", _demo, "run the node, teach it and watch it answer; needs no camera", settings=False)
    source = demo.add_mutually_exclusive_group()
    source.add_argument("--camera", type=int, metavar="N", help="use this camera")
    source.add_argument("--video", metavar="FILE", type=Path, help="use this video")
    demo.add_argument(
        "--name", default="my object", help="what to call the object shown to your camera or in your video"
    )
    demo.add_argument(
        "--box", metavar="X,Y,W,H", help="where it is in the first frame; without it, the object being shown"
    )
    demo.add_argument(
        "--output", default="demo.jpg", type=Path, metavar="FILE", help="the annotated picture (default: demo.jpg)"
    )
    commands.add("node", _node, "run the ROS 2 node; takes --ros-args", settings=False)
    commands.add("camera", _camera, "publish a webcam, by its number, or a video file", "source", settings=False)
    commands.add("doctor", _doctor, "check the model, the store, ROS and the cameras").add_argument(
        "--topic", default="", help="the image topic to check; without it, the first few"
    )
    commands.add("shell", _shell, "look things up and review them, interactively")
    commands.add("serve", _serve, "serve the console and the HTTP API on loopback").add_argument(
        "--port", type=int, metavar="N", help="0: any that is free"
    )
    pictures.register(commands)
    evaluate.register(commands)
    knowledge.register(commands)
    recollection.register(commands)
    sharing.register(commands)
    return parser


def _node(options: argparse.Namespace) -> int:
    require_ros()
    from vision_memory_ros.ros.run import run

    return run(options.ros_arguments)


def _camera(options: argparse.Namespace) -> int:
    require_ros()
    from vision_memory_ros.ros.video import publish

    return publish(int(options.source) if options.source.isdecimal() else Path(options.source), options.ros_arguments)


def _doctor(options: argparse.Namespace) -> int:
    from vision_memory_ros.cli.doctor import doctor

    return doctor(options)


def _demo(options: argparse.Namespace) -> None:
    require_ros()
    from vision_memory_ros.ros.demo import demo

    demo(
        options.camera if options.video is None else options.video, options.name, box_from(options.box), options.output
    )


def _serve(options: argparse.Namespace) -> None:
    from vision_memory_ros.cli.serve import serve

    serve(options)


def _shell(options: argparse.Namespace) -> int:
    from vision_memory_ros.cli.shell import shell

    return shell(options)
