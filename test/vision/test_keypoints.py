import cv2
import numpy as np
import pytest

from vision_memory_ros.vision import keypoints
from vision_memory_ros.vision.frame import Frame, Region


def print_of(image):
    frame = Frame(np.ascontiguousarray(image))
    return keypoints.detect(frame, Region(frame.bounds, np.full(image.shape[:2], 255, np.uint8)))


@pytest.fixture
def label(left):
    return left[100:400, 200:500]


def turned(image):
    return cv2.warpAffine(
        image, cv2.getRotationMatrix2D((150, 150), 20, 1.1), (300, 300), borderMode=cv2.BORDER_REFLECT
    )


def other_flavour(image):
    """The same print, with its lower half in other colours of the same brightness."""
    lab = cv2.cvtColor(image, cv2.COLOR_BGR2Lab)
    lab[150:, :, 1:] = 90, 180
    return cv2.cvtColor(lab, cv2.COLOR_Lab2BGR)


@pytest.mark.parametrize("light", [(1, 1, 1), (0.6, 0.6, 0.6), (0.75, 0.9, 1)])
def test_a_print_agrees_with_itself_when_turned_and_in_another_light(label, light):
    seen = cv2.multiply(turned(label), (*light, 0), dtype=cv2.CV_8U)
    assert keypoints.agreement(print_of(seen), [print_of(label)]) > 0.9


def test_the_same_print_in_other_colours_is_no_evidence(label):
    seen = print_of(turned(other_flavour(label)))
    assert keypoints.agreement(seen, [print_of(label)]) == keypoints.NO_EVIDENCE
    assert keypoints.agreement(seen, [print_of(label), print_of(other_flavour(label))]) > 0.9


def test_a_plain_object_and_another_object_are_no_evidence(label, cat):
    for other in (np.full_like(label, 90), cat):
        assert keypoints.agreement(print_of(other), [print_of(label)]) < keypoints.NO_EVIDENCE + 0.1
