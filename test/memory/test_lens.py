import time

import pytest

from vision_memory_ros.api import BadInput, Settings, VisionMemory, description
from vision_memory_ros.records import Source, Status


def scoped(scope):
    return VisionMemory(Settings(scope=scope))


def test_a_read_sees_its_scope_and_ancestors_nearest_first():
    scoped("").add_static("exit", "Exit", "By the gate.")
    scoped("lab").add_static("exit", "Exit", "By the lift.")
    hidden = scoped("/lab/kitchen/").add_dynamic("Kettle", "Hot.")
    assert scoped("lab/kitchen").lookup("exit").content == "By the lift."
    assert scoped("lab/kitchen").lookup("kettle").name == "Kettle"
    assert scoped("laboratory").lookup("exit").content == "By the gate."
    assert [row["content"] for row in scoped("lab").records("static")] == ["By the lift."]
    for outsider in map(scoped, ("", "lab", "lab/office", "lab/kitchenette")):
        assert outsider.lookup("kettle").layer == "none"
        assert outsider.records("dynamic") == []
        for operation in (outsider.review.history, outsider.review.reject, outsider.review.forget):
            with pytest.raises(BadInput):
                operation(hidden.id)


def test_concepts_are_scoped_too(ai):
    words = description("round", "red", "smooth", 5, 5)
    scoped("lab").lookup("ball", words)
    assert scoped("lab/room").lookup("", words, local_only=True).name == "Thing"
    assert scoped("yard").lookup("", words, local_only=True).name == ""
    assert scoped("yard").lookup("thing", local_only=True).name == ""


def test_only_what_is_valid_now_comes_back(memory):
    now = time.time()
    memory.add_static("old", "Old offer", "-", valid_from=now - 200, valid_to=now - 100)
    memory.add_dynamic("New offer", "-", valid_from=now + 100)
    assert memory.lookup("offer").layer == "none"
    assert memory.lookup("offer", as_of=now - 150).name == "Old offer"
    assert memory.lookup("offer", as_of=now + 150).name == "New offer"
    assert memory.lookup("offer", as_of=now - 150, known_at=now - 1).layer == "none"


def test_as_of_reads_the_revision_of_the_time(memory):
    before = time.time()
    first = memory.add_static("mug", "Mug", "On the shelf.")
    second = memory.add_static("mug", "Mug", "In the sink.")
    memory.remove_static("mug")
    said = [memory.lookup("mug", as_of=at).content for at in (before, first.recorded, second.recorded, time.time())]
    assert said == ["", "On the shelf.", "In the sink.", ""]
    assert memory.lookup("shelf").layer == "none"


def test_the_past_gives_nothing_unverified_then_or_rejected_since(memory):
    claim = memory.add_dynamic("Mug", "Blue.", source=Source.AI, confidence=0.6)
    memory.review.verify(claim.id)
    verified = time.time()
    assert [memory.lookup("mug", as_of=at).name for at in (claim.recorded, verified)] == ["", "Mug"]
    memory.review.reject(claim.id)
    assert memory.lookup("mug", as_of=verified).name == ""


@pytest.mark.parametrize(
    ("confidence", "status"),
    [(1, Status.UNVERIFIED), (0.85, Status.UNVERIFIED), (0.5, Status.REQUIRES_REVIEW), (0.49, Status.REJECTED)],
)
def test_an_unverified_fact_gives_only_its_id(memory, confidence, status):
    fact = memory.add_dynamic("Zebra", "Striped.", source=Source.USER, confidence=confidence)
    result = memory.lookup("zebra")
    assert (fact.status, result.layer, result.content, result.facts) == (status, "none", "", ())
    assert fact.id[:8] in result.steps[1].detail
    assert memory.records("tombstones") == []
