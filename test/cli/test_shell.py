import io
import re

import pytest
from ai_server import names, says

NO_DESCRIPTION = ("", "", "", "")


@pytest.fixture
def shell(run, monkeypatch):
    def shell(*lines):
        monkeypatch.setattr("sys.stdin", io.StringIO("".join(f"{line}\n" for line in lines)))
        status, output, _ = run("shell")
        assert status == 0
        return output

    return shell


def test_static_and_dynamic(shell):
    output = shell(
        ":add-static item.apple | Apple | A red fruit.", "apple", ":add-dynamic zebra | Black | white.", "zebra"
    )
    assert "AI: off" in output.splitlines()[0]
    assert "[1/4] Static memory  FOUND 1 record(s)" in output
    assert re.findall("Answer from: (.*)", output) == ["STATIC MEMORY", "DYNAMIC MEMORY"]
    assert "zebra: Black | white." in output
    assert "Describe" not in output


def test_an_ai_answer_is_saved_reviewed_and_then_answers(shell, ai):
    ai.script = [names("Banana peel", "The skin of a banana.")]
    output = shell("banana peel", *NO_DESCRIPTION, "y")
    assert "AI: on, openai/gpt-4o-mini" in output.splitlines()[0]
    assert "Answer from: AI FALLBACK" in output
    id = re.search(r"dynamic fact (\w{8}) \(REQUIRES_REVIEW\)", output)[1]
    assert f"[2/4] Dynamic memory  MISS not verified: {id}" in shell("banana peel", *NO_DESCRIPTION, "n")
    assert "Answer from: DYNAMIC MEMORY" in shell(f":verify {id}", "banana peel")


def test_a_football_is_learned_and_a_golf_ball_is_not_one(shell, ai):
    ai.script = [names("Football"), says('{"known": false}')]
    assert "is learned" in shell("football", "round", "white", "smooth", "22 x 22", "n")
    output = shell("soccer ball", "round", "white", "smooth", "21×21")
    assert "Answer from: CONCEPTUAL MEMORY\n  Football" in output
    assert "0.873, unverified" in output
    assert len(ai.requests) == 1
    output = shell("golf ball", "round", "white", "smooth", "4x4")
    assert "conflicts on size" in output
    assert "Answer from: NONE" in output


def test_mistakes_do_not_end_the_shell_and_quit_does(shell, tmp_path):
    (tmp_path / "my facts.csv").write_text("memoryKey,title,content\nk,Kiwi,Green.\n")
    seed = f":seed {tmp_path}/my facts.csv"
    output = shell(
        ":oops",
        ":add-static a | b",
        ":list x",
        "x",
        ":help",
        seed,
        ":list static",
        ":remove-static k",
        ":quit",
        ":oops",
    )
    assert output.count("Error:") == 4
    assert all(text in output for text in (":add-static key | title | content", "k | Kiwi | Green.", "Removed Kiwi"))
