import json
import subprocess
import sys
import time

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st
from stores import THUMBNAIL, concept, episode, on_disk, see

from vision_memory_ros.api import BadInput
from vision_memory_ros.records import Source

HOUR = 3600


def titles(memory, *arguments, **filters):
    return [each.title for each in memory.recall(*arguments, **filters).results]


@pytest.fixture
def house(memory):
    for title, content in (
        ("Apple", "A red fruit."),
        ("Headlight", "Takes an H4 bulb."),
        ("Tom", "Allergic to peanuts."),
    ):
        memory.add_static(title.lower(), title, content)
    return memory


def test_meaning_finds_what_keywords_cannot_and_follows_the_store(house):
    assert titles(house, "who cannot eat nuts", "fast") == []
    assert titles(house, "who cannot eat nuts")[0] == "Tom"
    assert titles(house, "who won the election") == []
    house.add_static("tom", "Tom", "Plays the oboe.")
    assert "Tom" not in titles(house, "peanuts") and titles(house, "woodwind musician")[0] == "Tom"
    house.review.forget("tom")
    assert titles(house, "woodwind musician") == [] and not on_disk(house, "oboe")
    assert house.store.read("SELECT count(*) FROM vectors") == [(2,)]


def test_fast_loads_no_model(house):
    program = "from vision_memory_ros.api import *; import sys; assert VisionMemory().recall('bulbs', 'fast').results"
    subprocess.run([sys.executable, "-c", f"{program}; assert 'numpy' not in sys.modules"], check=True)


def test_trust_and_scope_decide_what_appears(memory, robot):
    memory.review.reject(memory.add_dynamic("Valve", "The valve is fine.", source=Source.USER, confidence=0.7).id)
    memory.add_dynamic("Valve", "The valve sings.", source=Source.USER, confidence=0.2)
    memory.add_dynamic("Valve", "The valve leaks.", source=Source.USER, confidence=0.7)
    memory.add_dynamic("Valve", "A brass valve, on the left of the tank.")
    memory.add_static("v", "Valve", "A brass valve, on the left of the tank.")
    robot("home", scope="secret").add_static("w", "Valve", "The valve of another site.")
    for depth in ("fast", "balanced", "deep"):
        found = memory.recall("valve", depth).results
        assert [(each.kind, each.verified) for each in found] == [("static", True), ("dynamic", False)]


@pytest.mark.parametrize("depth", ["fast", "balanced", "deep"])
def test_only_a_relevant_static_fact_is_pinned(memory, depth):
    memory.add_static("bin", "Red bin", "Holds the winter gloves.")
    memory.add_dynamic("Drill", "The red drill was lent to Anna.")
    assert titles(memory, "who was lent the red drill", depth)[0] == "Drill"
    memory.add_dynamic("Gloves", "Gloves, gloves: the winter gloves are wet.")
    assert titles(memory, "winter gloves", depth)[:2] == ["Red bin", "Gloves"]


def test_deep_follows_two_hops(memory, monkeypatch):
    facts = [
        ("Theremin", "Belongs to Wanda."),
        ("Wanda", "Sits in the annex."),
        ("Annex", "Closes at six."),
        ("Roof", "Flat."),
    ]
    for number, (title, content) in enumerate(facts):
        monkeypatch.setattr(time, "time", lambda at=1e9 + number * HOUR: at)
        memory.add_static(title, title, content)
    assert "Annex" not in titles(memory, "theremin")
    assert titles(memory, "theremin", "deep")[:3] == ["Theremin", "Wanda", "Annex"]
    assert ("Theremin", "belongs to", "Wanda") in [each[:3] for each in memory.graph.relations()]


@pytest.fixture
def day(memory):
    now, mug, pen = time.time(), concept(memory, "mug"), concept(memory, "pen")
    memory.add_place("kitchen", "map:0,0,4,3")
    memory.add_place("sink", "map: 3,2,4,3")
    see(
        memory,
        episode(mug, now - 9 * HOUR, now - 3 * HOUR, near=[pen.id]),
        episode(pen, now - 9 * HOUR, now - 8 * HOUR),
    )
    see(memory, episode(mug, now - 2 * HOUR, now - 1.5 * HOUR, position=(3.5, 2.5, 1.0)))
    see(memory, episode(mug, now - HOUR, now - 60, "wrist", None))
    return now


def test_where_gives_the_chain_of_moves_and_the_dossier(memory, day, run, tmp_path):
    memory.add_static("mug", "Mug", "Not for the dishwasher.")
    memory.review.note(memory.where("mug").id, "Chipped.")
    found = json.loads(run("where", "MUG", "--json", "--picture", tmp_path / "a.jpg")[1])
    assert [each["place"] for each in found["episodes"]] == ["wrist", "sink", "kitchen"]
    assert (found["place"], found["usual_place"], found["usual_neighbours"]) == ("wrist", "kitchen", ["pen"])
    assert (found["notes"], found["facts"][0]["content"]) == ("Chipped.", "Not for the dishwasher.")
    assert (tmp_path / "a.jpg").read_bytes() == THUMBNAIL
    assert "Before: mug in sink at (3.50, 2.50, 1.00)" in run("where", "mug")[1]
    assert run("where", "unicorn")[:2] == (0, "nothing has that name\n")


def test_episodes_follow_renaming_merging_and_erasing(memory, day):
    memory.review.rename(memory.where("pen").id, "biro")
    memory.review.merge(concept(memory, "stylus").id, memory.where("biro").id)
    assert memory.where("stylus").episodes and memory.where("mug").episodes[-1].near == ("stylus",)
    memory.review.forget("stylus")
    assert memory.where("mug").episodes[-1].near == ()
    assert not any(on_disk(memory, name) for name in ("biro", "stylus"))
    assert memory.store.read("SELECT count(*) FROM pixels") == [(3,)]
    memory.review.reject(memory.where("mug").id)
    assert not memory.recall("kitchen mug", "fast").results


def test_episodes_by_name_place_and_time(memory, day):
    def seen(text, **filters):
        return [
            each.content.split(" at")[0].split(",")[0]
            for each in memory.recall(text, "fast", **filters).results
            if each.kind == "episode"
        ]

    assert seen("where is my mug") == ["mug in wrist"]
    assert seen("mug", place="sink") == ["mug in sink"]
    assert seen("what was in the kitchen") == ["mug in sink", "mug in kitchen", "pen in kitchen"]
    assert seen("what did you see", until=day - 7 * HOUR) == ["mug in kitchen", "pen in kitchen"]
    with pytest.raises(BadInput, match="no place"):
        memory.recall("mug", place="moon")


@pytest.mark.parametrize("region", ["", "map:1,2,3", "map:1,1,1,2", "0,0,4,3", "map:a,b,c,d"])
def test_a_bad_region_is_refused(memory, region):
    with pytest.raises(BadInput):
        memory.add_place("hall", region)


def test_compaction_keeps_the_budget_and_all_that_matters(robot):
    memory, now = robot("small", disk_budget_mb=1), time.time()
    memory.add_static("saw", "Saw", "A tool.")
    mug, pen = concept(memory, "mug"), concept(memory, "pen")
    see(memory, episode(pen, 0, 1), *(episode(mug, now - age - 1, now - age) for age in range(2000)))
    compacted = memory.compact()
    assert compacted.thumbnails and compacted.episodes and not compacted.over_budget
    assert memory.store.path.stat().st_size <= 1e6
    for name in ("mug", "pen"):
        assert memory.store.pixels(memory.where(name).episodes[0].id) == THUMBNAIL
    assert memory.where("mug").episodes[0].until == now and memory.lookup("saw").name


@settings(suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(st.text("ab\"*:^()- NEAROT東'", min_size=2, max_size=20))
def test_a_question_is_never_query_syntax(house, text):
    try:
        assert len(house.recall(text, "fast", 2).results) <= 2
    except BadInput as error:
        assert "query" in str(error)


def test_the_commands_read_lines_and_go_on_after_a_bad_one(run, monkeypatch):
    import io

    monkeypatch.setattr(sys, "stdin", io.StringIO("I keep bees\n\nhello\n"))
    status, output, _ = run("remember", "-", "--json")
    lines = [json.loads(line) for line in output.splitlines()]
    assert (status, [each["stored"] for each in lines], "error" in lines[1]) == (2, [True, False, False], True)
    (found,) = json.loads(run("recall", "honey", "--json")[1])["results"]
    assert (found["id"], found["content"], found["verified"]) == (lines[0]["id"], "I keep bees", False)
    assert "unverified" in run("recall", "bees", "--depth", "deep")[1] and run("compact")[0] == 0
