import subprocess
import sys

import pytest
from ai_server import names, reply, says

from vision_memory_ros.api import BadInput, Settings, VisionMemory, description
from vision_memory_ros.records import Layer

FOOTBALL = description("round", "white", "smooth", 22, 22)


def statuses(result):
    return [step.status for step in result.steps]


def test_the_first_layer_that_answers_wins(memory):
    memory.add_dynamic("Apple", "Grows on trees.")
    assert statuses(memory.lookup("apple")) == ["miss", "found", "not_reached", "not_reached"]
    assert memory.lookup("apple").confidence == 0.85
    memory.add_static("item.apple", "Apple", "A red fruit.")
    result = memory.lookup("apple")
    assert (result.layer, result.name, result.content, result.confidence) == ("static", "Apple", "A red fruit.", 1.0)
    assert [fact.content for fact in result.facts] == ["Grows on trees."]
    assert memory.lookup("apple", layer=Layer.DYNAMIC).layer == "dynamic"


def test_with_no_ai_a_miss_is_unknown(memory):
    result = memory.lookup("unicorn")
    assert (result.layer, result.name, statuses(result)) == ("none", "", ["miss", "miss", "skipped", "skipped"])


@pytest.mark.parametrize("query", ["", " ", "a", "é", "x" * 1001, "a\x00b"])
def test_a_bad_query_is_refused(memory, query):
    with pytest.raises(BadInput):
        memory.lookup(query)


def test_a_described_answer_is_learned_unverified(ai, memory_with_ai):
    ai.script = [names("Football", "A ball.")]
    learned = memory_with_ai.lookup("football", FOOTBALL)
    assert (learned.layer, learned.confidence, learned.verified) == ("ai", 0.6, False)
    again = memory_with_ai.lookup("soccer ball", description("Round", "white", "smooth", 21, 21))
    assert (again.layer, again.name, again.confidence, again.verified) == ("conceptual", "Football", 0.873, False)
    assert (again.id, again.content, len(ai.requests)) == (learned.id, "A ball.", 1)
    memory_with_ai.review.verify(again.id)
    assert memory_with_ai.lookup("", FOOTBALL).verified
    assert memory_with_ai.lookup("FOOTBALL").confidence == 1.0


def test_a_conflicting_part_vetoes_unless_switched_off(ai, memory_with_ai):
    memory_with_ai.lookup("football", FOOTBALL)
    golf = description("round", "white", "smooth", 4, 4)
    miss = memory_with_ai.lookup("golf ball", golf, local_only=True)
    assert (miss.name, miss.conflicting) == ("", ("size",))
    assert "0.750" in miss.steps[2].detail
    assert VisionMemory(Settings(described_veto=False)).lookup("golf ball", golf).confidence == 0.75


@pytest.mark.parametrize(
    "answer", [says('{"known": false}'), reply(b"", 401), names("Router", "The password is hunter2")]
)
def test_no_answer_teaches_nothing(ai, memory_with_ai, answer):
    ai.script = [answer]
    result = memory_with_ai.lookup("thing", FOOTBALL)
    assert (result.layer, result.steps[3].status) == ("none", "miss")
    assert memory_with_ai.records("conceptual") == []


def test_a_secret_is_never_sent(ai, memory_with_ai):
    assert memory_with_ai.lookup("the wifi password is hunter2").steps[3].status == "skipped"
    assert memory_with_ai.lookup("card", description(colour="4111 1111 1111 1111")).steps[3].status == "skipped"
    assert ai.requests == []


def test_a_read_only_memory_learns_nothing(ai):
    memory = VisionMemory(Settings(admin_enabled=False))
    assert memory.lookup("football", FOOTBALL).layer == "ai"
    assert memory.records("conceptual") == []
    with pytest.raises(BadInput, match=r"admin\.enabled"):
        memory.add_static("a", "b", "c")


def test_a_lookup_by_text_loads_nothing_heavy():
    code = """import sys; from vision_memory_ros.cli.main import main; main(["lookup", "apple"])
print({"numba", "cv2", "onnxruntime", "numpy", "rclpy", "requests"} & set(sys.modules))"""
    assert subprocess.check_output([sys.executable, "-c", code], text=True).endswith("set()\n")
