import pytest
from ai_server import names

from vision_memory_ros.api import BadInput, description
from vision_memory_ros.memory.concepts import Concepts
from vision_memory_ros.memory.lens import Lens
from vision_memory_ros.records import Source

BALL, BRICK = description("round", "white", "smooth", 22, 22), description("square", "red", "rough", 9, 9)


def learn(memory, name, words, source=Source.ADMIN, content=""):
    return Concepts(memory.store, Lens()).learn(name, words, None, source, content)


def files(home):
    return b"".join(path.read_bytes() for path in home.iterdir())


def test_a_rejected_claim_cannot_come_back_until_lifted(ai, memory_with_ai):
    memory = memory_with_ai
    ai.script = [names("Peel", "Edible."), names("PEEL", "edible")]
    fact = memory.save(memory.lookup("banana peel"))
    memory.review.reject(fact.id[:8])
    assert "rejected" in memory.lookup("Banana peel").steps[3].detail
    with pytest.raises(BadInput, match="rejected"):
        memory.add_dynamic("banana peel", "Edible.", source=Source.AI, confidence=0.6)
    memory.review.lift(fact.id)
    assert memory.save(memory.lookup("banana peel")).status == "REQUIRES_REVIEW"
    assert [change.action for change in memory.review.history(fact.id)] == ["add", "reject", "edit"]


def test_saving_a_claim_again_neither_copies_nor_demotes_it(memory):
    fact = memory.add_dynamic("Mug", "Blue.")
    assert memory.add_dynamic("mug", "blue", source=Source.AI, confidence=0.6) == fact
    assert len(memory.records("dynamic")) == 1


def test_a_rejected_name_is_barred_for_that_look_alone(ai, memory_with_ai):
    memory = memory_with_ai
    ai.script = [names("Moon")]
    moon = memory.lookup("what", BALL)
    memory.review.reject(moon.id)
    assert memory.lookup("moon", local_only=True).name == ""
    assert memory.lookup("what", description("round", "white", "smooth", 21, 21)).name == ""
    assert memory.lookup("what", description("round", "white")).name == ""
    assert memory.lookup("what", BRICK).name == "Moon"
    memory.review.lift(moon.id)
    assert memory.lookup("what", BALL).layer == "ai"


def test_verifying_a_concept_covers_only_its_first_view(memory):
    first = learn(memory, "Toy", BALL, Source.AI)
    later = learn(memory, "toy", BRICK, Source.AI)
    memory.review.verify(first.concept.id)
    assert [memory.lookup("", words).verified for words in (BALL, BRICK)] == [True, False]
    assert memory.lookup("", BRICK).id == later.view.id
    with pytest.raises(BadInput, match=later.view.id[:8]):
        memory.review.verify(first.concept.id)
    memory.review.reject(later.view.id)
    assert [memory.lookup("", words).name for words in (BALL, BRICK)] == ["Toy", ""]


def test_an_unverified_match_never_displaces_a_verified_one(memory):
    learn(memory, "Football", description("round", "white", "smooth", 20, 20))
    for number in range(5):
        learn(memory, f"Guess {number}", BALL, Source.AI)
    assert memory.lookup("", BALL).name == "Football"


def test_teaching_a_name_does_not_verify_what_the_ai_said_under_it(memory):
    learn(memory, "Toy", BALL, Source.AI, "Safe to eat.")
    learn(memory, "Toy", BRICK)
    assert (memory.lookup("toy").verified, memory.lookup("toy").content) == (True, "")
    assert not memory.lookup("", BALL).verified


def test_rename_alias_merge_and_remove_view(memory):
    ball, brick = learn(memory, "Ball", BALL), learn(memory, "Brick", BRICK, Source.AI)
    with pytest.raises(BadInput, match="merge"):
        memory.review.rename(ball.concept.id, "BRICK")
    with pytest.raises(BadInput, match="name it first"):
        memory.review.merge(brick.concept.id, ball.concept.id)
    memory.review.rename(ball.concept.id, "Toy")
    memory.review.alias(ball.concept.id, "Spielzeug")
    memory.review.merge(ball.concept.id, brick.concept.id)
    assert [memory.lookup(name).name for name in ("ball", "spielzeug")] == ["", "Toy"]
    assert (memory.lookup("", BRICK).name, memory.lookup("", BRICK).verified) == ("Toy", False)
    memory.review.remove_view(brick.view.id)
    assert memory.lookup("", BRICK).name == ""


def test_forget_erases_every_revision_from_the_files(memory, home):
    for number in range(50):
        memory.add_static(f"other{number}", "Other", "Stays.")
    memory.add_static("diary", "Diary", "qzxjv first")
    fact = memory.add_static("diary", "Diary", "qzxjv second")
    memory.remove_static("diary")
    kept, merged = learn(memory, "Wyvkq", BALL), learn(memory, "Jjqzz", BRICK, content="xxqqz")
    memory.review.merge(kept.concept.id, merged.concept.id)
    traces = (b"qzx", b"diary", b"wyvkq", b"jjqzz", b"xxqqz")
    assert all(trace in files(home).lower() for trace in traces)
    memory.review.forget("diary")
    memory.review.forget("wyvkq")
    assert not any(trace in files(home).lower() for trace in traces)
    history = memory.review.history(fact.id)
    assert [(change.action, change.value) for change in history] == [
        (a, None) for a in ("add", "edit", "remove", "forget")
    ]
    assert [change.parents for change in history[1:]] == [(change.id,) for change in history[:-1]]
    assert memory.lookup("other7").content == "Stays."


def test_forget_does_not_guess_between_namesakes(memory):
    memory.add_static("a", "Mug", "-")
    memory.add_dynamic("Mug", "-")
    with pytest.raises(BadInput, match="several"):
        memory.review.forget("mug")


@pytest.mark.parametrize("id", ["", "abc", "%" * 8, "0" * 8])
def test_a_bad_id_is_refused(memory, id):
    memory.add_dynamic("Mug", "-")
    with pytest.raises(BadInput):
        memory.review.reject(id)
