"""Parses the command line, runs one command, and turns failures into a message and an exit status."""

from __future__ import annotations

import argparse
import io
import logging
import os
import sys
from collections.abc import Sequence
from pathlib import Path

from vision_memory_ros.cli import evaluate, knowledge, pictures
from vision_memory_ros.cli.common import Commands, complain
from vision_memory_ros.errors import BadInput, VisionMemoryError
from vision_memory_ros.notation import box_from


def main(arguments: Sequence[str] | None = None) -> int:
    """Returns 0 when done, a miss included; 2 for bad input; 1 for any other failure."""
    arguments = sys.argv[1:] if arguments is None else arguments
    # NumPy's matrices here are small, and its spinning threads would take the model's cores.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")
    logging.basicConfig(format="%(message)s")
    logging.getLogger("vision_memory_ros").setLevel(logging.INFO)
    try:
        if arguments and arguments[0] == "node" and not {"-h", "--help"} & set(arguments):
            return _node(arguments[1:])
        options = _parser().parse_args(arguments)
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
    source.add_argument("--video", metavar="FILE", help="use this video")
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
    commands.add("shell", _shell, "look things up and review them, interactively")
    pictures.register(commands)
    evaluate.register(commands)
    knowledge.register(commands)
    return parser


def _node(arguments: Sequence[str]) -> int:
    _require_ros()
    from vision_memory_ros.ros.run import run

    return run(arguments)


def _demo(options: argparse.Namespace) -> None:
    _require_ros()
    from vision_memory_ros.ros.demo import demo

    demo(
        options.camera if options.video is None else options.video, options.name, box_from(options.box), options.output
    )


def _shell(options: argparse.Namespace) -> int:
    from vision_memory_ros.cli.shell import shell

    return shell(options)


def _require_ros() -> None:
    try:
        import vision_memory_ros.ros.convert  # noqa: F401
    except ImportError as error:
        raise VisionMemoryError(
            f"ROS 2 cannot be loaded ({error}). Source your colcon workspace, or install this package with pip"
        ) from None
