import signal
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import cv2
import numpy as np
import pytest
from garage import IN_LEFT, IN_RIGHT
from rclpy.qos import ReliabilityPolicy
from sensor_msgs.msg import Image
from std_msgs.msg import Header

from vision_memory_ros import srv
from vision_memory_ros.api import VisionMemory
from vision_memory_ros.records import Box
from vision_memory_ros.ros.convert import to_box, to_image, to_roi
from vision_memory_ros.ros.harness import Harness

BIN = to_roi(IN_LEFT["red bin"])


def is_bin(result):
    return result.name == "red bin"


def test_teach_recognise_and_remember_after_a_restart(start, left, right, coffee):
    with start() as robot:
        assert robot.call("add_static", srv.AddStatic, key="bin", title="Red bin", content="Holds gloves.").success
        with robot.showing(left):
            taught = robot.call("teach", srv.Teach, name="red bin", roi=BIN)
        assert (taught.success, len(taught.view_ids), bytes(taught.crops[0].data[:2])) == (True, 1, b"\xff\xd8")
        with robot.showing(right):
            result = robot.until(lambda result: is_bin(result) and to_box(result.box).iou(IN_RIGHT["red bin"]) > 0.7)
        assert (result.layer, result.verified, result.id) == ("conceptual", True, taught.id)
        assert [(fact.layer, fact.content) for fact in result.facts] == [("static", "Holds gloves.")]
        assert [step.layer for step in result.steps] == ["static", "dynamic", "conceptual", "ai"]
    with start() as robot:
        with robot.showing(coffee):
            assert robot.call("find", srv.Find, name="red bin", timeout=2.0).outcome == "not_visible"
            assert robot.names_in(30) == set()
        with robot.showing(right):
            found = robot.call("find", srv.Find, name="Red Bin", timeout=30.0)
            assert found.outcome == "found"
            assert to_box(found.results[0].box).iou(IN_RIGHT["red bin"]) > 0.6
            assert any(map(is_bin, robot.call("recognize", srv.Recognize).results))
        assert robot.call("find", srv.Find, name="unicorn").outcome == "unknown_name"


def test_bad_input_stores_nothing_and_stops_nothing(start, left, tmp_path):
    picture = to_image(left, Header())
    malformed = [
        Image(),
        Image(width=640, height=480, step=1920, encoding="rgb8", data=b"short"),
        Image(encoding="32FC1", width=1),
    ]
    with start() as robot:
        for service, kind, fields, cause in (
            ("teach", srv.Teach, {"name": "", "image": picture}, "name is empty"),
            ("teach", srv.Teach, {"name": "a", "image": picture, "roi": to_roi(Box(800, 0, 50, 50))}, "outside"),
            ("teach", srv.Teach, {"name": "a", "image": malformed[1]}, "5 bytes"),
            ("teach", srv.Teach, {"name": "a", "track_id": 9}, "no track 9"),
            ("teach", srv.Teach, {"name": "a"}, "no camera frames"),
            ("lookup", srv.Lookup, {"query": "a"}, "2 characters"),
            ("lookup", srv.Lookup, {"query": "ab", "timeout": -1.0}, "duration"),
            ("seed", srv.Seed, {"file": str(tmp_path / "absent.json")}, "No such file"),
            ("verify", srv.Review, {"id": "0123abcd"}, "no record"),
        ):
            response = robot.call(service, kind, **fields)
            assert (response.success, cause in response.message) == (False, True), response.message
        assert robot.call("list", srv.List, layer="conceptual").records == []
        for image in malformed:
            robot.camera.publish(image)
        robot.play([left])
        assert robot.results.get(timeout=30)[1].header.frame_id == "camera"
    assert "malformed frame" in robot.log.read_text()


def test_one_frame_is_enough_and_find_ignores_it_afterwards(start, left, right):
    VisionMemory().teach("red bin", left, IN_LEFT["red bin"])
    with start() as robot:
        robot.play([right])
        robot.until(is_bin)
        assert robot.call("find", srv.Find, name="red bin", timeout=0.5).outcome == "no_camera"


def test_it_follows_the_cameras_qos(start, coffee):
    with start() as robot:
        for reliability in (ReliabilityPolicy.BEST_EFFORT, ReliabilityPolicy.RELIABLE):
            robot.restart_camera(reliability)
            readers = lambda: robot.node.get_subscriptions_info_by_topic(robot.camera.topic_name)  # noqa: E731
            robot.wait_until(lambda: [info.qos_profile.reliability for info in readers()] == [reliability], "the QoS")  # noqa: B023
            with robot.showing(cv2.resize(coffee, (120, 80))):
                assert robot.results.get(timeout=30)


def test_changes_from_the_command_line_and_corrections_take_effect(start, left, right):
    with start() as robot, robot.showing(right):
        VisionMemory().teach("red bin", left, IN_LEFT["red bin"])
        track = robot.until(is_bin).track_id
        assert robot.call("lookup_conceptual", srv.Lookup, track_id=track).result.name == "red bin"
        assert robot.call("correct", srv.Correct, track_id=track).success
        assert robot.call("find", srv.Find, name="red bin", timeout=2.0).outcome == "not_visible"
        assert robot.names_in(10) == set()
        assert robot.call("correct", srv.Correct, track_id=track, name="toy box").success
        robot.until(lambda result: result.name == "toy box")


def test_teaching_for_seconds_keeps_views_that_differ(start, left):
    centre = IN_LEFT["headlight"].centre
    turns = [cv2.warpAffine(left, cv2.getRotationMatrix2D(centre, angle, 1), left.shape[1::-1]) for angle in range(150)]
    request = {"name": "headlight", "roi": to_roi(IN_LEFT["headlight"]), "seconds": 4.0}
    with start() as robot, ThreadPoolExecutor() as pool:
        with robot.showing(left):
            still = robot.call("teach", srv.Teach, **{**request, "seconds": 1.0})
        turned = pool.submit(robot.call, "teach", srv.Teach, **request)
        robot.play(turns)
        assert len(still.view_ids) == 1
        assert 1 < len(turned.result().view_ids) <= 12


def test_with_no_model_text_still_works_and_the_rest_says_why(start, tmp_path):
    empty = {"VISION_MEMORY_CACHE": str(tmp_path / "cache"), "VISION_MEMORY_MODEL_DIR": str(tmp_path)}
    with start(environment=empty, ready=False) as robot:
        robot.wait_until(lambda: robot.status and "copy it to" in robot.status.message, "the status")
        assert robot.call("lookup", srv.Lookup, query="mug").success
        assert robot.call("find", srv.Find, name="mug").outcome == "not_ready"


@pytest.mark.parametrize("signals", [[signal.SIGINT, signal.SIGINT], [signal.SIGTERM]])
def test_signals_end_it_cleanly_while_it_is_busy(start, right, signals):
    with start() as robot, robot.showing(right):
        robot.results.get(timeout=30)
        for number in signals:
            robot.process.send_signal(number)
        assert robot.process.wait(30) == 0


def test_a_bad_parameter_is_refused(home, tmp_path):
    with (tmp_path / "log").open("w") as log, Harness(home, {"threshold": 3}, log=log) as robot:
        assert robot.process.wait(60) == 2
    assert "threshold must be from" in (tmp_path / "log").read_text()


def demo(*arguments):
    return subprocess.check_output([sys.executable, "-m", "vision_memory_ros", "demo", *map(str, arguments)], text=True)


def test_the_demo(backbone, tmp_path, home):
    output = demo("--output", tmp_path / "demo.jpg")
    assert all(
        text in output for text in ("red bin  [layer: conceptual", "winter gloves", "layer: static", "layer: none")
    )
    assert cv2.imread(str(tmp_path / "demo.jpg")).shape == (480, 640, 3)
    assert not home.exists()


def test_the_demo_on_a_video(backbone, tmp_path, coffee):
    writer = cv2.VideoWriter(str(tmp_path / "a.avi"), cv2.VideoWriter_fourcc(*"MJPG"), 30, (600, 400))
    for shift in range(90):
        writer.write(np.roll(coffee, shift // 3, axis=1))
    writer.release()
    output = demo("--video", tmp_path / "a.avi", "--name", "cup", "--output", tmp_path / "demo.jpg")
    assert "]: cup  [layer: conceptual" in output
