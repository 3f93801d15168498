import base64

import cv2
import numpy as np
import pytest
from ai_server import names
from garage import IN_LEFT, IN_RIGHT, MOTORCYCLE_IN_RIGHT

from vision_memory_ros.api import BadInput, VisionMemory, description
from vision_memory_ros.memory.concepts import Concepts
from vision_memory_ros.memory.lens import Lens
from vision_memory_ros.records import Box, Kind, Source
from vision_memory_ros.vision.frame import Frame, Intrinsics


def named(objects):
    return {seen.result.name: seen for seen in objects if seen.result.name}


def with_depth(image, metres):
    return Frame(image, np.full(image.shape[:2], metres, np.float32), Intrinsics(1000, 1000, 370, 250))


@pytest.fixture
def taught(memory, left):
    for name, box in IN_LEFT.items():
        memory.teach(name, left, box)
    return memory


def test_taught_objects_are_found_in_another_view_and_nowhere_else(taught, right, coffee, cat):
    taught.add_static("bin", "Red Bin", "Holds gloves.")
    taught.add_dynamic("red bin", "A guess.", source=Source.AI, confidence=0.9)
    found = named(taught.recognize(right))
    assert {name: seen.box.iou(IN_RIGHT[name]) > 0.6 for name, seen in found.items()} == dict.fromkeys(IN_RIGHT, True)
    result = found["red bin"].result
    assert [step.status for step in result.steps] == ["skipped", "skipped", "found", "not_reached"]
    assert [fact.content for fact in result.facts] == ["Holds gloves."]
    assert (found["red bin"].appearance.colour, found["red bin"].appearance.size_m) == ("red", None)
    assert len(result.scores) == 7
    for other in (coffee, cat, np.zeros_like(cat), right[:16], right[:, :16]):
        assert named(taught.recognize(other)) == {}


@pytest.mark.parametrize("shift", [-3, 0, 3])
def test_a_correction_overrules_the_view_that_was_taught_under_the_wrong_name(memory, left, right, shift):
    box = IN_LEFT["red bin"]
    memory.teach("lamp", left, box.grown(shift))
    memory.teach("lamp", left, IN_LEFT["headlight"])
    (mistake,) = (each for each in memory.sight(left) if each.seen.result.name and each.seen.box.iou(box) > 0.5)
    memory.correct(mistake, "crate")
    for picture, boxes in ((left, IN_LEFT), (right, IN_RIGHT)):
        found = named(memory.recognize(picture))
        assert found["crate"].box.iou(boxes["red bin"]) > 0.5 and found["lamp"].box.iou(boxes["headlight"]) > 0.5


def test_teaching_a_view_again_outweighs_its_correction(memory, left):
    memory.teach("bin", left, IN_LEFT["red bin"])
    memory.correct(memory.sight(left)[0])
    assert not named(memory.recognize(left))
    memory.teach("bin", left, IN_LEFT["red bin"])
    assert list(named(memory.recognize(left))) == ["bin"]


def test_two_copies_are_two_objects(taught, right):
    picture = right.copy()
    picture[340:445, 20:125] = right[104:209, 426:531]
    boxes = [seen.box for seen in taught.recognize(picture) if seen.result.name == "headlight"]
    assert [sum(box.iou(where) > 0.5 for box in boxes) for where in (IN_RIGHT["headlight"], Box(46, 360, 53, 65))] == [
        1,
        1,
    ]


def test_supplied_boxes_get_one_result_each_in_order(taught, right):
    boxes = [IN_RIGHT["headlight"], Box(20, 20, 90, 90), IN_RIGHT["red bin"]]
    assert [seen.result.name for seen in taught.recognize(right, boxes)] == ["headlight", "", "red bin"]
    with pytest.raises(BadInput, match="outside"):
        taught.recognize(right, [(900, 0, 50, 50)])
    with pytest.raises(BadInput, match="too many"):
        taught.recognize(right, boxes * 34)


def test_between_searches_a_moving_object_is_rechecked_and_a_new_one_waits_for_the_next(taught, right):
    live, hidden = taught.live(repeatable=True), right.copy()
    hidden[IN_RIGHT["headlight"].grown(30).slices] = 90
    frames = [np.roll(right if number else hidden, -2 * number, axis=1) for number in range(16)]
    found = [named(live.step(Frame(image, stamp=n / 30), n / 30)) for n, image in enumerate(frames)]
    assert [list(each) for each in found[:15]] == [["red bin"]] * 15
    assert sorted({round(each["red bin"].confirmed_at * 30) for each in found}) == [0, 5, 10, 15]
    assert "headlight" in found[15]


def test_teaching_finds_the_object_being_shown(memory, coffee):
    assert memory.teach("cup", coffee).box.iou(Box(75, 15, 410, 375)) > 0.5
    assert list(named(memory.recognize(cv2.resize(coffee, None, fx=0.7, fy=0.7)[:, ::-1]))) == ["cup"]


def test_objects_that_nobody_taught_are_reported_without_a_name(memory, right):
    objects = memory.recognize(right)
    assert 1 < len(objects) <= 10
    assert {(seen.result.name, seen.result.layer) for seen in objects} == {("", "none")}
    assert max(seen.box.iou(MOTORCYCLE_IN_RIGHT) for seen in objects[:3]) > 0.7
    assert memory.recognize(np.full_like(right, 90)) == []


def test_teaching_says_what_is_wrong_with_a_view(memory, left):
    assert memory.teach("headlight", left, IN_LEFT["headlight"]).advice == ()
    assert "looks like headlight" in memory.teach("lamp", left, IN_LEFT["headlight"]).advice[0]
    assert "blurred" in memory.teach("red bin", cv2.GaussianBlur(left, (0, 0), 4), IN_LEFT["red bin"]).advice[0]
    assert "tiny" in memory.teach("car wash", left, (399, 56, 21, 37)).advice[0]


def test_a_rejected_concept_can_be_verified_or_taught_again(taught, left, right):
    id = taught.teach("red bin", right, IN_RIGHT["red bin"]).id
    taught.review.reject(id)
    assert "red bin" not in named(taught.recognize(right))
    taught.review.verify(id)
    assert taught.records("tombstones") == []
    assert "red bin" in named(taught.recognize(right))
    taught.review.reject(id)
    taught.teach("red bin", left, IN_LEFT["red bin"])
    assert "red bin" in named(taught.recognize(right))


def test_one_thing_under_two_names_is_unknown(taught, left, right):
    taught.teach("other bin", left, IN_LEFT["red bin"])
    assert list(named(taught.recognize(right))) == ["headlight"]


@pytest.mark.parametrize(
    ("name", "box", "message"),
    [
        (" ", None, "name is empty"),
        ("a", (700, 10, 200, 50), "outside"),
        ("a", (-90, 0, 50, 50), "outside"),
        ("a", (5, 5, 0, 9), "small"),
    ],
)
def test_bad_teaching_stores_nothing(memory, left, name, box, message):
    with pytest.raises(BadInput, match=message):
        memory.teach(name, left, box)
    with pytest.raises(BadInput, match="no object"):
        memory.teach("a", np.zeros_like(left))
    assert memory.records("conceptual") == []


def test_depth_tells_a_toy_from_the_real_thing(memory, left, right):
    memory.teach("red bin", with_depth(left, 4), IN_LEFT["red bin"])
    assert named(memory.recognize(with_depth(right, 4)))["red bin"].appearance.size_m[1] == pytest.approx(
        0.29, abs=0.03
    )
    assert named(memory.recognize(with_depth(right, 1))) == {}
    assert "red bin" in named(memory.recognize(right))


def test_words_and_pixels_find_each_other(memory, coffee):
    words = memory.recognize(with_depth(coffee, 0.4))[0].appearance
    described = description(words.shape, words.colour, words.texture, *(side * 100 for side in words.size_m))
    Concepts(memory.store, Lens()).learn("described", described, None, Source.ADMIN)
    assert list(named(memory.recognize(with_depth(coffee, 0.4)))) == ["described"]
    assert named(memory.recognize(coffee)) == {}, "without a size, four parts are not enough"
    memory.review.forget("described")
    memory.teach("cup", with_depth(coffee, 0.4))
    words = memory.records("conceptual")[0]["views"][0]["appearance"]
    size = (side * 100 for side in words["size_m"])
    assert memory.lookup("", description(words["shape"], words["colour"], words["texture"], *size)).name == "cup"


def test_caches_are_rebuilt_from_the_pixels(taught, right):
    before = [(seen.box, seen.result.confidence) for seen in taught.recognize(right)]
    with taught.store.transaction() as connection:
        connection.execute("DELETE FROM caches")
    assert [(seen.box, seen.result.confidence) for seen in VisionMemory().recognize(right)] == before


def test_forget_erases_pixels_and_is_seen_by_another_program(taught, home, right):
    view = taught.store.select(Kind.VIEW, None)[0]
    traces = [data[2000:2064] for (data,) in taught.store.read("SELECT data FROM pixels WHERE record = ?", [view.id])]
    assert "red bin" in named(taught.recognize(right))
    VisionMemory().review.forget("red bin")
    assert not any(trace in path.read_bytes() for trace in traces for path in home.iterdir())
    assert taught.store.read("SELECT count(*) FROM caches WHERE record = ?", [view.id]) == [(0,)]
    assert list(named(taught.recognize(right))) == ["headlight"]


def test_only_the_crop_goes_to_the_ai_and_only_when_asked(ai, memory_with_ai, left):
    view = memory_with_ai.view(left, IN_LEFT["red bin"])
    assert "use_ai" in memory_with_ai.lookup(view=view).steps[3].detail
    memory_with_ai.recognize(left)
    assert ai.requests == []
    memory_with_ai.lookup(view=view, use_ai=True)
    jpeg = base64.b64decode(ai.requests[0]["messages"][0]["content"][1]["image_url"]["url"].partition(",")[2])
    assert cv2.imdecode(np.frombuffer(jpeg, np.uint8), 1).shape[1::-1] == view.region.box[2:]


def test_a_view_that_the_ai_named_never_trains_a_verified_concept(ai, memory_with_ai, left, right):
    memory = memory_with_ai
    memory.teach("red bin", left, IN_LEFT["red bin"])
    heads = memory.pipeline.curator.gallery().heads.finders
    ai.script = [names("red bin")]
    memory.lookup(view=memory.view(left, IN_LEFT["headlight"]), use_ai=True)
    assert np.array_equal(memory.pipeline.curator.gallery().heads.finders[:, :1], heads)
    trust = {
        seen.box.iou(IN_RIGHT["red bin"]) > 0.5: seen.result.verified
        for seen in memory.recognize(right)
        if seen.result.name
    }
    assert trust == {True: True, False: False}
