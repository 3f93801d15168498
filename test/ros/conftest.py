import contextlib
import itertools
import threading

import numpy as np
import pytest
from sensor_msgs.msg import CameraInfo, Image
from std_msgs.msg import Header

from vision_memory_ros.ros.convert import to_image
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

    def publisher(self, topic, kind, qos=5):
        """One that the node is reading."""
        publisher = self.node.create_publisher(kind, topic, qos)
        self.wait_until(publisher.get_subscription_count, f"it to read {topic}")
        return publisher

    def listen(self, topic, kind):
        """A list that fills with the topic's messages."""
        heard = []
        self.node.create_subscription(kind, topic, heard.append, 10)
        return heard

    @contextlib.contextmanager
    def streaming(self, *feeds):
        """Publishes each (publisher, message) at 15 Hz, all with one fresh stamp."""
        stop = threading.Event()

        def stream():
            while not stop.wait(1 / 15):
                stamp = self.node.get_clock().now().to_msg()
                for publisher, message in feeds:
                    message.header.stamp = stamp
                    publisher.publish(message)

        thread = threading.Thread(target=stream)
        self.drain()
        thread.start()
        try:
            yield
        finally:
            stop.set()
            thread.join()

    def rgbd(self, image, millimetres, depth_frame="camera"):
        """Feeds for a picture with a flat depth. The focal length is 1000."""
        header, (height, width) = Header(frame_id="camera"), image.shape[:2]
        info = CameraInfo(
            header=header, width=width, height=height, k=np.array([1000.0, 0, 370, 0, 1000, 250, 0, 0, 1])
        )
        depth = to_image(np.full((height, width), millimetres, np.uint16), Header(frame_id=depth_frame))
        if not hasattr(self, "depth"):
            self.depth, self.info = self.publisher("depth", Image), self.publisher("camera_info", CameraInfo)
        return (self.info, info), (self.camera, to_image(image, header)), (self.depth, depth)

    def wait_for_log(self, text):
        self.wait_until(lambda: text in self.log.read_text(), f"{text!r} in the log")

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
    numbers = itertools.count()

    @contextlib.contextmanager
    def start(parameters=None, environment=None, ready=True):
        path = tmp_path / f"log{next(numbers)}"
        with path.open("w") as log, Robot(home, parameters, environment, log) as robot:
            robot.log = path
            if ready:
                robot.wait_ready()
            yield robot
        log = path.read_text()
        assert (robot.process.returncode, "Traceback" in log) == (0, False), log

    return start
