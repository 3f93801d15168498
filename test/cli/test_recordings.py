import json

import cv2
import numpy as np
import pytest
from garage import IN_LEFT
from rosbags import rosbag2
from rosbags.typesys import Stores, get_typestore

ROS = get_typestore(Stores.ROS2_HUMBLE)
FORMATS = ["SQLITE3", "MCAP"] if hasattr(rosbag2, "StoragePlugin") else [None]


def made(kind, **fields):
    return ROS.types[kind](**fields)


def write_bag(path, image, plugin, colour_topics=("/cam/image_raw/compressed",)):
    height, width = image.shape[:2]
    roi = made("sensor_msgs/msg/RegionOfInterest", x_offset=0, y_offset=0, height=0, width=0, do_rectify=False)
    lens = {
        "distortion_model": "",
        "d": np.zeros(0),
        "r": np.zeros(9),
        "p": np.zeros(12),
        "binning_x": 0,
        "binning_y": 0,
    }
    depth = {"encoding": "16UC1", "is_bigendian": 0, "step": 2 * width, "height": height, "width": width}
    k = np.array([1000.0, 0, 370, 0, 1000, 250, 0, 0, 1])
    topics = {
        "/cam/camera_info": ("CameraInfo", {"height": height, "width": width, "k": k, "roi": roi, **lens}),
        "/cam/depth": ("Image", {**depth, "data": np.full(height * width, 2000, np.uint16).view(np.uint8)}),
        **dict.fromkeys(
            colour_topics, ("CompressedImage", {"format": "jpeg", "data": cv2.imencode(".jpg", image)[1].ravel()})
        ),
    }
    options = {"version": 9, "storage_plugin": getattr(rosbag2.StoragePlugin, plugin)} if plugin else {}
    with rosbag2.Writer(path, **options) as bag:
        for delay, (topic, (name, fields)) in enumerate(topics.items()):
            kind = f"sensor_msgs/msg/{name}"
            connection = bag.add_connection(topic, kind, typestore=ROS)
            for tenth in range(5):
                stamp = made("builtin_interfaces/msg/Time", sec=100, nanosec=tenth * 10**8)
                message = made(kind, header=made("std_msgs/msg/Header", stamp=stamp, frame_id="cam"), **fields)
                bag.write(connection, 10**12 + tenth * 10**8 + delay, ROS.serialize_cdr(message, kind))
    return path


@pytest.fixture
def lines(run, memory, left):
    memory.teach("red bin", left, IN_LEFT["red bin"])

    def lines(*arguments):
        status, out, err = run("recognize", "--json", *arguments)
        assert status == 0, err
        return [json.loads(line) for line in out.splitlines()]

    return lines


def test_a_video_is_tracked_and_annotated(lines, right, tmp_path):
    video = cv2.VideoWriter(str(tmp_path / "füß.AVI"), cv2.VideoWriter_fourcc(*"MJPG"), 10, (640, 480))
    for shift in range(8):
        video.write(right[:480, 3 * shift : 640 + 3 * shift])
    video.release()
    found = lines(tmp_path / "füß.AVI", "--annotate", tmp_path / "out")
    assert [(line["frame"], line["stamp"]) for line in found] == [(number, number / 10) for number in range(8)]
    assert {(line["objects"][0]["name"], line["objects"][0]["track_id"]) for line in found} == {("red bin", 1)}
    assert cv2.VideoCapture(str(tmp_path / "out" / "0001-füß.mp4")).get(cv2.CAP_PROP_FRAME_COUNT) == 8


@pytest.mark.parametrize("plugin", FORMATS)
def test_a_bag_with_and_without_its_depth(lines, right, tmp_path, plugin):
    bag = write_bag(tmp_path / "bag", right, plugin)
    found = lines(bag)
    assert [(line["objects"][0]["name"], line["objects"][0]["position_m"]) for line in found] == [("red bin", None)] * 5
    last = lines(bag, "--depth-topic", "cam/depth")[-1]
    assert (last["stamp"], last["objects"][0]["position_m"][2], last["objects"][0]["frame_id"]) == (100.4, 2, "cam")
    if plugin:
        assert len(lines(next(each for each in bag.iterdir() if each.suffix != ".yaml"))) == 5


@pytest.mark.parametrize("plugin", FORMATS)
def test_what_cannot_be_read_says_why(run, right, tmp_path, plugin):
    two = write_bag(tmp_path / "two", right, plugin, ("/a/image", "/b/image"))
    assert "--topic, one of: /a/image, /b/image" in run("recognize", two)[2]
    assert "--info-topic" in run("recognize", two, "--topic", "/a/image", "--depth-topic", "/cam/depth")[2]
    data = next(each for each in two.iterdir() if each.suffix != ".yaml")
    data.write_bytes(data.read_bytes()[:100_000])
    for name in ("empty.mp4", "empty.mcap", "empty.db3"):
        (tmp_path / name).touch()
    for path in (two, data, *tmp_path.glob("empty.*"), tmp_path / "absent.mp4", tmp_path / "absent.mcap"):
        status, _, err = run("recognize", path, "--topic", "/a/image")
        assert (status, str(path) in err) == (2, True), err
