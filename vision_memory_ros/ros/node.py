"""The node: parameters, status, and the threads behind the camera and the services."""

from __future__ import annotations

import logging
import threading
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from typing import Any

from rcl_interfaces.msg import ParameterDescriptor
from rclpy.callback_groups import ReentrantCallbackGroup
from rclpy.node import Node
from rclpy.qos import DurabilityPolicy, QoSProfile
from rclpy.task import Future

from vision_memory_ros.api import VisionMemory
from vision_memory_ros.errors import VisionMemoryError
from vision_memory_ros.live import give_way
from vision_memory_ros.msg import Status
from vision_memory_ros.ros.camera import Camera
from vision_memory_ros.ros.services import Fields, Handler, Services
from vision_memory_ros.settings import Settings, options

_WORKERS = 32
_RETRY_SECONDS = 30

_log = logging.getLogger(__name__)


class VisionMemoryNode(Node):
    """Spin it on a single-threaded executor. Lookups by text work at once; the camera waits for the model."""

    def __init__(self) -> None:
        super().__init__("vision_memory")
        settings = self._settings()
        if settings.seed_file:
            # The launch file is the admin speaking, even on a robot whose services may not write.
            with VisionMemory(replace(settings, admin_enabled=True)) as memory:
                _log.info("Seeded %s: %s", settings.seed_file, memory.seed(settings.seed_file))
        self._memory = VisionMemory(settings)
        self._camera = Camera(self)
        self._workers = ThreadPoolExecutor(_WORKERS, "service")
        self._closing = threading.Event()
        # In a group of their own, services that are waiting do not hold up the frames.
        group = ReentrantCallbackGroup()
        for name, kind, handler in Services(self._memory, self._camera):
            self.create_service(kind, f"~/{name}", self._on_worker(handler), callback_group=group)
        latched = QoSProfile(depth=1, durability=DurabilityPolicy.TRANSIENT_LOCAL)
        self._status = self.create_publisher(Status, "~/status", latched)
        self._report("Loading the model")
        self._loader = threading.Thread(target=self._load, name="load")
        self._loader.start()

    def close(self) -> None:
        """Stops taking work, wakes whatever is waiting for a frame, and waits for the workers."""
        self._closing.set()
        self._loader.join()
        if self._camera.live:
            self._camera.live.close()
        self._workers.shutdown(cancel_futures=True)

    def _settings(self) -> Settings:
        values = {}
        for option in options():
            # Dynamic typing, so that `5` will do for `5.0`; Settings checks types and ranges.
            about = ParameterDescriptor(description=option.help, read_only=True, dynamic_typing=True)
            default = list(option.default) if isinstance(option.default, tuple) else option.default
            values[option.name] = self.declare_parameter(option.name, default, about).value
        return Settings.from_names(values)

    def _load(self) -> None:
        give_way()  # for the model's threads, which start here
        while not self._closing.is_set():
            try:
                self._memory.prepare()
            except (VisionMemoryError, OSError) as error:
                self._report(f"Not ready: {error}", logging.ERROR)
                self._closing.wait(_RETRY_SECONDS)
            else:
                self._camera.live = self._memory.live()
                self._report(f"Ready. The store is {self._memory.store.path}")
                return self._accelerate()

    def _accelerate(self) -> None:
        before = self._memory.pipeline.provider
        try:
            self._memory.accelerate(self._closing)
        except (VisionMemoryError, OSError) as error:
            self._report(f"Ready, but still on {before}: {error}", logging.ERROR)
        if self._memory.pipeline.provider != before:
            self._report(f"Ready, now on {self._memory.pipeline.provider}")

    def _report(self, message: str, level: int = logging.INFO) -> None:
        if self._closing.is_set():
            return
        _log.log(level, "%s", message)
        ready, ai = self._camera.live is not None, self._memory.ai.config
        provider = self._memory.pipeline.provider if ready else ""
        store, model = str(self._memory.store.path), ai.model if ai.enabled else ""
        self._status.publish(Status(ready=ready, message=message, provider=provider, store=store, ai_model=model))

    def _on_worker(self, handler: Handler) -> Any:
        async def serve(request: Any, response: Any) -> Any:
            done = Future(executor=self.executor)

            def work() -> None:
                done.set_result(type(response)(**_answer(handler, request)))
                # Up to Kilted, finishing a future does not wake the executor that awaits it.
                self.executor.wake()

            self._workers.submit(work)
            return await done

        return serve


def _answer(handler: Handler, request: Any) -> Fields:
    """Whatever happens, the caller gets a response and the node goes on."""
    try:
        return {"success": True, **handler(request)}
    except (VisionMemoryError, OSError) as error:
        return {"success": False, "message": str(error)}
    except Exception as error:
        _log.exception("A service failed")
        return {"success": False, "message": f"internal error: {type(error).__name__}; the node's log has more"}
