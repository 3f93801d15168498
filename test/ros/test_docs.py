"""Runs what the manual shows: its commands, its Python, and its service calls, which go to the real node."""

import os
import re
import shlex
import subprocess
import sys
from pathlib import Path

import cv2
import pytest
import yaml

from vision_memory_ros import srv
from vision_memory_ros.cli.main import _parser

ROOT = Path(__file__).parents[2]
PAGES = [ROOT / "README.md", ROOT / "CONTRIBUTING.md", *sorted((ROOT / "docs").glob("*.md"))]
# Other tests run these, which do not end by themselves or need a bag.
ONLY_PARSED = re.compile(r"vision-memory (demo|node|serve|doctor|recognize my_bag)")


def blocks(page, language):
    return re.findall(rf"^```{language}\n(.*?)^```", page.read_text(), re.M | re.S)


def lines(page, start):
    return [line for block in blocks(page, "bash") for line in block.splitlines() if line.startswith(start)]


@pytest.fixture
def files(tmp_path, monkeypatch, left, right):
    """Those that the manual names."""
    monkeypatch.chdir(tmp_path)
    cv2.imwrite("photo.jpg", left)
    cv2.imwrite("kitchen.jpg", right)
    video = cv2.VideoWriter("walk.mp4", cv2.VideoWriter_fourcc(*"mp4v"), 10, (640, 480))
    video.write(right[:480, :640])
    video.release()
    Path("facts.csv").write_text(blocks(ROOT / "docs" / "seeding.md", "csv")[0])
    return tmp_path


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_commands_and_links(page, files):
    for line in lines(page, "vision-memory "):
        if ONLY_PARSED.match(line):
            assert _parser().parse_args(shlex.split(line.partition("--ros-args")[0], comments=True)[1:]).run
        else:
            command = line.replace("vision-memory", f"{shlex.quote(sys.executable)} -m vision_memory_ros", 1)
            subprocess.run(command, shell=True, check=True)
    for path, heading in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text()):
        target = page.parent / path if path else page
        assert target.exists(), path
        if heading:
            titles = re.findall(r"^#+ (.*)", target.read_text(), re.M)
            assert heading in [re.sub(r"[^\w -]", "", title.lower()).replace(" ", "-") for title in titles], heading


def test_python(files):
    (program,) = blocks(ROOT / "docs" / "cli.md", "python")
    assert "belongs to Anna" in subprocess.check_output([sys.executable, "-c", program], text=True)


def test_service_calls_and_http(start, files, left):
    pytest.importorskip("fastapi")
    with (
        start({"console.enabled": "true", "console.port": 0}, {"VISION_MEMORY_TOKEN": "docs"}) as robot,
        robot.showing(left),
    ):
        for line in (line for page in PAGES for line in lines(page, "ros2 service call")):
            name, kind, request = shlex.split(line.replace("/path/to", str(files)))[3:]
            kind, fields = getattr(srv, kind.rpartition("/")[2]), yaml.safe_load(request)
            if "track_id" in fields:
                fields["track_id"] = robot.until(lambda result: result.name).track_id
            # As the `ros2` command converts them.
            defaults = kind.Request()
            for field, value in fields.items():
                convert = type(getattr(defaults, field))
                fields[field] = convert(**value) if isinstance(value, dict) else convert(value)
            patience = {"timeout": 60.0} if kind is srv.Find else {}
            response = robot.call(name.rpartition("/")[2], kind, **fields, **patience)
            assert response.success, (line, response.message)
        address = re.search(r"console is at (http://[\d.:]+)", robot.log.read_text())[1]
        for line in lines(ROOT / "docs" / "console.md", "curl"):
            command = line.replace("http://127.0.0.1:8765", address).replace("curl", "curl --fail --noproxy '*'")
            subprocess.run(command, shell=True, check=True, env={**os.environ, "VISION_MEMORY_TOKEN": "docs"})
