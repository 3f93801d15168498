"""Stores and packs as released versions wrote them must open whole. Run this file to write those of a new format."""

import gzip
import json
import shutil
import tempfile
from pathlib import Path

import numpy as np
import pytest
from garage import IN_LEFT, IN_RIGHT

from vision_memory_ros.api import LISTS, BadInput, Settings, VisionMemory
from vision_memory_ros.memory.database import FORMAT
from vision_memory_ros.records import Source
from vision_memory_ros.report import change_json, dossier_json

FOLDER = Path(__file__).with_name("formats")
SCOPE = "site/garage"


def contents(memory):
    """All that a user can get out of it."""
    lists = {what: memory.records(what) for what in LISTS}
    histories = {
        row["id"]: [change_json(each) for each in memory.review.history(row["id"])]
        for rows in lists.values()
        for row in rows
    }
    return json.loads(
        json.dumps({"lists": lists, "histories": histories, "dossier": dossier_json(memory.where("red bin"))})
    )


def holds(found, expected):
    """Later versions may add fields."""
    if isinstance(expected, dict):
        return all(name in found and holds(found[name], each) for name, each in expected.items())
    if isinstance(expected, list):
        return len(found) == len(expected) and all(map(holds, found, expected))
    return found == expected


def write():
    from skimage import data
    from stores import concept, episode

    from vision_memory_ros.vision.frame import Frame, Intrinsics

    left = data.stereo_motorcycle()[0][..., ::-1].copy()
    with (
        tempfile.TemporaryDirectory() as home,
        VisionMemory(Settings(home=home)) as root,
        VisionMemory(Settings(home=home, scope=SCOPE)) as memory,
    ):
        root.add_static("red bin", "Red bin", "Holds gloves.")
        root.add_static("red bin", "Red bin", "Hält die Handschuhe. 手袋", importance=0.9, valid_from=1e9)
        root.review.forget(root.add_static("secret plan", "Plan", "Erased.").id)
        view = memory.view(
            Frame(left, np.full(left.shape[:2], 4, np.float32), Intrinsics(1e3, 1e3, 370, 250)), IN_LEFT["red bin"]
        )
        bin = memory.store.current(memory.teach_views([("red bin", view)])[0].id)
        memory.review.note(memory.review.merge(bin.id, concept(memory, "crate").id).id, "Cracked.")
        ball = concept(memory, "ball", Source.AI, "blue")
        memory.review.reject(memory.add_dynamic("Bin", "It is blue.", source=Source.AI, confidence=0.6).id)
        memory.add_dynamic("Drill", "Kept in the shed.")
        memory.remember("The drill is in the attic", speaker="Ann", decay="permanent")
        memory.remember("Feed the cat", due=2e9)
        memory.add_place("bench", "map:0,0,2,2")
        seen = episode(bin, 1.7e9, 1.7e9 + 60, near=[ball.id])
        memory.store.put([seen], "see", {seen.id: view.crop(160, 75)})
        memory.prepare_text()
        root.export(FOLDER / f"{FORMAT}.pack")
        (FOLDER / f"{FORMAT}.json").write_text(json.dumps(contents(memory), indent=1) + "\n")
        memory.store.read("PRAGMA wal_checkpoint(TRUNCATE)")
        (FOLDER / f"{FORMAT}.db.gz").write_bytes(gzip.compress(memory.store.path.read_bytes()))


@pytest.mark.parametrize("form", ["store", "pack"])
@pytest.mark.parametrize("version", range(1, FORMAT + 1))
def test_it_opens_whole(version, form, robot, tmp_path, right):
    if form == "store":
        (tmp_path / "old").mkdir()
        with gzip.open(FOLDER / f"{version}.db.gz") as packed, (tmp_path / "old" / "memory.db").open("wb") as file:
            shutil.copyfileobj(packed, file)
    else:
        robot("old").import_pack(FOLDER / f"{version}.pack")
    memory = robot("old", scope=SCOPE)
    assert holds(contents(memory), json.loads((FOLDER / f"{version}.json").read_text()))
    (seen,) = memory.recognize(right, [IN_RIGHT["red bin"]])
    assert (seen.result.name, len(seen.result.facts)) == ("red bin", 1)
    assert memory.lookup("手袋").name == "Red bin" and memory.recall("drilling").results[0].title == "Drill"
    assert memory.store.pixels(memory.where("crate").episodes[0].id).startswith(b"\xff\xd8")
    with pytest.raises(BadInput, match="rejected"):
        memory.add_dynamic("Bin", "It is blue.", source=Source.AI, confidence=0.6)
    assert memory.review.verify(memory.records("conceptual")[-1]["id"]).verified


if __name__ == "__main__":
    assert not (FOLDER / f"{FORMAT}.json").exists(), "this format is frozen"
    write()
