"""`serve`: the console on the store alone."""

from __future__ import annotations

import argparse
import signal
import threading
from contextlib import closing

from vision_memory_ros.chores import upkeep
from vision_memory_ros.cli.common import open_memory
from vision_memory_ros.web.server import Console


def serve(arguments: argparse.Namespace) -> None:
    stop = threading.Event()
    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, lambda *_: stop.set())
    arguments.set += [] if arguments.port is None else [f"console.port={arguments.port}"]
    with open_memory(arguments) as memory, closing(Console(memory, dict)) as console:
        chores = upkeep(memory)
        print(f"The console is at {console.address}", flush=True)
        stop.wait()
        for chore in chores:
            chore.stop()
