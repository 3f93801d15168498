import cv2
import numpy as np
import pytest
import zxingcpp
from garage import IN_LEFT, IN_RIGHT

from vision_memory_ros.api import BadInput, Settings
from vision_memory_ros.records import Box, Text
from vision_memory_ros.vision.frame import Frame

pytestmark = pytest.mark.filterwarnings("ignore:write_barcode")


def with_code(image, text, format="QRCode", at=(40, 40), size=(90, 90)):
    code = np.array(zxingcpp.write_barcode(getattr(zxingcpp.BarcodeFormat, format), text, *size, quiet_zone=8))
    image = image.copy()
    image[at[1] : at[1] + code.shape[0], at[0] : at[0] + code.shape[1]] = code[..., None]
    return image


def answers(objects):
    return {(seen.result.name, seen.result.layer, seen.result.confidence) for seen in objects if seen.result.name}


def test_codes_feed_the_static_and_dynamic_layers_by_exact_key_or_title(memory, right):
    memory.add_static("crate-7", "Crate of bolts", "M8.")
    memory.add_static("crate-77", "Crate of nuts", "M6.")
    memory.add_dynamic("036000291452", "Tissues.")
    picture = with_code(with_code(right, "crate-7"), "036000291452", "UPCA", (300, 320), (300, 70))
    assert answers(memory.recognize(picture)) == {("Crate of bolts", "static", 1), ("036000291452", "dynamic", 0.85)}
    assert answers(memory.recognize(with_code(right, "crate"))) == set()
    memory.settings.adjust({"codes": "barcode"})
    assert len(answers(memory.recognize(picture))) == 1
    with pytest.raises(BadInput, match="not 'aruco'"):
        Settings(codes="qr aruco")


@pytest.mark.skipif(not hasattr(cv2, "aruco"), reason="this OpenCV has no markers")
def test_a_marker_names_the_object_that_bears_it(memory):
    memory.add_static("aruco_4x4:23", "Dock", "Charges the robot.")
    picture = np.full((480, 640, 3), 120, np.uint8)
    picture[140:340, 200:440] = (60, 200, 240)
    marker = cv2.aruco.generateImageMarker(cv2.aruco.getPredefinedDictionary(cv2.aruco.DICT_4X4_50), 23, 60)
    picture[210:270, 290:350] = marker[..., None]
    (dock,) = (seen for seen in memory.recognize(picture) if seen.result.name)
    assert (dock.result.name, dock.result.query) == ("Dock", "aruco_4x4:23")
    assert dock.box.shared(Box(290, 210, 60, 60)).area > 3000


def test_a_password_in_a_code_is_not_repeated(memory, coffee):
    memory.add_static("a", "A", "Any fact turns the codes on.")
    assert "some text" in str(memory.recognize(with_code(coffee, "some text", at=(240, 100), size=(130, 130))))
    assert "hunter" not in str(
        memory.recognize(with_code(coffee, "WIFI:S:a;P:hunter;;", at=(240, 100), size=(130, 130)))
    )


def test_a_label_names_an_object_unless_a_verified_concept_does(memory, left, right):
    for key in ("container", "lamp", "cupboard"):
        memory.add_static(key, key.title(), "A thing.")
    memory.teach("Anna's bin", left, IN_LEFT["red bin"])
    boxes = [IN_RIGHT["red bin"], IN_RIGHT["headlight"], Box(20, 20, 90, 90)]
    labels = list(map(Text, ("container", "lamp", "cup"), boxes, (0.99, 0.7, 0.9)))
    objects = [seen for seen, _ in memory.pipeline.search(Frame(right), labels).objects]
    assert {each[:2] for each in answers(objects)} == {("Anna's bin", "conceptual"), ("Lamp", "static")}
    assert ("Lamp", "static", 0.7) in answers(objects)
    (cup,) = (seen.result for seen in objects if seen.result.query == "cup")
    assert [step.status for step in cup.steps] == ["miss", "miss", "miss", "skipped"]


def test_a_late_label_follows_its_object(memory, right):
    memory.add_static("lamp", "Lamp", "A thing.")
    live = memory.live(repeatable=True)
    for number in range(16):
        if number == 14:
            live.label(5 / 30, [Text("lamp", IN_RIGHT["headlight"]._replace(x=IN_RIGHT["headlight"].x - 15), 0.8)])
        objects = live.step(Frame(np.roll(right, -3 * number, axis=1), stamp=number / 30), number / 30)
    (lamp,) = (seen for seen in objects if seen.result.name)
    assert lamp.box.iou(IN_RIGHT["headlight"]._replace(x=IN_RIGHT["headlight"].x - 45)) > 0.7


def test_the_labels_of_a_detector_that_has_stopped_are_dropped(memory, right):
    memory.add_static("lamp", "Lamp", "A thing.")
    live = memory.live(repeatable=True)
    live.label(0, [Text("lamp", IN_RIGHT["headlight"], 0.8)])
    found = [answers(live.step(Frame(right), number / 30)) for number in range(150)]
    assert (len(found[0]), len(found[-1])) == (1, 0)
