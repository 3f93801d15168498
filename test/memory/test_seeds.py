import json

import pytest

from vision_memory_ros.api import BadInput, description

EXPECTED = [("007", "No", "Crème, “brûlée”", 0.75), ("b", "Bee", "Two\nlines", 0.5)]
JSON = """[{"memoryKey": "007", "title": "No", "content": "Crème, “brûlée”", "importance": 0.75},
{"memoryKey": "b", "title": "Bee", "content": "Two\\nlines", "importance": null}]"""
CSV = 'memoryKey,title,content,importance\n007,No,"Crème, “brûlée”",0.75\nb,Bee,"Two\nlines",\n'
SPREADSHEET = """sep=;
My facts;;

Memory Key; Title ;CONTENT;Importance;Notes;;
007;No;Crème, “brûlée”;0,75;x;;
;;;
b;Bee;"Two
lines"
"""
YAML = """# facts
- memoryKey: 007
  title: No
  content: Crème, “brûlée”
  importance: .75
- {memory_key: b, title: Bee, content: "Two\\nlines", importance: ~}
"""
HEADER = "memoryKey,title,content,importance\nok,Fine,Fine,1\n"


def stored(memory):
    return [(row["memoryKey"], row["title"], row["content"], row["importance"]) for row in memory.records("static")]


def write(folder, name, data):
    (folder / name).write_bytes(data if isinstance(data, bytes) else data.encode())
    return folder / name


@pytest.mark.parametrize(
    ("name", "data"),
    [
        ("a.json", JSON),
        ("a.JSON", JSON.encode("utf-16")),
        ("a.csv", CSV),
        ("a.csv", CSV.replace("\n", "\r\n").encode("utf-8-sig")),
        ("a.csv", SPREADSHEET),
        ("a.yaml", YAML),
    ],
)
def test_every_form_gives_the_same_facts(memory, tmp_path, name, data):
    assert memory.seed(write(tmp_path, name, data)).added == 2
    assert stored(memory) == EXPECTED


@pytest.mark.parametrize(
    ("name", "data", "message"),
    [
        ("a.csv", HEADER + "b,,Text", "row 3: the title is empty"),
        ("a.csv", HEADER + "b,Bee,Text,high", "row 3: the importance"),
        ("a.csv", HEADER + 'b,Bee,Text,"1,234"', "row 3: the importance"),
        ("a.csv", HEADER + "b,Bee,Red, round,1", "row 3: it has more cells"),
        ("a.csv", HEADER + 'b,Bee,"Open\nc,Sea,Text', "row 3 is not CSV"),
        ("a.csv", HEADER + "OK,Other,Text", "row 3: the key 'OK' is also in row 2"),
        ("a.csv", HEADER + "b,Wifi,password: hunter2", "row 3: that looks like a password"),
        ("a.csv", CSV.encode("cp1252"), "not UTF-8"),
        ("a.csv", "a,b,c\n1,2,3", "names the columns"),
        ("a.json", '[{"memoryKey": "a", "title": "b"}]', "row 1: it has no content"),
        ("a.json", '[{"memoryKey": "a", "title": ["b"], "content": "c"}]', "row 1: the title must be text"),
        ("a.json", "[\n{,}]", "line 2"),
        ("a.json", "{}", "a list"),
        ("a.json", "[" * 100_000, "nested"),
        ("a.yaml", "[" * 100_000, "nest"),
        ("a.yaml", "- {memoryKey: a, title: b, content: c, validTo: 01/02/2027}", "row 1: .* is not a time"),
        ("a.yaml", "- memoryKey: a\n  title: b\n  content: c\n  memoryKey: d", "line 1: 'memoryKey' is given twice"),
        ("a.yaml", "- title: a: b", "line 1 is not YAML"),
        ("a.xlsx", "", "must end in"),
    ],
    ids=lambda value: str(value)[-30:],
)
def test_an_error_names_its_cause_and_stores_nothing(memory, tmp_path, name, data, message):
    memory.add_static("kept", "Kept", "-")
    with pytest.raises(BadInput, match=message):
        memory.seed(write(tmp_path, name, data), replace=True)
    assert stored(memory) == [("kept", "Kept", "-", 0.5)]


def test_a_listing_is_a_seed_and_replace_mirrors_it(memory, tmp_path):
    memory.add_static("a", "A", "One", importance=0.9, valid_from=1e9, valid_to=1.5e9)
    memory.add_static("b", "B", "Two")
    listing = write(tmp_path, "facts.json", json.dumps(memory.records("static")))
    assert memory.seed(listing) == (0, 0, 2, 0)
    memory.add_static("b", "B", "Edited")
    memory.add_static("c", "C", "Three")
    assert memory.seed(listing, replace=True) == (0, 1, 1, 1)
    assert [fact[2] for fact in stored(memory)] == ["One", "Two"]


def test_a_folder_of_the_earlier_tool(memory, tmp_path):
    common = {"id": "x", "content": "Text.", "confidence": 0.6, "importance": 0.5, "createdAt": "2025-01-01T00:00:00Z"}
    dynamic = [
        {**common, "title": "Zebra", "source": "AI", "verificationStatus": "VERIFIED"},
        {**common, "title": "Yeti", "source": "AI", "verificationStatus": "REQUIRES_REVIEW"},
    ]
    features = {"shape": "round", "primaryColour": "white", "texture": "smooth", "aspectRatio": 1}
    concept = {"id": "y", "name": "Football", "features": {**features, "dimensions": {"width": 22, "height": 22}}}
    write(tmp_path, "static.json", JSON)
    write(tmp_path, "dynamic.json", json.dumps(dynamic))
    write(tmp_path, "conceptual.json", json.dumps([concept, {"name": ""}]))
    with pytest.raises(BadInput, match=r"conceptual\.json, row 2"):
        memory.seed(tmp_path)
    assert stored(memory) == []
    write(tmp_path, "conceptual.json", json.dumps([concept]))
    assert memory.seed(tmp_path) == (5, 0, 0, 0)
    assert [memory.lookup(text).layer for text in ("bee", "zebra", "yeti")] == ["static", "dynamic", "none"]
    assert memory.lookup("", description("round", "white", "smooth", 21, 21)).confidence == 0.873
    memory.review.reject(memory.lookup("zebra").id)
    assert memory.seed(tmp_path) == (0, 0, 5, 0)
    assert memory.lookup("zebra").layer == "none"
