"""Runs the real node at 30 Hz with teaching, lookups, a hanging AI, malformed frames and camera restarts.

usage: python benchmarks/soak.py DATA/coke [MINUTES]
"""

import itertools
import sys
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import cv2
import numpy as np
from live import stamp
from rclpy.qos import ReliabilityPolicy
from sensor_msgs.msg import Image
from std_msgs.msg import Header

from vision_memory_ros import srv
from vision_memory_ros.lessons import read_suite
from vision_memory_ros.ros.convert import to_image, to_roi
from vision_memory_ros.ros.harness import Harness

sys.path.append(str(Path(__file__).parents[1] / "test"))
from ai_server import AiServer, trickle

WARM_UP = 0.15


def resident_megabytes(pid: int) -> float:
    return int(Path(f"/proc/{pid}/statm").read_text().split()[1]) * 4096 / 1e6


def soak(folder: Path, minutes: float, home: Path, ai: AiServer) -> None:
    _, (lesson,), queries = read_suite(folder)
    frames, laps = [cv2.imread(str(query.image)) for query in queries], []
    with (
        (home / "log").open("w") as log,
        Harness(home, {"ai.auto": "true", "ai.timeout": 5}, ai.environment, log) as robot,
        ThreadPoolExecutor() as pool,
    ):
        robot.wait_ready()
        robot.call("add_static", srv.AddStatic, key=lesson.name, title=lesson.name, content="A can.")
        picture, deadline = to_image(frames[0], Header()), time.monotonic() + 60 * minutes

        def chores(lap: int) -> None:
            """Teaches a view, and now and then forgets them all, so that the memory itself does not grow."""
            if lap % 5 == 4:
                assert robot.call("forget", srv.Review, id=taught[-1]).success
            taught.append(robot.call("teach", srv.Teach, name=lesson.name, roi=to_roi(lesson.box), image=picture).id)
            for _ in range(10):
                assert robot.call("lookup", srv.Lookup, query=lesson.name).result.name
            assert robot.call("find", srv.Find, name=lesson.name).outcome in ("found", "not_visible")
            assert not robot.call("lookup", srv.Lookup, query=f"something else {lap}").result.name

        taught: list[str] = []
        for lap in itertools.takewhile(lambda _: time.monotonic() < deadline, itertools.count()):
            busy = pool.submit(chores, lap)
            sent = len(robot.play(frames))
            robot.camera.publish(Image(width=640, height=480, step=1920, encoding="rgb8", data=b"short"))
            busy.result()
            lags = {stamp(message.header): at - stamp(message.header) for at, message in reversed(robot.drain())}
            laps.append(
                (len(lags) / sent, np.median(list(lags.values())) * 1000, resident_megabytes(robot.process.pid))
            )
            if lap % 6 == 5:
                print(f"lap {lap}: {laps[-1][1]:.1f} ms, {laps[-1][2]:.0f} MB", file=sys.stderr, flush=True)
                for reliability in (ReliabilityPolicy.BEST_EFFORT, ReliabilityPolicy.RELIABLE):
                    robot.restart_camera(reliability)
                    time.sleep(0.6)
    parts = np.array_split(laps[round(WARM_UP * len(laps)) :], 4)
    print(
        f"{len(laps)} laps; {np.mean([lap[0] for lap in laps]):.1%} of frames answered; {len(ai.requests)} AI requests"
    )
    print(
        "after the warm-up, by quarter: lag", *(f"{np.median(part[:, 1]):.1f}" for part in parts), "ms; memory", end=" "
    )
    print(*(f"{np.median(part[:, 2]):.0f}" for part in parts), "MB")
    print(f"exit status {robot.process.returncode}; {(home / 'log').read_text().count('Traceback')} tracebacks")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch, AiServer() as server:
        server.script = [trickle]
        soak(Path(sys.argv[1]), float(sys.argv[2]) if sys.argv[2:] else 20, Path(scratch), server)
