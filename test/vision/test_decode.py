import cv2
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image

from vision_memory_ros.errors import BadInput
from vision_memory_ros.vision.decode import decode_raw, read_image


@pytest.mark.parametrize(
    ("encoding", "pixel", "expected"),
    [
        ("rgb8", [200, 20, 10], [10, 20, 200]),
        ("bgr8", [10, 20, 200], [10, 20, 200]),
        ("rgba8", [200, 20, 10, 0], [10, 20, 200]),
        ("mono8", [7], [7, 7, 7]),
        ("mono16", [1, 99], [99, 99, 99]),
        ("mono16", [0, 9], [144, 144, 144]),
        ("rgb16", [0, 200, 0, 20, 0, 10], [10, 20, 200]),
    ],
)
@pytest.mark.parametrize("padding", [0, 3])
def test_encodings_with_and_without_padding(encoding, pixel, expected, padding):
    row = bytes(pixel * 4 + [99] * padding)
    assert decode_raw(row * 2, encoding, 4, 2, len(row)).tolist() == [[expected] * 4] * 2


@pytest.mark.parametrize("pattern", ["rggb", "bggr", "gbrg", "grbg"])
def test_red_stays_red_in_every_bayer_pattern(pattern):
    mosaic = np.tile(np.array([255 * (site == "r") for site in pattern], np.uint8).reshape(2, 2), (4, 4))
    assert decode_raw(mosaic.tobytes(), f"bayer_{pattern}8", 8, 8, 8)[4, 4].tolist() == [0, 0, 255]


SMALL = st.integers(0, 6)


@given(
    st.sampled_from(["rgb8", "mono16", "yuv422", "bayer_rggb8", "bayer_rggb16", "32FC1"]),
    SMALL,
    SMALL,
    st.integers(0, 20),
    st.integers(-1, 1),
)
def test_any_buffer_decodes_or_is_refused(encoding, width, height, step, surplus):
    try:
        image = decode_raw(bytes(max(step * height + surplus, 0)), encoding, width, height, step)
    except BadInput:
        return
    assert (image.shape, surplus) == ((height, width, 3), 0)


def test_a_photo_is_turned_upright(tmp_path):
    exif = Image.Exif()
    exif[0x0112] = 6
    Image.new("RGB", (40, 20)).save(tmp_path / "füß.JPG", exif=exif)
    assert read_image(tmp_path / "füß.JPG").shape == (40, 20, 3)


def test_a_photo_reads_the_same_however_it_was_saved(tmp_path, coffee):
    clean = coffee.copy()
    clean[:100] = 255
    alpha = np.full(clean.shape[:2], 255, np.uint8)
    cut_out = np.dstack([coffee, alpha])
    cut_out[:100, :, 3] = 0
    forms = {
        "opaque.png": np.dstack([clean, alpha]),
        "cut out.png": cut_out,
        "cut out deep.png": cut_out.astype(np.uint16) * 257,
        "deep.png": clean.astype(np.uint16) * 257,
        "twelve bits.tif": clean.astype(np.uint16) * 16,
    }
    for name, pixels in forms.items():
        cv2.imwrite(str(tmp_path / name), pixels)
        assert cv2.absdiff(read_image(tmp_path / name), clean).max() <= 1, name
    Image.fromarray(clean[..., 1]).save(tmp_path / "grey.png")
    assert (read_image(tmp_path / "grey.png") == clean[..., 1:2]).all()


def test_a_huge_picture_is_refused_by_its_header(tmp_path):
    Image.new("1", (9000, 8000)).save(tmp_path / "huge.png")
    (tmp_path / "huge.png").write_bytes((tmp_path / "huge.png").read_bytes()[:100])
    with pytest.raises(BadInput, match="more than 64,000,000 pixels"):
        read_image(tmp_path / "huge.png")


def test_unreadable_files(tmp_path, coffee):
    files = {"empty.png": b"", "text.jpg": b"hello", "cut.png": cv2.imencode(".png", coffee)[1].tobytes()[:9000]}
    files["cut.jpg"] = cv2.imencode(".jpg", coffee)[1].tobytes()[:9000]
    for name, data in files.items():
        (tmp_path / name).write_bytes(data)
    for name in (*files, "absent.png", "."):
        with pytest.raises(BadInput, match=str(tmp_path)):
            read_image(tmp_path / name)
