"""Plays a video suite to the real node at 30 Hz, and measures how many frames get results and how late.

usage: python benchmarks/live.py DATA/coke
"""

import math
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import cv2
import numpy as np
from lifecycle_msgs.msg import Transition
from lifecycle_msgs.srv import ChangeState
from sensor_msgs.msg import Image
from std_msgs.msg import Header

from vision_memory_ros import srv
from vision_memory_ros.lessons import read_suite
from vision_memory_ros.records import Box
from vision_memory_ros.ros.convert import to_box, to_image, to_roi
from vision_memory_ros.ros.harness import Harness

LAPS = 3
ECHO = """
import sys, rclpy
from sensor_msgs.msg import Image
from vision_memory_ros.msg import LookupResultArray
rclpy.init(args=[], signal_handler_options=rclpy.SignalHandlerOptions.NO)
node = rclpy.create_node("echo", namespace=sys.argv[1])
out = node.create_publisher(LookupResultArray, "vision_memory/results", 10)
node.create_subscription(Image, "echo", lambda image: out.publish(LookupResultArray(header=image.header)), 5)
rclpy.spin(node)
"""


def stamp(header: Header) -> float:
    return header.stamp.sec + header.stamp.nanosec / 1e9


def cpu_seconds(pid: int) -> float:
    fields = Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()
    return (int(fields[11]) + int(fields[12])) / os.sysconf("SC_CLK_TCK")


def load(robot: Harness, frame: np.ndarray) -> float:
    before = cpu_seconds(robot.process.pid)
    robot.play([frame] * 360)
    return (cpu_seconds(robot.process.pid) - before) / 12


def transport(robot: Harness, frames: list[np.ndarray]) -> float:
    """The median lag in ms of a node that only answers each frame with its header."""
    environment = {**os.environ, "ROS_DOMAIN_ID": str(robot.node.context.get_domain_id())}
    camera, robot.camera = robot.camera, robot.node.create_publisher(Image, "echo", 5)
    with subprocess.Popen([sys.executable, "-c", ECHO, robot.node.get_namespace()], env=environment) as echo:
        robot.wait_until(robot.camera.get_subscription_count, "the echo")
        time.sleep(1)
        robot.drain()
        robot.play(frames[:150])
        echo.terminate()
    robot.camera = camera
    return float(np.median([at - stamp(message.header) for at, message in robot.drain()]) * 1000)


def naming_time(robot: Harness, frame: np.ndarray, box: Box, phase: int) -> float:
    """Seconds from an object's first frame to its name, while the camera shakes."""
    hidden = frame.copy()
    hidden[box.grown(20).slices] = frame[box.slices].mean()
    pictures = [hidden] * (75 + phase) + [frame] * 40
    headers = robot.play(np.roll(picture, number % 8, axis=1) for number, picture in enumerate(pictures))
    shown = stamp(headers[-40])
    named = (at for at, message in robot.drain() if at > shown and any(each.name for each in message.results))
    return next(named, math.inf) - shown


def measure(folder: Path, size: tuple[int, int]) -> None:
    _, (lesson,), queries = read_suite(folder)
    originals = [cv2.imread(str(query.image)) for query in queries]
    scale = size[0] / originals[0].shape[1], size[1] / originals[0].shape[0]
    frames = [cv2.resize(frame, size) for frame in originals]
    truths = [query.labels[0].box.scaled(*scale) for query in queries]
    with (
        tempfile.TemporaryDirectory() as home,
        Path(os.devnull).open("w") as log,
        Harness(Path(home), log=log) as robot,
    ):
        robot.wait_ready()
        roi = to_roi(lesson.box.scaled(*scale))
        robot.call("teach", srv.Teach, name=lesson.name, roi=roi, image=to_image(frames[0], Header()))
        stamps = [stamp(header) for header in robot.play(frames * LAPS)]
        sent = len(stamps)
        time.sleep(1)
        results = {stamp(message.header): (at, message) for at, message in reversed(robot.drain())}
        lags = np.array([results[sent_at][0] - sent_at for sent_at in sorted(results)]) * 1000
        right = sum(
            any(each.name and to_box(each.box).iou(truth) >= 0.5 for each in results[sent_at][1].results)
            for sent_at, truth in zip(stamps, truths * LAPS, strict=True)
            if sent_at in results
        )
        first, last = (np.median(third) for third in np.array_split(lags, 3)[::2])
        print(
            f"{size[0]} x {size[1]}: results for {len(results)} of {sent} frames, the right box in {right / sent:.0%}"
        )
        print(
            f"  ms from camera to result: median {np.median(lags):.1f}, 99th percentile {np.quantile(lags, 0.99):.1f}"
        )
        print(f"  median in the first third {first:.1f}, in the last {last:.1f}")
        print(f"  the transport alone, there and back: median {transport(robot, frames):.1f}")
        waits = [naming_time(robot, frames[0], truths[0], phase) for phase in range(0, 15, 2)]
        print(f"  a new object in a moving scene is named after {np.median(waits):.2f} s, at worst {max(waits):.2f} s")
        robot.play([frames[0]] * 60)
        print(f"  a still scene: {load(robot, frames[0]):.0%} of one core")
        robot.call("change_state", ChangeState, transition=Transition(id=Transition.TRANSITION_DEACTIVATE))
        print(f"  inactive: {load(robot, frames[0]):.1%} of one core")


if __name__ == "__main__":
    for size in ((640, 480), (1280, 720)):
        measure(Path(sys.argv[1]), size)
