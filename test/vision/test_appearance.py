import cv2
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from vision_memory_ros.records import Box
from vision_memory_ros.vision.appearance import Measures
from vision_memory_ros.vision.frame import Frame, Intrinsics, Region
from vision_memory_ros.vision.view import View

BOUNDS = Box(0, 0, 300, 300)
SHAPES = {
    "round": cv2.ellipse2Poly((150, 150), (50, 50), 0, 0, 360, 2),
    "oval": cv2.ellipse2Poly((150, 150), (90, 40), 30, 0, 360, 2),
    "square": [(150, 80), (220, 150), (150, 220), (80, 150)],
    "rectangular": [(50, 100), (250, 100), (250, 180), (50, 180)],
    "triangular": [(50, 250), (250, 250), (150, 60)],
    "irregular": [(50, 50), (90, 50), (90, 210), (250, 210), (250, 250), (50, 250)],
}
COLOURS = {
    "red": (30, 20, 200),
    "orange": (0, 140, 255),
    "yellow": (20, 220, 230),
    "green": (40, 160, 40),
    "blue": (200, 60, 20),
    "pink": (190, 170, 250),
    "brown": (20, 70, 130),
    "black": (15, 15, 20),
    "grey": (120, 120, 120),
    "white": (240, 245, 245),
}


def drawn(shape="round", paint=(30, 20, 200), **frame):
    mask = cv2.fillPoly(np.zeros((300, 300), np.uint8), [np.array(SHAPES[shape])], 1) > 0
    image = np.where(mask[..., None], paint, (200, 0, 200)).astype(np.uint8)
    return Measures(Frame(image, **frame), Region.around(mask, BOUNDS, BOUNDS))


@pytest.mark.parametrize("shape", SHAPES)
def test_shape_words(shape):
    assert drawn(shape).words.shape == shape


@pytest.mark.parametrize("colour", COLOURS)
def test_colour_words_ignore_the_background(colour):
    assert drawn("irregular", COLOURS[colour]).words.colour == colour


def test_texture_words():
    grain = np.random.default_rng(0).integers(95, 160, (300, 300, 1))
    stripes = (np.arange(300) // 10 % 2 * 255)[None, :, None]
    assert [drawn(paint=paint).words.texture for paint in (128, grain, stripes)] == ["smooth", "rough", "patterned"]


def test_colour_survives_exposure_but_tells_hues_apart():
    red, dim, green = (drawn(paint=paint).colour() for paint in ((30, 20, 200), (15, 10, 100), (40, 160, 40)))
    assert red @ dim > 0.9
    assert red @ green < 0.3


def test_a_little_vivid_colour_tells_dark_things_apart_but_a_tint_does_not_part_grey_ones():
    stripes = (np.arange(300) // 8 % 4 == 0)[None, :, None]
    green, blue = (drawn(paint=np.where(stripes, paint, 25)).colour() for paint in ((40, 140, 40), (160, 70, 20)))
    cool, warm = (drawn(paint=paint).colour() for paint in ((204, 200, 196), (196, 200, 204)))
    assert green @ blue < 0.65 < cool @ warm


def test_size_is_metric_with_depth_and_never_guessed():
    camera, depth = Intrinsics(500, 500, 150, 150), np.full((300, 300), 2.0, np.float32)
    depth[::3] = np.resize([0, np.nan, np.inf], 300)
    measures = drawn("rectangular", depth=depth, intrinsics=camera)
    assert measures.words.size_m == pytest.approx((0.8, 0.32), abs=0.01)
    assert measures.solid.centre == pytest.approx((0, -0.04, 2), abs=0.01)
    assert drawn().words.size_m is None
    assert drawn(depth=np.zeros_like(depth), intrinsics=camera).words.size_m is None


@given(st.integers(0, 10**6), st.integers(4, 1500), st.integers(4, 1500), st.floats(0.001, 1))
def test_any_region_is_measured_and_survives_storage(seed, width, height, density):
    random = np.random.default_rng(seed)
    frame = Frame(random.integers(0, 256, (height + 20, width + 20, 3), np.uint8))
    mask = (random.random((9, 9)) < density).astype(np.uint8) * 255
    mask[4, 4] = 255
    stored = View.unpack(View(frame, Region(Box(20, 20, width, height), mask)).pack())
    assert stored.region.box.shared(stored.frame.bounds) == stored.region.box
    measures = Measures(stored.frame, stored.region)
    for vector in (measures.shape, measures.colour(), measures.texture()):
        assert np.linalg.norm(vector) == pytest.approx(1, abs=1e-3)
