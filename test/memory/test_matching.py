import tempfile

import pytest
from hypothesis import given
from hypothesis import strategies as st

from vision_memory_ros.api import Settings, VisionMemory
from vision_memory_ros.memory.text import fold
from vision_memory_ros.records import Layer


def test_exact_then_word_then_substring_then_importance(memory):
    memory.add_static("a", "Cupboard", "Holds plates.", importance=1.0)
    memory.add_static("b", "Saucer", "Goes under a cup.", importance=0.1)
    memory.add_static("c", "Handle", "Part of a cup, usually.", importance=0.9)
    memory.add_static("d", "Cup", "For tea.", importance=0.0)
    for key, match in (("d", "exact"), ("c", "word"), ("b", "word"), ("a", "substring")):
        result = memory.lookup("cup")
        assert (result.match, bool(memory.lookup("cup", exact=True).name)) == (match, match == "exact")
        assert memory.remove_static(key).id == result.id
    assert memory.lookup("cup").layer == "none"


def test_a_piece_of_very_many_words(memory):
    memory.add_static("many", "Many", " ".join(f"pre{number}fix" for number in range(50)) + " %%")
    assert [memory.lookup(query).match for query in ("fix", "pr", "fix pre", "9fix pre2", "%%", "fixpre")] == [
        *["substring"] * 4,
        "word",
        "",
    ]


@pytest.mark.parametrize(
    ("stored", "query"),
    [
        ("Crème brûlée", "CREME BRULEE"),
        ("Straße", "strasse"),
        ("Đà Nẵng", "da nang"),
        ("Чайник", "ЧАЙН"),
        ("我的咖啡杯", "咖啡"),
        ("绿茶", "茶"),
        ("ＵＳＢ hub", "usb"),
        ("Anna’s mug", "anna's"),
        ("मेरी किताब", "किताब"),
        ('say "hi" OR 100%', '"hi" OR 100%'),
        ("a box", "ox"),
    ],
)
def test_any_script_case_and_accent(memory, stored, query):
    memory.add_static("key", stored, "-")
    assert memory.lookup(query).name == stored


@pytest.mark.parametrize(
    "query", ["%%", "a*", "app_e", "title OR content", "apple a red", "がき", "'; DROP TABLE words; --"]
)
def test_a_query_is_only_text(memory, query):
    memory.add_static("key", "Apple", "A red fruit, かき.")
    assert memory.lookup(query).layer == "none"


TEXT = st.text("abÉ  茶", min_size=1, max_size=8).filter(str.strip)


@given(st.lists(TEXT, max_size=6), TEXT.filter(lambda text: len(fold(text)) > 1))
def test_the_index_agrees_with_a_plain_scan(contents, query):
    with tempfile.TemporaryDirectory() as home, VisionMemory(Settings(home=home)) as memory:
        for number, content in enumerate(contents):
            memory.add_static(str(number), "-", content)
        result = memory.lookup(query, layer=Layer.STATIC)
    assert bool(result.name) == any(fold(query) in fold(content) for content in contents)
    assert not result.name or fold(query) in fold(result.content)
