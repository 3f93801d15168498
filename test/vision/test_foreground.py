import cv2
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from vision_memory_ros.api import Settings, VisionMemory
from vision_memory_ros.records import Box
from vision_memory_ros.vision.foreground import foreground, standing
from vision_memory_ros.vision.frame import Frame, Intrinsics

CAMERA = Intrinsics(500, 500, 320, 240)
NEAR, FAR = Box(200, 220, 90, 120), Box(270, 150, 80, 110)


def table(image=None):
    """A slanting table with two boxes on it, one partly behind the other, and a hole in every fourth row."""
    depth = np.repeat(1 / np.linspace(0.7, 1.3, 480, dtype=np.float32)[:, None], 640, axis=1)
    for box in (FAR, NEAR):
        depth[box.slices] = depth[box.y + box.height, 0] - 0.02
    depth += np.random.default_rng(0).normal(0, 0.001, depth.shape).astype(np.float32)
    depth[2::4] = 0
    return Frame(np.full((480, 640, 3), 128, np.uint8) if image is None else image, depth, CAMERA)


def toys(*places):
    image = np.full((480, 640, 3), (200, 205, 210), np.uint8)
    ball, brick, wedge = (np.array(place) for place in places)
    cv2.circle(image, ball, 50, (30, 30, 200), -1)
    cv2.rectangle(image, brick - (70, 30), brick + np.array((70, 30)), (180, 80, 20), -1)
    return cv2.fillPoly(image, [wedge + np.array([(-50, 40), (50, 40), (0, -50)])], (40, 160, 40))


def test_things_on_a_table_are_found_apart_though_colour_does_not_show_them():
    assert [region.box for region in standing(table())] == [pytest.approx(box, abs=9) for box in (NEAR, FAR)]


def test_a_busy_background_gives_nothing(left):
    assert foreground(Frame(left)) == []


@given(st.integers(0, 10**6), st.integers(16, 300), st.integers(16, 300), st.floats(0, 1))
def test_any_depth_gives_regions_inside_the_frame(seed, width, height, valid):
    random = np.random.default_rng(seed)
    depth = cv2.resize(random.random((5, 5), np.float32) * 3, (width, height), interpolation=cv2.INTER_NEAREST)
    depth = np.where(
        random.random(depth.shape) < valid, depth, random.choice([0, np.nan, np.inf, -np.inf], depth.shape)
    )
    frame = Frame(np.zeros((height, width, 3), np.uint8), depth.astype(np.float32), CAMERA)
    assert all(0 < region.box.area == region.box.shared(frame.bounds).area for region in foreground(frame))


def test_with_no_model_nothing_is_downloaded_and_plain_things_are_still_named(tmp_path, monkeypatch):
    monkeypatch.setenv("VISION_MEMORY_CACHE", str(tmp_path / "cache"))
    memory = VisionMemory(Settings(backbone="none"))
    assert memory.teach("ball", toys((320, 240), (100, 60), (560, 400))).box.iou(Box(270, 190, 100, 100)) > 0.8
    memory.teach("brick", toys((320, 240), (100, 60), (560, 400)), (25, 25, 150, 70))
    found = sorted(memory.recognize(toys((100, 300), (330, 120), (520, 330))), key=lambda seen: seen.box.x)
    assert [seen.result.name for seen in found] == ["ball", "brick", ""]
    assert found[0].result.scores["semantic"] is None
    assert memory.pipeline.provider == "none"
    assert not (tmp_path / "cache" / "dinov2-small").exists()


def test_one_store_serves_with_and_without_the_model(memory):
    picture = toys((320, 240), (100, 60), (560, 400))
    memory.teach("ball", picture, (265, 185, 110, 110))
    plain = VisionMemory(Settings(backbone="none"))
    plain.teach("brick", picture, (25, 25, 150, 70))
    for each in (memory, plain):
        assert {seen.result.name for seen in each.recognize(picture)} - {""} == {"ball", "brick"}
