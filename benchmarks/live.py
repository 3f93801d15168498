"""Plays a video suite to the real node at 30 Hz, and measures how many frames get results and how late.

usage: python benchmarks/live.py DATA/coke
"""

import os
import sys
import tempfile
import time
from pathlib import Path

import cv2
import numpy as np
from std_msgs.msg import Header

from vision_memory_ros import srv
from vision_memory_ros.lessons import read_suite
from vision_memory_ros.ros.convert import to_box, to_image, to_roi
from vision_memory_ros.ros.harness import Harness

LAPS = 3


def stamp(header: Header) -> float:
    return header.stamp.sec + header.stamp.nanosec / 1e9


def cpu_seconds(pid: int) -> float:
    fields = Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()
    return (int(fields[11]) + int(fields[12])) / os.sysconf("SC_CLK_TCK")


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
        robot.play([frames[0]] * 60)
        before = cpu_seconds(robot.process.pid)
        robot.play([frames[0]] * 300)
        print(f"  a still scene: {(cpu_seconds(robot.process.pid) - before) / 10:.0%} of one core")


if __name__ == "__main__":
    for size in ((640, 480), (1280, 720)):
        measure(Path(sys.argv[1]), size)
