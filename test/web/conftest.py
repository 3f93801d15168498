import contextlib

import pytest
import requests


class Client(requests.Session):
    def __init__(self, address):
        super().__init__()
        self.address, (self.base, _, self.token) = address, address.partition("/?token=")
        self.headers["Authorization"], self.trust_env = f"Bearer {self.token}", False

    def request(self, method, url, **options):
        return super().request(method, self.base + url, **options)


@pytest.fixture
def serve(robot):
    """Serves the test's own store, with these settings."""
    pytest.importorskip("fastapi")
    from vision_memory_ros.web.server import Console

    with contextlib.ExitStack() as stack:

        def serve(**settings):
            console = stack.enter_context(contextlib.closing(Console(robot("home", console_port=0, **settings), dict)))
            return stack.enter_context(Client(console.address))

        yield serve
