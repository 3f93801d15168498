import contextlib

import cv2
import pytest
from ai_server import AiServer
from hypothesis import settings
from skimage import data

from vision_memory_ros.api import Settings, VisionMemory
from vision_memory_ros.cli.main import main
from vision_memory_ros.vision.model import load_backbone

settings.register_profile("quick", derandomize=True, max_examples=60, deadline=None, database=None)
settings.load_profile("quick")


@pytest.fixture(autouse=True)
def home(tmp_path, monkeypatch):
    """No test sees the user's store, a real AI or a real hub."""
    monkeypatch.setenv("VISION_MEMORY_HOME", str(tmp_path / "home"))
    monkeypatch.setenv("OPENBLAS_NUM_THREADS", "1")
    for name in (
        "OPENROUTER_API_KEY",
        "OPENROUTER_BASE_URL",
        "OPENROUTER_MODEL",
        "VISION_MEMORY_HUB",
        "VISION_MEMORY_TOKEN",
    ):
        monkeypatch.setenv(name, "")
    return tmp_path / "home"


@pytest.fixture
def memory(home):
    with VisionMemory() as memory:
        yield memory


@pytest.fixture
def ai(monkeypatch):
    with AiServer() as server:
        for name, value in server.environment.items():
            monkeypatch.setenv(name, value)
        yield server


@pytest.fixture
def memory_with_ai(ai, request):
    """Opened only now, since a memory reads the AI's address as it opens."""
    return request.getfixturevalue("memory")


@pytest.fixture
def run(capsys):
    """Runs a command, and returns its exit status, stdout and stderr."""

    def run(*arguments):
        return main([str(each) for each in arguments]), *capsys.readouterr()

    return run


@pytest.fixture(scope="session")
def backbone():
    return load_backbone(Settings())


def _bgr(image):
    return cv2.cvtColor(image, cv2.COLOR_RGB2BGR)


@pytest.fixture(scope="session")
def left():
    return _bgr(data.stereo_motorcycle()[0])


@pytest.fixture(scope="session")
def right():
    return _bgr(data.stereo_motorcycle()[1])


@pytest.fixture(scope="session")
def coffee():
    return _bgr(data.coffee())


@pytest.fixture(scope="session")
def cat():
    return _bgr(data.chelsea())


@pytest.fixture(scope="session")
def postgres():
    pytest.importorskip("psycopg")
    from postgres import Postgres, programs

    if not programs():
        pytest.skip("PostgreSQL's server is not installed")
    with Postgres(durable=False) as server:
        yield server


@pytest.fixture
def hub(postgres, monkeypatch):
    """The URL of an empty hub, which every memory that is opened from now on uses."""
    monkeypatch.setenv("VISION_MEMORY_HUB", url := postgres.new_hub())
    return url


@pytest.fixture
def robot(tmp_path):
    """Opens the memory of that name."""
    with contextlib.ExitStack() as stack:
        yield lambda name, **more: stack.enter_context(VisionMemory(Settings(home=str(tmp_path / name), **more)))


@pytest.fixture
def browser():
    browser = pytest.importorskip("browser")
    if not browser.CHROMIUM:
        pytest.skip("Chromium is not installed")
    return browser
