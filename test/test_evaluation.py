import pytest

from vision_memory_ros.evaluation import Label, Tally
from vision_memory_ros.records import Appearance, Box, Result, SeenObject

HERE, THERE, FAR = Box(0, 0, 10, 10), Box(20, 0, 10, 10), Box(40, 0, 10, 10)


def seen(name, box=HERE, confidence=0.9):
    return SeenObject(Result(name=name, confidence=confidence), box, Appearance())


def test_boxes():
    tally = Tally(boxed=True)
    labels = [Label("mug", HERE), Label("cup", THERE), Label("jar", FAR, hard=True)]
    tally.add(labels, [seen("mug"), seen("mug", confidence=0.7), seen("mug", THERE), seen("jar", FAR), seen("", FAR)])
    tally.add(labels, [])
    assert +tally.confusions == {("mug", "mug"): 1, ("", "mug"): 1, ("cup", "mug"): 1, ("mug", ""): 1, ("cup", ""): 1}
    assert tally.figures() == pytest.approx({"score": 2 / 7, "recall": 1 / 4, "precision": 1 / 3})


def test_shown_objects_go_by_the_most_confident_name():
    tally = Tally(boxed=False)
    tally.add([Label("mug")], [seen("cup", confidence=0.7), seen("mug")])
    tally.add([], [seen("mug")])
    tally.add([], [seen("")])
    assert tally.figures() == pytest.approx({"score": 2 / 3, "recall": 1, "rejection": 0.5})
