import io
import json

import cv2
import numpy as np
import pytest
from garage import IN_LEFT, IN_RIGHT

from vision_memory_ros.records import Box


@pytest.fixture
def pictures(tmp_path, monkeypatch, left, right, coffee):
    monkeypatch.chdir(tmp_path)
    for name, image in (("left", left), ("right", right), ("coffee", coffee)):
        cv2.imwrite(f"{name}.png", image)
    return tmp_path


def lines(output):
    return [json.loads(line) for line in output.splitlines()]


def test_teach_then_recognize_with_an_unreadable_input(run, pictures):
    assert "CPUExecutionProvider" in run("prepare")[1]
    assert run("teach", "red bin", "left.png", "--box", "547,181,71,73")[0] == 0
    status, output, errors = run("recognize", "--json", "--annotate", "out", "absent.png", "right.png")
    missing, found = lines(output)
    assert (status, missing["objects"], found["source"]) == (2, [], "right.png")
    assert missing["error"] in errors
    first = found["objects"][0]
    assert (first["name"], first["layer"], first["verified"]) == ("red bin", "conceptual", True)
    assert Box(*first["box"]).iou(IN_RIGHT["red bin"]) > 0.6
    assert [path.name for path in (pictures / "out").iterdir()] == ["0002-right.jpg"]
    assert "red bin [conceptual" in run("recognize", "right.png")[1]


def test_a_manifest_is_all_or_nothing(run, pictures):
    views = [{"name": name, "image": "left.png", "box": box} for name, box in IN_LEFT.items()]
    (pictures / "bad.json").write_text(json.dumps([*views, {"name": "x", "image": "left.png", "box": [900, 0, 9, 9]}]))
    status, _, errors = run("teach", "--manifest", "bad.json")
    assert (status, "outside" in errors, run("list", "conceptual", "--json")[1]) == (2, True, "[]\n")
    (pictures / "good.json").write_text(json.dumps(views))
    run("teach", "--manifest", "good.json")
    assert [row["name"] for row in json.loads(run("list", "conceptual", "--json")[1])] == list(IN_LEFT)


def test_a_folder_with_stray_files(run, pictures):
    (pictures / "things" / "tasse à café").mkdir(parents=True)
    (pictures / "coffee.png").rename(pictures / "things" / "tasse à café" / "A.PNG")
    for stray in ("._A.PNG", "Thumbs.db"):
        (pictures / "things" / "tasse à café" / stray).write_text("x")
    assert run("teach", "--folder", "things")[0] == 0
    assert "tasse à café" in run("list", "conceptual")[1]


def test_evaluate_a_suite_leaves_the_users_store_alone(run, pictures, home):
    objects = [{"name": name, "box": box} for name, box in IN_RIGHT.items()]
    suite = {
        "kind": "scene",
        "teach": [{"name": name, "image": "left.png", "box": box} for name, box in IN_LEFT.items()],
        "queries": [{"image": "right.png", "objects": objects}, {"image": "coffee.png", "objects": objects[:1]}],
    }
    (pictures / "suite.json").write_text(json.dumps(suite))
    figures = json.loads(run("evaluate", ".", "--json")[1])
    assert (figures["score"], figures["precision"], figures["wrong_names"]) == (pytest.approx(0.8), 1, 0)
    assert cv2.imread("confusions.jpg") is not None
    assert not home.exists()
    (pictures / "suite.json").write_text(json.dumps({**suite, "queries": [{}]}))
    assert "'image' is missing" in run("evaluate", ".")[2]
    (pictures / "suite.json").write_text(json.dumps({**suite, "kind": "scenes"}))
    assert "kind must be" in run("evaluate", ".")[2]


def test_evaluate_a_folder_for_each_object(run, pictures, coffee, cat):
    for name, image in (("cup/1.png", coffee), ("cup/2.png", coffee[10:, 30:]), ("unknown/1.png", cat)):
        (pictures / "things" / name).parent.mkdir(parents=True, exist_ok=True)
        cv2.imwrite(f"things/{name}", image)
    assert json.loads(run("evaluate", "things", "--json")[1])["confusions"] == [["", "", 1], ["cup", "cup", 1]]


def test_tracking_is_repeatable_and_keeps_one_id(run, pictures, right):
    run("teach", "red bin", "left.png", "--box", "547,181,71,73")
    frames = [f"{number}.png" for number in range(10)]
    for number, name in enumerate(frames):
        cv2.imwrite(name, right[:480, 4 * number : 640 + 4 * number])

    def tracks():
        frames_seen = lines(run("recognize", "--json", "--track", *frames)[1])
        return [(seen["track_id"], seen["box"]) for line in frames_seen for seen in line["objects"] if seen["name"]]

    first = tracks()
    assert first == tracks()
    assert [id for id, _ in first] == [1] * 10
    assert Box(*first[-1][1]).iou(IN_RIGHT["red bin"]._replace(x=505 - 36)) > 0.6


def test_depth_gives_a_size(run, pictures):
    cv2.imwrite("depth.png", np.full((400, 600), 500, np.uint16))
    (line,) = lines(
        run("recognize", "--json", "coffee.png", "--depth", "depth.png", "--intrinsics", "1000,1000,300,200")[1]
    )
    seen = line["objects"][0]
    assert seen["appearance"]["size_m"] == pytest.approx([side / 2000 for side in seen["box"][2:]], abs=1e-3)
    assert run("recognize", "left.png", "--depth", "depth.png", "--intrinsics", "1,1,0,0")[0] == 2


def test_piped_lookups_give_a_line_each(run, monkeypatch):
    run("add-static", "item.apple", "Apple", "A red fruit.")
    monkeypatch.setattr("sys.stdin", io.StringIO("apple\r\nx\npear\n"))
    status, output, _ = run("lookup", "--json", "-")
    assert (status, [line["layer"] for line in lines(output)]) == (2, ["static", "none", "none"])
    assert set(lines(output)[0]["steps"][0]) == {"layer", "status", "detail", "ms"}


def test_save_review_and_history(run, ai):
    id = json.loads(run("lookup", "peel", "--save", "--json")[1])["saved_id"]
    assert run("verify", id[:8])[0] == 0
    assert "Answer from: DYNAMIC MEMORY" in run("lookup", "peel")[1]
    assert [line.split()[1] for line in run("history", id)[1].splitlines()] == ["add", "verify"]


def test_scope_and_validity(run):
    run("add-dynamic", "Offer", "Cheap.", "--valid-from", "2001-01-01", "--valid-to", "2002-01-01", "--scope", "shop")
    asked = [("--scope", "shop"), ("--as-of", "2001-06-01"), ("--scope", "shop", "--as-of", "2001-06-01")]
    assert ["Cheap." in run("lookup", "offer", *options)[1] for options in asked] == [False, False, True]


@pytest.mark.parametrize(
    "arguments",
    [
        ("lookup", "ball", "--size", "big"),
        ("lookup", "ball", "--size", "0x4"),
        ("lookup", "ball", "--as-of", "yesterday"),
        ("lookup", "ball", "--set", "threshold=7"),
        ("lookup", "ball", "--set", "colour=7"),
        ("teach", "mug"),
        ("teach", "mug", "a.png", "--box", "1,2,3"),
        ("remove-static", "absent"),
        ("seed", "absent.json"),
        ("recognize", "absent.mp4", "--box", "1,2,30,40"),
    ],
)
def test_bad_input_is_one_line_and_status_2(run, arguments):
    status, output, errors = run(*arguments)
    assert (status, output, len(errors.splitlines())) == (2, "", 1)
