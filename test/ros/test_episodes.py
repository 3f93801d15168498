import importlib.util
import itertools
import time
from types import SimpleNamespace

import numpy as np
import pytest
from garage import IN_LEFT, IN_RIGHT
from geometry_msgs.msg import TransformStamped

from vision_memory_ros import msg, srv

BIN = IN_RIGHT["red bin"]


@pytest.fixture
def taught(memory, left):
    memory.teach("red bin", left, IN_LEFT["red bin"])
    return memory


def moved(picture):
    """With the bin lower down, and bare floor where it was."""
    changed = picture.copy()
    changed[BIN.slices] = picture[420:493, 20:108]
    changed[BIN._replace(x=620, y=400).slices] = picture[BIN.slices]
    return changed


def listening(robot):
    events = robot.listen("vision_memory/events", msg.Event)
    robot.wait_until(lambda: robot.node.count_publishers("vision_memory/events"), "~/events")
    robot.call("remember", srv.Remember, text="Water the fern", due="2020-01-01")
    robot.wait_until(lambda: events, "the reminder")
    assert (events[0].kind, events.pop().text) == ("reminder", "Water the fern")
    return events


def test_two_places_in_order_after_a_restart(start, taught, right):
    with start() as robot:
        events = listening(robot)
        for picture, kind in ((right, "appeared"), (moved(right), "moved")):
            with robot.showing(picture):
                robot.wait_until(lambda: kind in [each.kind for each in events], kind)  # noqa: B023
        with robot.showing(moved(right)):
            time.sleep(2)
            last_shown = time.time()
            robot.names_in(30)
    with start() as robot:
        found = robot.call("where", srv.Where, name="red bin")
        recalled = robot.call("recall", srv.Recall, text="the red bin", depth="fast").results
        assert robot.call("where", srv.Where, name="unicorn").outcome == "unknown_name"
    second, first = found.episodes
    assert (found.outcome, second.previous, first.gone, second.place) == ("found", first.id, True, "camera")
    assert first.until.sec <= second.since.sec <= last_shown <= second.until.sec + 1
    assert bytes(found.picture.data[:2]) == b"\xff\xd8" and second.id in [each.id for each in recalled]


@pytest.mark.parametrize("has_tf", [False, True])
def test_a_moving_camera_over_still_objects(start, taught, right, has_tf):
    if has_tf and not importlib.util.find_spec("tf2_ros"):
        pytest.skip("tf2_ros is not installed")
    with start({"target_frame": "map"}) as robot:
        events, (info, (camera, image), depth) = listening(robot), robot.rgbd(right[:, :440].copy(), 4000)

        def until_event(number, pan):
            return itertools.takewhile(lambda _: len(events) < number, itertools.repeat(pan))

        away, back = range(300, 0, -5), range(0, 300, 5)
        pans = itertools.chain(until_event(1, 300), away, until_event(2, 0), back, itertools.repeat(300))
        pose, feeds = TransformStamped(child_frame_id="camera"), [info, depth]
        pose.header.frame_id, pose.transform.rotation.w = "map", 1.0
        if has_tf:
            from tf2_msgs.msg import TFMessage

            tf = robot.publisher("/tf", TFMessage)

        def publish(image):
            pan = next(pans)
            if has_tf:
                pose.header.stamp, pose.transform.translation.x = image.header.stamp, pan * 4 / 1000
                tf.publish(TFMessage(transforms=[pose]))
            image.data = np.ascontiguousarray(right[:, pan : pan + 440]).tobytes()
            camera.publish(image)

        with robot.streaming(*feeds, (SimpleNamespace(publish=publish), image)):
            robot.wait_until(lambda: len(events) > 2, "the bin to come back")
        assert {each.kind for each in events} == {"appeared", "out_of_view"}
        assert events[0].frame_id == ("map" if has_tf else "camera") and events[0].has_position


def test_a_replay_has_events_but_no_episodes(start, taught, right):
    with start({"use_sim_time": "true"}) as robot:
        events = listening(robot)
        with robot.showing(right):
            robot.wait_until(lambda: events, "an event")
    assert not taught.where("red bin").episodes


def test_what_one_node_is_taught_another_recognises(start, hub, tmp_path, left, right):
    from std_msgs.msg import Header

    from vision_memory_ros.ros.convert import to_image, to_roi

    shared = {"VISION_MEMORY_HUB": hub}
    with start(None, shared) as teacher, start({"home": tmp_path / "other"}, shared) as other, other.showing(right):
        other.names_in(30)
        roi, image = to_roi(IN_LEFT["red bin"]), to_image(left, Header())
        assert teacher.call("teach", srv.Teach, name="red bin", roi=roi, image=image).success
        taught = time.monotonic()
        other.until(lambda result: result.name == "red bin")
        assert time.monotonic() - taught < 5
        teacher.wait_until(lambda: teacher.call("where", srv.Where, name="red bin").episodes, "the other's sighting")
