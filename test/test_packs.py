import base64
import gzip
import io
import json
import time

import numpy as np
import pytest
from garage import IN_LEFT
from hypothesis import given
from hypothesis import strategies as st
from stores import concept, episode, on_disk, see, state

from vision_memory_ros.api import BadInput
from vision_memory_ros.notation import parse_time
from vision_memory_ros.records import Box, Source
from vision_memory_ros.vision.frame import Frame, Intrinsics, Region
from vision_memory_ros.vision.view import View


@pytest.fixture
def pack(tmp_path):
    return tmp_path / "memory.pack"


@pytest.fixture
def laptop(robot, left):
    memory = robot("laptop")
    taught = memory.teach("red bin", left, IN_LEFT["red bin"])
    memory.add_static("red bin", "Red bin", "Holds gloves.")
    memory.add_static("red bin", "Red bin", "Holds the winter gloves.")
    memory.review.reject(memory.add_dynamic("Bin", "It is blue.", source=Source.AI, confidence=0.6).id)
    memory.add_place("garage", "map:0,0,5,5")
    memory.remember("Feed the cat", due=time.time())
    see(memory, episode(memory.store.current(taught.id), 1, 2))
    return memory


def rewrite(pack, change):
    lines = [json.loads(line) for line in gzip.decompress(pack.read_bytes()).splitlines()]
    change(lines)
    pack.write_bytes(gzip.compress("\n".join(map(json.dumps, lines)).encode()))


def test_a_pack_carries_everything_once_and_to_another_model(laptop, robot, pack, right):
    count, jetson = laptop.export(pack), robot("jetson")
    assert jetson.import_pack(pack)[:2] == (count, count) and state(jetson) == state(laptop)
    assert jetson.import_pack(pack)[:2] == (0, count) and state(jetson) == state(laptop)
    assert "red bin" in [each.result.name for each in jetson.recognize(right)]
    with pytest.raises(BadInput, match="rejected"):
        jetson.add_dynamic("Bin", "It is blue.", source=Source.AI, confidence=0.6)
    plain = robot("plain", backbone="none")
    plain.import_pack(pack)
    assert plain.recognize(right, [(505, 181, 88, 73)])[0].result.name == "red bin"
    assert pack.stat().st_mode & 0o077 == 0


def test_erasures_are_reported_and_applied_only_when_asked(laptop, robot, pack, tmp_path):
    laptop.export(older := tmp_path / "older")
    (jetson := robot("jetson")).import_pack(older)
    laptop.review.forget("red bin")
    laptop.review.forget("red bin")
    laptop.export(pack)
    assert b"gloves" not in gzip.decompress(pack.read_bytes())
    before = state(jetson)
    assert "4 record(s) are erased in the pack, and were kept" in str(jetson.import_pack(pack))
    assert state(jetson) == before
    jetson.import_pack(pack, erase=True)
    assert state(jetson) == state(laptop) and not on_disk(jetson, "gloves")
    assert "were forgotten here" in str(jetson.import_pack(older)) and not on_disk(jetson, "gloves")


def test_one_scope_with_what_it_needs(robot, pack):
    concept(robot("site"), "mug")
    robot("site").add_static("root", "Root", "Not wanted.")
    robot("site", scope="lab2").add_static("other", "Other", "Not wanted.")
    robot("site", scope="lab/bench").add_static("vice", "Vice", "Wanted.")
    concept(robot("site", scope="lab"), "mug", colour="blue")
    robot("site", scope="lab").export(pack)
    robot("new").import_pack(pack)
    bench = robot("new", scope="lab/bench")
    assert [row["title"] for row in bench.records("static")] == ["Vice"]
    assert [len(row["views"]) for row in bench.records("conceptual")] == [1]


@given(st.tuples(*[st.integers(16, 1500)] * 2), st.tuples(*[st.floats(0, 1)] * 4), st.booleans())
def test_every_view_that_can_be_taught_can_be_imported(size, shares, has_depth):
    width, height = (max(round(side * share), 4) for side, share in zip(size, shares, strict=False))
    box = Box(round((size[0] - width) * shares[2]), round((size[1] - height) * shares[3]), width, height)
    depth = (np.ones(size[::-1], np.float32), Intrinsics(1, 1, 1, 1)) if has_depth else ()
    frame = Frame(np.zeros((*size[::-1], 3), np.uint8), *depth)
    View.check(View(frame, Region(box, np.full((3, 3), 255, np.uint8))).pack())


def test_extreme_but_accepted_values_come_back(robot, pack):
    times = {"valid_from": parse_time("0001-01-02"), "valid_to": parse_time("9999-12-31T23:59:59-11:00")}
    (old := robot("old")).add_static("k" * 200, "\u0344" * 199 + "a", "line\n\t" * 3000, importance=1e300, **times)
    old.export(pack)
    (new := robot("new")).import_pack(pack)
    assert new.records("static") == old.records("static")


def _view(lines):
    return next(line for line in lines[1:] if line[0]["kind"] == "view")


def _pickled(lines):
    np.savez(buffer := io.BytesIO(), jpeg=np.array([print], object))
    _view(lines)[2] = base64.b64encode(buffer.getvalue()).decode()


@pytest.mark.parametrize(
    ("damage", "cause"),
    [
        (lambda lines: lines[0].update({"vision-memory-pack": 2}), "newer"),
        (lambda lines: lines.pop(0), "not a pack"),
        (lambda lines: lines.append(7), "not a change"),
        (lambda lines: lines[-1][0].update(record="../../etc"), "malformed"),
        (lambda lines: lines[-1][1].update(valid_to=float("nan")), "malformed"),
        (lambda lines: lines[-1][1].update(title="\x1b[2J"), "malformed"),
        (lambda lines: lines[-1][1].update(content="the password is hunter22"), "secrets"),
        (lambda lines: _view(lines)[1]["extra"].pop("words"), "malformed"),
        (lambda lines: lines.append(["x" * (25 << 20)]), "a line is over"),
        (_pickled, "picture is damaged"),
    ],
)
def test_a_bad_pack_changes_nothing(laptop, robot, pack, damage, cause):
    laptop.export(pack)
    rewrite(pack, damage)
    with pytest.raises(BadInput, match=cause):
        (jetson := robot("jetson")).import_pack(pack)
    assert state(jetson) == ({}, {})


def test_the_commands_refuse_a_cut_pack_and_overwrite_nothing_else(run, pack, home):
    run("add-static", "mug", "Mug", "Blue.")
    assert run("export", pack)[0] == run("export", pack)[0] == 0
    assert "0 of its 1 change(s) added" in run("import", pack)[1]
    assert run("export", home / "memory.db")[0] == 2 and "Blue." in run("lookup", "mug")[1]
    pack.write_bytes(pack.read_bytes()[:-5])
    status, _, error = run("import", pack)
    assert status == 2 and "cut short" in error
