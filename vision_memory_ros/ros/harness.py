"""The real node in its own process, with a camera and a client beside it, all on loopback.

The demo, the tests and the benchmarks drive the node through this.
"""

from __future__ import annotations

import os
import queue
import secrets
import subprocess
import sys
import threading
import time
from collections.abc import Callable, Iterable, Mapping
from pathlib import Path
from typing import IO, Any

import numpy as np
import rclpy
from rclpy.executors import SingleThreadedExecutor
from rclpy.qos import DurabilityPolicy, QoSProfile, ReliabilityPolicy
from rclpy.signals import SignalHandlerOptions
from sensor_msgs.msg import Image
from std_msgs.msg import Header

from vision_memory_ros.errors import VisionMemoryError
from vision_memory_ros.msg import LookupResultArray, Status
from vision_memory_ros.ros.convert import to_image

# Humble knows only the second; later releases warn about it.
_LOOPBACK = (
    {"ROS_LOCALHOST_ONLY": "1"}
    if os.environ.get("ROS_DISTRO") == "humble"
    else {"ROS_AUTOMATIC_DISCOVERY_RANGE": "LOCALHOST"}
)
_ALONE = {"OPENROUTER_API_KEY": "", "OPENROUTER_BASE_URL": "", "VISION_MEMORY_HUB": ""}


class Harness:
    """A context manager. `results` receives each message of `~/results` with the time it came."""

    def __init__(
        self,
        home: Path,
        parameters: Mapping[str, object] | None = None,
        environment: Mapping[str, str] | None = None,
        log: IO[Any] | None = None,
    ) -> None:
        # A namespace of its own too, so that even a robot on the same domain is neither heard nor disturbed.
        domain, namespace = 30 + secrets.randbelow(70), f"/demo_{secrets.token_hex(4)}"
        os.environ.update(_LOOPBACK, ROS_STATIC_PEERS="")
        settings = [word for name, value in (parameters or {}).items() for word in ("-p", f"{name}:={value}")]
        self.process = subprocess.Popen(
            [sys.executable, "-m", "vision_memory_ros", "node", "--ros-args", "-r", f"__ns:={namespace}", *settings],
            env={
                **os.environ,
                **_ALONE,
                "ROS_DOMAIN_ID": str(domain),
                "VISION_MEMORY_HOME": str(home),
                **(environment or {}),
            },
            stderr=log,
        )
        self._context = rclpy.Context()
        rclpy.init(args=[], context=self._context, domain_id=domain, signal_handler_options=SignalHandlerOptions.NO)
        self.node = rclpy.create_node("harness", namespace=namespace, context=self._context)
        self.results: queue.SimpleQueue[tuple[float, LookupResultArray]] = queue.SimpleQueue()
        self.status: Status | None = None
        self.camera = self.node.create_publisher(Image, "image", 5)
        self._clients: dict[str, Any] = {}
        latched = QoSProfile(depth=1, durability=DurabilityPolicy.TRANSIENT_LOCAL)
        self.node.create_subscription(
            Status, "vision_memory/status", lambda status: setattr(self, "status", status), latched
        )
        self.node.create_subscription(
            LookupResultArray, "vision_memory/results", lambda message: self.results.put((time.time(), message)), 100
        )
        self._executor = SingleThreadedExecutor(context=self._context)
        self._executor.add_node(self.node)
        self._closing = threading.Event()
        self._spinner = threading.Thread(target=self._spin, daemon=True)
        self._spinner.start()

    def __enter__(self) -> Harness:
        return self

    def __exit__(self, *_: object) -> None:
        self.process.terminate()
        self.process.wait()
        self._closing.set()
        self._spinner.join()
        self.node.destroy_node()
        self._context.shutdown()

    def wait_until(self, condition: Callable[[], object], what: str, seconds: float = 60) -> None:
        deadline = time.monotonic() + seconds
        while not condition():
            if self.process.poll() is not None or time.monotonic() > deadline:
                raise VisionMemoryError(f"the node stopped or took too long while waiting for {what}")
            time.sleep(0.005)

    def wait_ready(self) -> None:
        """Long enough for the model's download. Raises VisionMemoryError if the node says it cannot get ready."""
        self.wait_until(
            lambda: self.status and (self.status.ready or "Not ready" in self.status.message), "the model", 3600
        )
        if not (self.status and self.status.ready):
            raise VisionMemoryError(self.status and self.status.message)
        self.wait_until(self.camera.get_subscription_count, "it to read the camera")

    def restart_camera(self, reliability: ReliabilityPolicy) -> None:
        self.node.destroy_publisher(self.camera)
        self.camera = self.node.create_publisher(Image, "image", QoSProfile(depth=5, reliability=reliability))

    def call(self, service: str, kind: Any, **fields: object) -> Any:
        if service not in self._clients:
            # A node that is still starting may not discover the client in time, and Fast DDS then drops its response.
            self.wait_until(lambda: self.status, "its status")
            self._clients[service] = self.node.create_client(kind, f"vision_memory/{service}")
            self.wait_until(self._clients[service].service_is_ready, f"~/{service}")
        answered, response = threading.Event(), self._clients[service].call_async(kind.Request(**fields))
        response.add_done_callback(lambda _: answered.set())
        self.wait_until(lambda: answered.wait(0.25), f"an answer from ~/{service}")
        return response.result()

    def play(self, frames: Iterable[np.ndarray], rate: float = 30) -> list[Header]:
        """Publishes frames as a camera would, and returns their headers."""
        started, headers = time.monotonic(), []
        for pixels in frames:
            headers.append(Header(stamp=self.node.get_clock().now().to_msg(), frame_id="camera"))
            self.camera.publish(to_image(pixels, headers[-1]))
            time.sleep(max(started + len(headers) / rate - time.monotonic(), 0))
        return headers

    def drain(self) -> list[tuple[float, LookupResultArray]]:
        return [self.results.get() for _ in range(self.results.qsize())]

    def _spin(self) -> None:
        while not self._closing.is_set():
            self._executor.spin_once(timeout_sec=0.1)
