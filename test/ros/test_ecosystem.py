import importlib.util

import pytest
from garage import IN_LEFT, IN_RIGHT
from geometry_msgs.msg import TransformStamped
from lifecycle_msgs.msg import Transition
from lifecycle_msgs.srv import ChangeState, GetState
from rcl_interfaces.srv import DescribeParameters, SetParameters
from rclpy.parameter import Parameter

from vision_memory_ros import srv
from vision_memory_ros.records import Source
from vision_memory_ros.settings import options


@pytest.fixture
def taught(memory, left):
    memory.teach("red bin", left, IN_LEFT["red bin"])
    return memory


def is_bin(result):
    return result.name == "red bin"


def change(robot, transition):
    assert robot.call("change_state", ChangeState, transition=Transition(id=transition)).success
    return robot.call("get_state", GetState).current_state.label


def set_parameter(robot, name, value):
    return robot.call(
        "set_parameters", SetParameters, parameters=[Parameter(name, value=value).to_parameter_msg()]
    ).results[0]


def test_the_lifecycle(start, taught, right):
    with start({"autostart": "false"}, ready=False) as robot, robot.showing(right):
        assert robot.call("get_state", GetState).current_state.label == "unconfigured"
        assert change(robot, Transition.TRANSITION_CONFIGURE) == "inactive"
        for _ in range(2):
            assert robot.call("find", srv.Find, name="red bin").outcome == "not_ready"
            assert robot.call("lookup", srv.Lookup, query="red bin").result.name == "red bin"
            assert change(robot, Transition.TRANSITION_ACTIVATE) == "active"
            robot.drain()
            robot.until(is_bin)
            assert change(robot, Transition.TRANSITION_DEACTIVATE) == "inactive"
            robot.wait_until(lambda: not (robot.camera.get_subscription_count() or robot.status.ready), "it to rest")


def test_parameters_are_described_checked_and_take_effect(start, taught, right):
    with start() as robot, robot.showing(right):
        names = [option.name for option in options()]
        about = dict(
            zip(names, robot.call("describe_parameters", DescribeParameters, names=names).descriptors, strict=True)
        )
        assert all(each.description for each in about.values())
        assert (about["threshold"].floating_point_range[0].to_value, about["threads"].integer_range[0].to_value) == (
            1,
            64,
        )
        for name, value in (
            ("threshold", 2.0),
            ("threshold", 2),
            ("threshold", "x"),
            ("codes", "morse"),
            ("seen.weights", ["a"] * 7),
            ("seen.weights", None),
            ("ai.auto", True),
        ):
            assert not set_parameter(robot, name, value).successful, name
        robot.until(is_bin)
        assert set_parameter(robot, "threshold", 1).successful
        assert robot.call("find", srv.Find, name="red bin", timeout=1.0).outcome == "not_visible"
        for package in ("vision_msgs", "tf2_ros"):
            assert robot.log.read_text().count(f"{package} is not installed") == (not importlib.util.find_spec(package))


def test_a_robot_that_may_not_be_written_to_keeps_its_parameters(start):
    with start({"admin.enabled": "false", "backbone": "none"}) as robot:
        assert set_parameter(robot, "threshold", 0.1).reason == "admin.enabled is false"


def test_detections_in_and_out(start, taught, left, right):
    messages = pytest.importorskip("vision_msgs.msg")
    taught.add_static("wheel", "Wheel", "It turns.")
    taught._teacher.keep([("a guess", taught.view(left, IN_LEFT["headlight"]))], Source.AI, "Unverified.")
    wheel = messages.Detection2D(results=[messages.ObjectHypothesisWithPose()])
    wheel.results[0].hypothesis.class_id, wheel.results[0].hypothesis.score = "wheel", 0.6
    wheel.bbox.center.position.x, wheel.bbox.center.position.y = 540.0, 370.0
    wheel.bbox.size_x = wheel.bbox.size_y = 170.0
    given = messages.Detection2DArray(detections=[wheel, messages.Detection2D()])
    with start() as robot:
        flat = robot.listen("vision_memory/detections", messages.Detection2DArray)
        solid = robot.listen("vision_memory/detections_3d", messages.Detection3DArray)
        with robot.streaming(
            *robot.rgbd(right, 4000), (robot.publisher("detections_in", messages.Detection2DArray), given)
        ):
            labelled = robot.until(lambda result: result.name == "Wheel" and result.has_position)
            assert (labelled.layer, labelled.confidence) == ("static", 0.6)
            guess, bin = robot.until(lambda result: result.name == "a guess"), robot.until(is_bin)
            assert robot.call("find", srv.Find, name="wheel", timeout=30.0).outcome == "found"
            robot.wait_until(lambda: flat and solid, "detections")
        for array in (flat[-1], solid[-1]):
            said = {each.id: [result.hypothesis.class_id for result in each.results] for each in array.detections}
            assert (said[str(bin.track_id)], said[str(guess.track_id)]) == (["red bin"], [])
        square, cube = (
            next(d.bbox for d in each[-1].detections if d.id == str(bin.track_id)) for each in (flat, solid)
        )
        assert (square.center.position.x, square.center.position.y) == pytest.approx(IN_RIGHT["red bin"].centre, abs=8)
        assert (cube.center.position.z, solid[-1].header.frame_id) == (4, "camera")


def test_positions_go_into_the_target_frame_or_say_which_they_are_in(start, taught, right):
    with start({"target_frame": "map"}) as robot, robot.streaming(*robot.rgbd(right, 4000)):
        assert robot.until(lambda result: is_bin(result) and result.has_position).position_m.header.frame_id == "camera"
        if not importlib.util.find_spec("tf2_ros"):
            return
        from tf2_msgs.msg import TFMessage

        # The camera is a metre up, and looks along the map's x.
        pose = TransformStamped(child_frame_id="camera")
        pose.header.frame_id, pose.transform.translation.z, turn = "map", 1.0, pose.transform.rotation
        turn.x, turn.y, turn.z, turn.w = -0.5, 0.5, -0.5, 0.5
        tf = robot.publisher("/tf", TFMessage)
        broadcaster = type("Broadcaster", (), {"publish": lambda pose: tf.publish(TFMessage(transforms=[pose]))})
        with robot.streaming((broadcaster, pose)):
            point = robot.until(lambda each: is_bin(each) and each.position_m.header.frame_id == "map").position_m.point
            shape = robot.call("find", srv.Find, name="red bin", shapes=True, timeout=30.0).shapes[0]
        assert (point.x, point.y, point.z) == pytest.approx((4, -0.7, 1.13), abs=0.05)
        assert (shape.header.frame_id, shape.pose.position.x) == ("map", pytest.approx(4, abs=0.01))
