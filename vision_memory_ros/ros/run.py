"""Runs the node until it is told to stop."""

import logging
import os
import signal
import threading
from collections.abc import Sequence

import rclpy
from rclpy.executors import SingleThreadedExecutor
from rclpy.logging import get_logger
from rclpy.signals import SignalHandlerOptions

from vision_memory_ros.errors import BadInput
from vision_memory_ros.ros.node import VisionMemoryNode

_GRACE_SECONDS = 3.0


def start(arguments: Sequence[str]) -> threading.Event:
    """Initialises ROS. The event is set when a signal asks the program to stop."""
    stop = threading.Event()
    # Our own handlers, since launch sends a second signal, and rclpy's would end the context under the workers.
    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, lambda *_: stop.set())
    try:
        rclpy.init(args=["vision-memory", *arguments], signal_handler_options=SignalHandlerOptions.NO)
    except RuntimeError as error:
        raise BadInput(f"ROS refused its arguments: {error}") from None
    log = logging.getLogger("vision_memory_ros")
    log.handlers, log.propagate = [_RosLog()], False
    return stop


def run(arguments: Sequence[str]) -> int:
    stop = start(arguments)
    node, executor = VisionMemoryNode(), SingleThreadedExecutor()
    executor.add_node(node)
    try:
        while not stop.is_set():
            executor.spin_once(timeout_sec=0.5)
    finally:
        # Every acknowledged write is on disk, so a download or a slow AI need not hold up the exit.
        last_resort = threading.Timer(_GRACE_SECONDS, os._exit, [0 if stop.is_set() else 1])
        last_resort.daemon = True
        last_resort.start()
        for number in (signal.SIGINT, signal.SIGTERM):
            signal.signal(number, signal.SIG_IGN)
        node.close()
    node.destroy_node()
    rclpy.shutdown()
    return 0


class _RosLog(logging.Handler):
    """Sends the core's log to ROS's."""

    def emit(self, record: logging.LogRecord) -> None:
        # rclpy ties a severity to each line of code that logs, so each severity needs a line of its own.
        logger = get_logger("vision_memory")
        if record.levelno >= logging.ERROR:
            logger.error(self.format(record))
        elif record.levelno >= logging.WARNING:
            logger.warning(self.format(record))
        else:
            logger.info(self.format(record))
