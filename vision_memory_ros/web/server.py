"""Runs the console on loopback, on a thread of its own."""

from __future__ import annotations

import secrets
import socket
import threading
from collections.abc import Callable
from typing import TYPE_CHECKING
from urllib.parse import quote

from vision_memory_ros.api import VisionMemory
from vision_memory_ros.errors import BadInput, VisionMemoryError
from vision_memory_ros.priority import give_way

if TYPE_CHECKING:
    from vision_memory_ros.live import Live

Cameras = Callable[[], "dict[str, Live]"]


class Console:
    """`address` has a new token in it, or none if VISION_MEMORY_TOKEN is set: that one is never printed."""

    def __init__(self, memory: VisionMemory, cameras: Cameras) -> None:
        try:
            import uvicorn

            from vision_memory_ros.web.app import application
        except ImportError as error:
            raise VisionMemoryError(
                f"the console needs FastAPI and uvicorn ({error}): pip install fastapi uvicorn"
            ) from None
        given, port = memory.settings.variable("VISION_MEMORY_TOKEN"), memory.settings.console_port
        if not (given.isascii() and given.isprintable()):
            raise BadInput("VISION_MEMORY_TOKEN must be printable ASCII, to fit in a header")
        try:
            listener = socket.create_server(("127.0.0.1", port))
        except OSError as error:
            raise VisionMemoryError(
                f"the console cannot use port {port} ({error.strerror}); set console.port"
            ) from None
        # Inherited by each connection. Without it, every answer waits 40 ms for the client's acknowledgement.
        listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        token = given or secrets.token_urlsafe(24)
        shown = "$VISION_MEMORY_TOKEN" if given else quote(token)
        self.address = f"http://127.0.0.1:{listener.getsockname()[1]}/?token={shown}"
        # No access log, since the page's address has the token in it.
        options = {"log_config": None, "access_log": False, "lifespan": "off", "proxy_headers": False, "ws": "none"}
        self._server = uvicorn.Server(uvicorn.Config(application(memory, cameras, token), **options))  # type: ignore[arg-type]
        self._thread = threading.Thread(target=self._run, args=[listener], name="console", daemon=True)
        self._thread.start()

    def close(self) -> None:
        self._server.should_exit = True
        self._thread.join(1)

    def _run(self, listener: socket.socket) -> None:
        give_way()
        self._server.run([listener])
