import cv2
import numpy as np
import pytest
from garage import IN_LEFT
from hypothesis import given
from hypothesis import strategies as st
from messages import COLOUR, GREY, compressed, compressed_depth, info, pixels_in, raw

from vision_memory_ros.errors import BadInput
from vision_memory_ros.vision.frame import Frame
from vision_memory_ros.vision.messages import frame_of, with_depth

FRAME = Frame(np.zeros((20, 30, 3), np.uint8), frame_id="camera")
METRES = np.tile(np.float32([0, 0.5, 1.25]), (20, 10))
MILLIMETRES = (METRES * 1000).astype(np.uint16)


@pytest.fixture(scope="module")
def smooth(coffee):
    return cv2.GaussianBlur(coffee, (0, 0), 3)


@pytest.mark.parametrize("encoding", COLOUR + GREY)
@pytest.mark.parametrize(("padding", "big_endian"), [(0, False), (6, True)])
def test_every_encoding_gives_the_picture(smooth, encoding, padding, big_endian):
    expected = cv2.cvtColor(smooth, cv2.COLOR_BGR2GRAY)[..., None] if encoding in GREY else smooth
    image = frame_of(raw(encoding, pixels_in(encoding, smooth), padding, big_endian)).image
    assert image.shape == smooth.shape
    assert np.abs(image.astype(int) - expected).mean() < 2


def test_colour_encodings_and_4k_give_the_same_objects(memory, left, right):
    memory.teach("red bin", left, IN_LEFT["red bin"])
    right = right[:, :740]
    messages = [raw(each, pixels_in(each, right)) for each in ("rgb8", "nv21", "yuv422", "bayer_gbrg8")]
    messages.append(compressed("rgb8; jpeg compressed bgr8", cv2.resize(right, (3840, 2594)), ".jpg"))
    for message in messages:
        assert [seen.result.name for seen in memory.recognize(frame_of(message)) if seen.result.name] == ["red bin"]


def test_compressed_images(smooth):
    for message in (
        compressed("jpeg", smooth, ".jpg"),
        compressed("rgb8; png compressed bgr8", smooth),
        compressed("rgb8; png compressed rgb8", smooth[..., ::-1]),
        compressed("bayer_grbg8; png compressed ", pixels_in("bayer_grbg8", smooth)),
    ):
        assert np.abs(frame_of(message).image.astype(int) - smooth).mean() < 2


@pytest.mark.parametrize(
    "depth",
    [
        raw("16UC1", MILLIMETRES),
        raw("16UC1", MILLIMETRES, padding=3, big_endian=True),
        raw("32FC1", METRES, big_endian=True),
        compressed("16UC1; compressedDepth png", MILLIMETRES, before=bytes(12)),
        compressed("16UC1; compressedDepth", MILLIMETRES, before=bytes(12)),
        compressed_depth(METRES),
    ],
)
def test_depth_is_in_metres_whatever_its_form(depth):
    assert with_depth(FRAME, depth, info(30, 20)).depth == pytest.approx(METRES, abs=1e-3)


def test_binning_scales_the_intrinsics():
    assert with_depth(FRAME, raw("32FC1", METRES), info(60, 40, binning=2)).intrinsics == (250, 250, 15, 10)


@pytest.mark.parametrize(
    ("depth", "camera", "cause"),
    [
        (raw("32FC1", METRES[:16]), info(30, 20), "the depth is 30 x 16"),
        (raw("32FC1", METRES, frame_id="infrared"), info(30, 20), "in the frame infrared"),
        (raw("32FC1", METRES), info(60, 40), "is for 60 x 40"),
        (raw("32FC1", METRES), None, "no camera_info"),
        (raw("mono8", FRAME.image[..., 0]), info(30, 20), "16UC1"),
        (compressed("16UC1; compressedDepth rvl", MILLIMETRES), info(30, 20), "not rvl"),
        (compressed("16UC1; jpeg compressed ", FRAME.image), info(30, 20), "16-bit"),
    ],
)
def test_depth_that_does_not_belong_is_refused(depth, camera, cause):
    with pytest.raises(BadInput, match=cause):
        with_depth(FRAME, depth, camera)


@given(st.sampled_from(["nv12", "bayer_rggb8", "rgb16"]), *[st.integers(0, 30)] * 3, st.integers(0, 1400))
def test_any_message_gives_a_frame_of_its_size_or_is_refused(encoding, width, height, step, length):
    message = raw(encoding, np.zeros((3, 2), np.uint8))
    for size in (length, step * height, step * height * 3 // 2):
        vars(message).update(width=width, height=height, step=step, data=bytes(size))
        try:
            assert frame_of(message).bounds[2:] == (width, height)
        except BadInput:
            continue
