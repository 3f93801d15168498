import json
import time

import pytest
from ai_server import says
from hypothesis import given
from hypothesis import strategies as st
from stores import on_disk

from vision_memory_ros.api import BadInput
from vision_memory_ros.memory import fading, triples
from vision_memory_ros.records import Layer, Status

DAY = 24 * 3600


def later(monkeypatch, days):
    now = time.time()
    monkeypatch.setattr(time, "time", lambda: now + days * DAY)


def recalled(memory, text, depth="fast"):
    return {each.content: each for each in memory.recall(text, depth).results}


def test_a_first_hand_statement_awaits_review_and_shows_each_stage(memory):
    kept = memory.remember("The mug is in the kitchen.")
    assert (kept.stored, kept.confidence, kept.status) == (True, 0.74, "REQUIRES_REVIEW")
    stages = ["secrets", "filter", "salience", "extract", "confidence", "conflict", "store"]
    assert [each.stage for each in kept.steps] == stages
    assert memory.lookup("mug").layer is Layer.NONE
    found = recalled(memory, "mug")["The mug is in the kitchen."]
    assert (found.verified, found.tier) == (False, "WORKING")
    memory.review.verify(kept.id)
    assert memory.lookup("mug").layer is Layer.DYNAMIC
    assert recalled(memory, "mug")["The mug is in the kitchen."].tier == "FACT"


@pytest.mark.parametrize(
    ("text", "stage"),
    [
        ("the wifi password is hunter22", "secrets"),
        ("Hello, robot!", "filter"),
        ("where is my bag", "filter"),
        ("钥匙在哪里？", "filter"),
        ("Please bring me the towel", "filter"),
        ("I'd like to hear a good joke", "salience"),
        ("it was so nice talking to you", "salience"),
    ],
)
def test_what_is_not_worth_keeping(memory, text, stage):
    dropped = memory.remember(text)
    assert (dropped.stored, dropped.steps[-1].stage) == (False, stage)
    assert dropped.reason and "hunter22" not in str(dropped)
    assert not memory.records("dynamic") and not on_disk(memory, "hunter22")


@pytest.mark.parametrize(
    "text",
    [
        "钥匙在厨房的抽屉里",
        "Ключи лежат на кухне",
        "Chìa khóa ở trong ngăn kéo",
        "Mi chiamo Luca",
        "When I was ten I had a pony",
    ],
)
def test_plain_text_is_kept_in_any_language(memory, text):
    assert memory.remember(text).stored
    assert text in recalled(memory, text[:2] if "钥" in text else text.split()[-1])


@pytest.mark.parametrize(
    ("first", "second", "clash"),
    [
        ("The mug is in the kitchen", "I left the mug on the desk", True),
        ("I live in Oslo", "I live in Bergen", True),
        ("I like olives", "I hate olives", True),
        ("I like olives", "I don't like olives", True),
        ("My name is Ada", "My name is Eve", True),
        ("The van is red", "The van is blue", True),
        ("I like olives", "I like pears", False),
        ("The van is red", "The van is old", False),
        ("The mug is in the kitchen", "The mug is not in the garage", False),
        ("The mug is in the kitchen", "The cup is in the garage", False),
    ],
)
def test_what_conflicts(first, second, clash):
    first, second = triples.extract(first), triples.extract(second)
    assert first.contradicts(second) == second.contradicts(first) == clash


@given(st.text(max_size=200), st.sampled_from([" is in the ", " likes ", " is ", " has "]), st.text(max_size=200))
def test_a_statement_repeats_itself_and_never_contradicts_itself(subject, link, rest):
    if triple := triples.extract(subject + link + rest):
        assert triple.repeats(triple) and not triple.contradicts(triple)


def test_what_was_asked_for_is_kept_and_told_again_is_one_claim(memory):
    assert not memory.remember("can you remember my name").stored
    first = memory.remember("Please remember that I need a taxi")
    memory.review.lift(memory.review.reject(first.id).id)
    again = {memory.remember("Remember: I need a taxi").id for _ in range(3)}
    assert len(again - {first.id}) == 1 and {row["content"] for row in memory.records("dynamic")} == {"I need a taxi"}


def test_speakers_corroborate_but_nothing_verifies(memory):
    assert {memory.remember("The drill is in the shed", speaker="Ann").confidence for _ in range(12)} == {0.74}
    told = [memory.remember("the drill is in the shed!", speaker=name) for name in ("Bo", "Cy", "Di", "Ed")]
    assert [each.confidence for each in told] == [0.8, 0.86, 0.89, 0.89]
    assert ({each.id for each in told}, told[-1].status) == ({told[0].id}, "UNVERIFIED")
    assert memory.remember("I heard the saw is in the attic").confidence == 0.6
    assert not memory.remember("I live in Oslo", speaker="Ann").conflicts
    assert not memory.remember("I live in Bergen", speaker="Bo").conflicts


@pytest.mark.parametrize(
    ("keep", "answers"), [("old", {"Kept in the shed."}), ("new", {"attic"}), ("both", {"Kept in the shed.", "attic"})]
)
def test_a_conflict_goes_to_review_and_displaces_nothing(memory, keep, answers):
    old = memory.add_dynamic("Drill", "Kept in the shed.")
    new = memory.remember("The drill is in the attic")
    assert (new.conflicts, new.confidence) == ((old.id,), 0.64)
    first, second = memory.recall("drill attic", "fast").results
    assert (first.id, second.id, second.tier) == (old.id, new.id, "CHALLENGED")
    assert memory.lookup("drill").content == "Kept in the shed."
    memory.review.resolve(memory.records("conflicts")[0]["id"], keep)
    found = recalled(memory, "drill")
    assert {text.removeprefix("The drill is in the ") for text in found} == answers
    assert {each.tier for each in found.values()} == {"FACT"} and not memory.records("conflicts")
    assert memory.remember("The drill is in the attic").stored == (keep != "old")


def test_claims_fade_unless_used_and_compaction_drops_only_those(memory, monkeypatch):
    memory.add_static("saw", "Saw", "A tool.")
    ids = {name: memory.remember(f"The {name} is in the shed").id for name in ("rake", "hoe", "axe", "spade")}
    allergy = memory.remember("Tom is allergic to bees")
    memory.review.verify(ids["hoe"])
    for _ in range(fading.USES_TO_LAST):
        memory.recall("axe", "fast")
    later(monkeypatch, 10)
    assert recalled(memory, "spade")["The spade is in the shed"].tier == "CANDIDATE"
    later(monkeypatch, 10)
    assert not recalled(memory, "rake") and recalled(memory, "spade")
    assert memory.compact().claims == 0
    later(monkeypatch, 3000)
    assert memory.compact().claims == 2
    assert {row["id"] for row in memory.records("dynamic")} == {ids["hoe"], ids["axe"], allergy.id}
    assert memory.store.current(ids["axe"]).status is Status.REQUIRES_REVIEW
    assert recalled(memory, "saw")


def test_the_examples_can_be_edited(robot, tmp_path):
    from vision_memory_ros.remember import EXAMPLES

    text, path = "I need a taxi to the station", tmp_path / "mine.csv"
    assert not robot("plain").remember(text).stored
    path.write_text(EXAMPLES.read_text() + "keep,I need a taxi to the station\n")
    assert robot("own", salience_file=str(path)).remember(text).stored
    path.write_text("label,sentence\nperhaps,Hello\n")
    with pytest.raises(BadInput, match=r"row 2.*keep or drop"):
        robot("bad", salience_file=str(path)).remember(text)


def test_the_ai_extracts_only_when_allowed_and_only_what_was_said(ai, robot):
    text, parts = "Anna drives the forklift", {"known": True, "subject": "Anna", "predicate": "drives"}
    assert robot("off").remember(text).stored and not ai.requests
    ai.script = [says(json.dumps(parts | {"object": each})) for each in ("the forklift", "a tank")]
    for name, triple in (("good", ["Anna", "drives", "the forklift", False, False]), ("wild", None)):
        (memory := robot(name, ai_extract=True)).remember(text)
        assert memory.records("dynamic")[0]["triple"] == triple


def test_with_no_text_model_it_keeps_and_recalls_by_keywords_and_says_why(robot, tmp_path):
    memory = robot("offline", text_model_dir=str(tmp_path))
    assert "no tokenizer.json" in memory.remember("The mug is in the kitchen").steps[2].detail
    results, steps = memory.recall("mug")
    assert len(results) == 1 and steps[1].detail.startswith("skipped")


def test_a_read_only_memory_remembers_nothing(robot):
    with pytest.raises(BadInput, match="read-only"):
        robot("locked", admin_enabled=False).remember("The mug is in the kitchen")
