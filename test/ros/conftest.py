import contextlib
import itertools
import threading

import pytest

from vision_memory_ros.ros.harness import Harness


class Robot(Harness):
    @contextlib.contextmanager
    def showing(self, image):
        """Streams one picture at 30 Hz."""
        stop = threading.Event()
        camera = threading.Thread(
            target=self.play, args=[itertools.takewhile(lambda _: not stop.is_set(), itertools.repeat(image))]
        )
        self.drain()
        camera.start()
        try:
            yield
        finally:
            stop.set()
            camera.join()

    def until(self, wanted):
        """The next result for which `wanted` is true."""
        found = []

        def arrived():
            found.extend(result for _, message in self.drain() for result in message.results if wanted(result))
            return found

        self.wait_until(arrived, "a result")
        return found[0]

    def names_in(self, messages):
        """Every name in the next so many messages."""
        self.drain()
        return {result.name for _ in range(messages) for result in self.results.get(timeout=60)[1].results} - {""}


@pytest.fixture
def start(home, backbone, tmp_path):
    """Starts the real node. On leaving, checks that it stopped cleanly."""

    @contextlib.contextmanager
    def start(parameters=None, environment=None, ready=True):
        with (tmp_path / "log").open("w") as log, Robot(home, parameters, environment, log) as robot:
            if ready:
                robot.wait_ready()
            yield robot
        log = (tmp_path / "log").read_text()
        assert (robot.process.returncode, "Traceback" in log) == (0, False), log

    return start
