import os
import subprocess
import sys
from pathlib import Path

import cv2
import numpy as np
import pytest
from diagnostic_msgs.msg import DiagnosticArray
from garage import IN_LEFT
from rclpy.qos import QoSProfile, ReliabilityPolicy
from sensor_msgs.msg import CompressedImage, Image
from std_msgs.msg import Header
from visualization_msgs.msg import MarkerArray

from vision_memory_ros import srv
from vision_memory_ros.msg import LookupResultArray
from vision_memory_ros.ros.convert import to_image, to_roi

PROFILE = Path(__file__).parents[2] / "config" / "fastdds_large_images.xml"


@pytest.fixture
def taught(memory, left):
    memory.teach("red bin", left, IN_LEFT["red bin"])


def is_bin(result):
    return result.name == "red bin"


def command(robot, *arguments):
    environment = {**os.environ, "ROS_DOMAIN_ID": str(robot.node.context.get_domain_id())}
    words = [sys.executable, "-m", "vision_memory_ros", *map(str, arguments)]
    return subprocess.Popen(words, env=environment, stdout=subprocess.PIPE, text=True)


def test_it_says_why_no_frames_come_and_then_reads_compressed_ones(start, taught, right):
    with start() as robot:
        reports = robot.listen("/diagnostics", DiagnosticArray)
        robot.wait_for_log("has a publisher, but it sends nothing")
        robot.restart_camera(ReliabilityPolicy.BEST_EFFORT)
        robot.wait_for_log("fastdds_large_images.xml")
        other = robot.node.create_publisher(Image, "usb_cam/image_raw", 1)
        robot.node.destroy_publisher(robot.camera)
        robot.wait_for_log(f"these image topics exist: {other.topic_name}")
        jpeg = CompressedImage(format="jpeg", data=cv2.imencode(".jpg", right)[1].tobytes())
        with robot.streaming((robot.publisher("image", CompressedImage), jpeg)):
            robot.until(is_bin)
            robot.wait_for_log("The image is in order again")
            reports.clear()
            robot.wait_until(lambda: len(reports) > 1, "diagnostics")
        parts = {status.name.split(": ")[1]: status for status in reports[-1].status}
        values = {(part, pair.key): pair.value for part, status in parts.items() for pair in status.values}
        assert (parts["camera"].message, parts["ai"].message, values["ai", "requests"]) == ("ok", "off", "0")
        assert (values["model", "provider"], float(values["camera", "rate_hz"]) > 0) == ("CPUExecutionProvider", True)


def test_depth_gives_places_shapes_and_sizes_and_2d_carries_on_without_it(start, left, right):
    with start() as robot:
        drawn = robot.listen("vision_memory/markers", MarkerArray)
        with robot.streaming(*robot.rgbd(left, 4000)):
            robot.until(lambda result: result.has_position)
            assert robot.call("teach", srv.Teach, name="red bin", roi=to_roi(IN_LEFT["red bin"])).success
        with robot.streaming(*robot.rgbd(right, 4000)):
            robot.until(lambda result: is_bin(result) and result.has_position and result.box.x_offset < 530)
            found = robot.call("find", srv.Find, name="red bin", shapes=True, timeout=30.0)
            robot.wait_until(lambda: drawn and "red bin" in [marker.text for marker in drawn[-1].markers], "a marker")
        place, shape = found.results[0].position_m, found.shapes[0]
        assert (place.point.x, place.point.y, place.point.z) == pytest.approx((0.7, -0.13, 4), abs=0.05)
        points = np.frombuffer(shape.points.data, "<f4").reshape(shape.points.width, 3)
        assert points.mean(axis=0) == pytest.approx((0.7, -0.13, 4), abs=0.05)
        assert (shape.header, shape.pose.position, place.header.frame_id) == (place.header, place.point, "camera")
        assert (shape.mask.width, len(points)) == (shape.box.width, np.count_nonzero(shape.mask.data))
        assert 0.25 < shape.size.x < 0.45
        with robot.streaming(*robot.rgbd(right, 1000)):
            robot.until(lambda result: result.has_position and result.position_m.point.z == 1)
            assert robot.call("find", srv.Find, name="red bin", timeout=2.0).outcome == "not_visible", "a toy"
        with robot.streaming(*robot.rgbd(right, 1000, depth_frame="infrared")):
            assert not robot.until(lambda result: is_bin(result) and result.state != "coasting").has_position
            robot.wait_for_log("Staying in 2D: the depth is in the frame infrared")
        with robot.streaming(robot.rgbd(right, 0)[1]):
            robot.wait_for_log("it has stopped")
            assert not robot.until(is_bin).has_position
        (_, info), (_, image), (_, depth) = robot.rgbd(right, 4000)
        given = robot.call("recognize", srv.Recognize, image=image, depth=depth, camera_info=info, shapes=True)
        assert (given.results[0].name, given.shapes[0].pose.position.z) == ("red bin", 4)


def test_two_cameras_share_a_memory_and_never_a_track_id(start, left, right):
    with start({"cameras": "head wrist"}, ready=False) as robot:
        heard = {name: robot.listen(f"vision_memory/{name}/results", LookupResultArray) for name in ("head", "wrist")}
        pictures = {"head": left, "wrist": right}
        feeds = [(robot.publisher(f"{n}/image", Image), to_image(pictures[n], Header(frame_id=n))) for n in pictures]
        with robot.streaming(*feeds):
            robot.wait_until(lambda: all(heard.values()), "results")
            assert robot.call("teach", srv.Teach, name="red bin", roi=to_roi(IN_LEFT["red bin"])).success
            found = [robot.call("find", srv.Find, name="red bin", camera=name, timeout=30.0) for name in (*heard, "")]
            assert [each.outcome for each in found] == ["found"] * 3
            ids = [each.results[0].track_id for each in found[:2]]
            assert ids[0] != ids[1]
            assert robot.call("lookup", srv.Lookup, track_id=ids[1]).result.name == "red bin"
            assert "no camera 'foot'" in robot.call("recognize", srv.Recognize, camera="foot").message
        assert [messages[-1].header.frame_id for messages in heard.values()] == ["head", "wrist"]


def test_a_looping_bag_on_sim_time_starts_its_tracks_afresh(start, taught, right):
    with start({"use_sim_time": "true"}) as robot:
        ids = []
        for second in (50, 10):
            image = to_image(right, Header())
            image.header.stamp.sec = second
            robot.drain()
            robot.camera.publish(image)
            ids.append(robot.until(lambda result: is_bin(result) and result.confirmed_at.sec == second).track_id)  # noqa: B023
        assert ids[0] != ids[1]


def test_a_video_file_serves_as_the_camera_and_the_doctor_finds_it(start, taught, right, tmp_path):
    video = cv2.VideoWriter(str(tmp_path / "a.avi"), cv2.VideoWriter_fourcc(*"MJPG"), 10, (640, 480))
    for _ in range(5):
        video.write(right[:480, :640])
    video.release()
    with start() as robot:
        with command(robot, "doctor") as doctor:
            assert "FAIL  camera" in doctor.stdout.read()
        assert doctor.returncode == 1
        with command(
            robot, "camera", tmp_path / "a.avi", "--ros-args", "-r", f"image:={robot.camera.topic_name}"
        ) as camera:
            try:
                robot.until(is_bin)
                with command(robot, "doctor") as doctor:
                    report = doctor.stdout.read()
            finally:
                camera.terminate()
        assert (camera.returncode, doctor.returncode) == (0, 0), report
        assert all(
            text in report for text in ("1 concept", "CPUExecutionProvider", f"image:={robot.camera.topic_name}")
        )


BEST_EFFORT_1080P = """
import pathlib, sys, numpy
from rclpy.qos import ReliabilityPolicy
from vision_memory_ros.ros.harness import Harness
with Harness(pathlib.Path(sys.argv[1]), {"backbone": "none"}) as robot:
    robot.wait_ready()
    robot.restart_camera(ReliabilityPolicy.BEST_EFFORT)
    robot.wait_until(robot.camera.get_subscription_count, "the QoS")
    robot.play([numpy.zeros((1080, 1920, 3), numpy.uint8)] * 20, 5)
    print(len({message.header.stamp.nanosec for _, message in robot.drain()}))
"""


def test_with_the_profile_large_best_effort_frames_arrive(home, tmp_path):
    loopback = "<type>UDPv4</type><interfaceWhiteList><address>127.0.0.1</address></interfaceWhiteList>"
    (tmp_path / "profile.xml").write_text(PROFILE.read_text().replace("<type>UDPv4</type>", loopback))
    environment = {**os.environ, "FASTRTPS_DEFAULT_PROFILES_FILE": str(tmp_path / "profile.xml")}
    printed = subprocess.check_output([sys.executable, "-c", BEST_EFFORT_1080P, home], env=environment, text=True)
    assert int(printed.split()[-1]) >= 15


def test_a_camera_that_was_there_first_is_read(start, coffee):
    with start(ready=False) as robot:
        robot.node.destroy_publisher(robot.camera)
        careless = QoSProfile(depth=1, reliability=ReliabilityPolicy.BEST_EFFORT)
        camera = robot.node.create_publisher(Image, "image", careless)
        with robot.streaming((camera, to_image(cv2.resize(coffee, (120, 80)), Header()))):
            assert robot.results.get(timeout=60)


def test_two_nodes_share_a_store_and_one_takes_4k(start, left, right):
    with start() as first, start() as second:
        picture = to_image(left, Header())
        assert first.call("teach", srv.Teach, name="red bin", roi=to_roi(IN_LEFT["red bin"]), image=picture).success
        second.play([cv2.resize(right[:417], (3840, 2160))])
        assert second.until(is_bin).box.x_offset == pytest.approx(2617, abs=60)
