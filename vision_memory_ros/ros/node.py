"""The node: its lifecycle and status, and the threads behind the cameras and the services."""

from __future__ import annotations

import logging
import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from typing import Any

from diagnostic_msgs.msg import DiagnosticArray
from rclpy.callback_groups import ReentrantCallbackGroup
from rclpy.clock import Clock, ClockType
from rclpy.lifecycle import LifecycleNode, TransitionCallbackReturn
from rclpy.qos import DurabilityPolicy, QoSProfile
from rclpy.task import Future

from vision_memory_ros.api import VisionMemory
from vision_memory_ros.chores import upkeep
from vision_memory_ros.errors import VisionMemoryError
from vision_memory_ros.live import Live
from vision_memory_ros.msg import Status
from vision_memory_ros.priority import give_way
from vision_memory_ros.ros import detections, diagnostics, parameters, transforms
from vision_memory_ros.ros.camera import Camera
from vision_memory_ros.ros.events import Events
from vision_memory_ros.ros.services import Fields, Handler, Services
from vision_memory_ros.web.server import Console

_WORKERS = 32
_RETRY_SECONDS = 30
_HANDOFF_SECONDS = 2.5
_TICK_SECONDS, _DIAGNOSTICS_SECONDS = 0.25, 1.0

_log = logging.getLogger(__name__)


class VisionMemoryNode(LifecycleNode):
    """Spin it on a single-threaded executor.

    Lookups by text work in every state. Configuring loads the model, and the cameras are read only while it is active.
    """

    def __init__(self) -> None:
        super().__init__("vision_memory")
        settings = parameters.declare(self)
        if settings.seed_file:
            # The launch file is the admin speaking, even on a robot whose services may not write.
            with VisionMemory(replace(settings, admin_enabled=True)) as memory:
                _log.info("Seeded %s: %s", settings.seed_file, memory.seed(settings.seed_file))
        self._memory, self._transforms = VisionMemory(settings), transforms.Transforms(self, settings)
        self._cameras = [Camera(self, name, self._transforms, self._live) for name in settings.cameras.split() or [""]]
        self._workers = ThreadPoolExecutor(_WORKERS, "service")
        self._loader = threading.Thread(target=self._load, name="load")
        self._closing, self._loaded = threading.Event(), False
        self._ticks: list[Any] = []
        # In a group of their own, services that are waiting do not hold up the frames.
        group = ReentrantCallbackGroup()
        for name, kind, handler in Services(self._memory, self._cameras, self._transforms):
            self.create_service(kind, f"~/{name}", self._on_worker(handler), callback_group=group)
        latched = QoSProfile(depth=1, durability=DurabilityPolicy.TRANSIENT_LOCAL)
        self._status, self._status_out = Status(), self.create_publisher(Status, "~/status", latched)
        self._diagnostics_out = self.create_publisher(DiagnosticArray, "/diagnostics", 10)
        self._diagnosing = threading.Lock()
        self._events = Events(self, self._memory, self._cameras)
        self._console = Console(self._memory, self._lives) if settings.console_enabled else None
        if self._console:
            # Not logged, since /rosout goes to the whole network, and into bags.
            print(f"The console is at {self._console.address}", file=sys.stderr, flush=True)
        self._chores = upkeep(self._memory)
        if not detections.messages:
            _log.info("vision_msgs is not installed, so detections_in, ~/detections and ~/detections_3d are off")
        if not transforms.tf2_ros:
            _log.info("tf2_ros is not installed, so target_frame is off, and positions are in the camera's frame")
        if settings.autostart:
            self.trigger_configure()
            self.trigger_activate()
        else:
            self._report("Unconfigured")

    def on_configure(self, _: Any) -> TransitionCallbackReturn:
        if self._loader.ident is None:
            self._report("Loading the model")
            self._loader.start()
        return TransitionCallbackReturn.SUCCESS

    def on_activate(self, _: Any) -> TransitionCallbackReturn:
        # On the steady clock: sim time stands still until a simulator runs, and the node must still say why.
        steady = Clock(clock_type=ClockType.STEADY_TIME)
        jobs = (_TICK_SECONDS, self._tick), (_DIAGNOSTICS_SECONDS, self._diagnose)
        self._ticks = [self.create_timer(seconds, job, clock=steady) for seconds, job in jobs]
        self._events.start()
        return TransitionCallbackReturn.SUCCESS

    def on_deactivate(self, _: Any) -> TransitionCallbackReturn:
        for timer in self._ticks:
            self.destroy_timer(timer)
        self._ticks = []
        self._events.stop(_HANDOFF_SECONDS if self._closing.is_set() else 0.0)
        self._transforms.listen(active=False)
        for camera in self._cameras:
            camera.stop()
        if self._status.ready:
            self._report("Inactive")
        return TransitionCallbackReturn.SUCCESS

    def on_shutdown(self, state: Any) -> TransitionCallbackReturn:
        return self.on_deactivate(state)

    def close(self) -> None:
        """Stops taking work, wakes whatever is waiting for a frame, and waits for the workers."""
        self._closing.set()
        self.on_deactivate(None)
        for chore in self._chores:
            chore.stop()
        if self._console:
            self._console.close()
        if self._loader.is_alive():
            self._loader.join()
        self._workers.shutdown(cancel_futures=True)

    def _tick(self) -> None:
        self._transforms.listen(active=True)
        for camera in self._cameras:
            camera.tick()
        if not self._status.ready and all(camera.live for camera in self._cameras):
            self._report(f"Ready. The store is {self._memory.store.path}")

    def _live(self) -> Live | None:
        return self._memory.live() if self._loaded else None

    def _lives(self) -> dict[str, Live]:
        return {camera.name: live for camera in self._cameras if (live := camera.live)}

    def _load(self) -> None:
        give_way()  # for the model's threads, which start here
        while not (self._loaded or self._closing.is_set()):
            try:
                self._memory.prepare()
                self._loaded = True
            except (VisionMemoryError, OSError) as error:
                self._report(f"Not ready: {error}", logging.ERROR)
                self._closing.wait(_RETRY_SECONDS)
        if self._loaded:
            self._accelerate()

    def _accelerate(self) -> None:
        before = self._memory.pipeline.provider
        if not self._ticks:
            self._report("Inactive")
        try:
            self._memory.accelerate(self._closing)
        except (VisionMemoryError, OSError) as error:
            self._report(f"Still on {before}: {error}", logging.ERROR)
        if self._memory.pipeline.provider != before:
            self._report(f"Now on {self._memory.pipeline.provider}")

    def _report(self, message: str, level: int = logging.INFO) -> None:
        if self._closing.is_set():
            return
        _log.log(level, "%s", message)
        ready, ai = all(camera.live for camera in self._cameras), self._memory.ai.config
        provider = self._memory.pipeline.provider if self._loaded else ""
        store, model = str(self._memory.store.path), ai.model if ai.enabled else ""
        self._status = Status(ready=ready, message=message, provider=provider, store=store, ai_model=model)
        self._status_out.publish(self._status)

    def _diagnose(self) -> None:
        if not (self._diagnostics_out.get_subscription_count() and self._diagnosing.acquire(blocking=False)):
            return
        array = DiagnosticArray(status=diagnostics.model_status(self._status, self._transforms.problem))
        array.status += map(diagnostics.camera_status, self._cameras)
        array.header.stamp = self.get_clock().now().to_msg()

        def finish() -> None:
            array.status += diagnostics.memory_status(self._memory)
            for status in array.status:
                status.name, status.hardware_id = f"{self.get_fully_qualified_name()[1:]}: {status.name}", "none"
            self._diagnostics_out.publish(array)

        self._workers.submit(finish).add_done_callback(lambda _: self._diagnosing.release())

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
