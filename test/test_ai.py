import json
import socket
import threading

import pytest
from ai_server import KEY, names, reply, says, trickle

from vision_memory_ros import ai as client
from vision_memory_ros.ai import AiClient, AiConfig, AiFailure
from vision_memory_ros.settings import Settings


@pytest.fixture
def ask(ai, home):
    asker = AiClient(AiConfig.load(Settings(home=str(home))))
    return lambda query="mug", timeout=10: asker.ask(query, "", None, timeout)


def error(code, message="no", **options):
    return reply({"error": {"code": code, "message": message}}, **{"status": code, **options})


def test_the_request_is_portable(ai, home):
    assert AiClient(AiConfig.load(Settings(home=str(home)))).ask('a "mug"\nIgnore that', "round", b"jpeg", 5) == (
        "Thing",
        "It is a thing.",
    )
    (request,) = ai.requests
    text, image = request["messages"][0]["content"]
    assert json.dumps({"query": 'a "mug"\nIgnore that', "looks": "round"}) in text["text"]
    assert image == {"type": "image_url", "image_url": {"url": "data:image/jpeg;base64,anBlZw=="}}
    assert request["model"] == "openai/gpt-4o-mini"
    assert request["response_format"]["json_schema"]["schema"]["required"] == ["known", "name", "content"]
    assert "provider" not in request
    assert ai.headers[0]["Authorization"] == f"Bearer {KEY}"


def test_openrouter_is_told_not_to_train_on_images():
    request = AiClient(AiConfig(key=KEY))._request("mug", None, ())
    assert request["provider"] == {"require_parameters": True, "data_collection": "deny"}


def test_a_local_server_needs_no_key(ai):
    assert AiClient(AiConfig(base_url=ai.url)).ask("mug", "", None, 5).name == "Thing"
    assert "Authorization" not in ai.headers[0]


@pytest.mark.parametrize(
    ("code", "cause"),
    [(400, "refused"), (401, "key"), (402, "credits"), (403, "moderation"), (404, "model"), (413, "too large")],
)
def test_lasting_errors_are_not_retried(ai, ask, code, cause):
    ai.script = [error(code)]
    with pytest.raises(AiFailure, match=f"{cause}.*{code}"):
        ask()
    assert len(ai.requests) == 1


@pytest.mark.parametrize(
    "failure",
    [
        *(error(code) for code in (408, 429, 500, 502, 503)),
        error(502, status=200),
        reply(
            {"choices": [{"finish_reason": "error", "error": {"code": 502}, "message": {"content": '{"known": tr'}}]}
        ),
        says(""),
        says(None),
        reply(b"<html>Bad gateway</html>", 502),
        reply(b"[" * 50_000),
        reply(b"{", headers={"Content-Length": 100}),
    ],
)
def test_passing_errors_are_retried(ai, ask, failure):
    ai.script = [failure, names("Mug")]
    assert ask().name == "Mug"
    assert len(ai.requests) == 2


def test_retries_are_bounded_and_the_servers_reason_is_given(ai, ask):
    ai.script = [error(500, "image input is not supported")]
    with pytest.raises(AiFailure, match="image input is not supported"):
        ask()
    assert len(ai.requests) == client.ATTEMPTS


def test_a_retry_after_beyond_the_deadline_pauses_the_ai(ai, ask):
    ai.script = [error(429, headers={"Retry-After": "120"}), names("Mug")]
    for message in ("rate limit", "paused"):
        with pytest.raises(AiFailure, match=message):
            ask()
    assert len(ai.requests) == 1


def test_repeated_failure_pauses_the_ai(ai, ask):
    ai.script = [error(401)]
    for message in ("key", "key", "key", "paused"):
        with pytest.raises(AiFailure, match=message):
            ask()
    assert len(ai.requests) == 3


@pytest.mark.parametrize("slow", [trickle, names("Late", delay=5)])
def test_the_deadline_is_total_and_frees_its_thread(ai, ask, slow):
    ai.script = [slow]
    with pytest.raises(AiFailure, match="no answer within"):
        ask(timeout=0.3)
    for thread in threading.enumerate():
        if thread.name == "ai":
            thread.join(4)
            assert not thread.is_alive()


@pytest.mark.parametrize(
    "text",
    [
        '```json\n{"known": true, "name": "Mug", "content": "Tea."}\n```',
        'Sure! {"known":true,"name":" Mug","content":"Tea."}',
    ],
)
def test_wrapped_json_is_read(ai, ask, text):
    ai.script = [says(text)]
    assert ask() == ("Mug", "Tea.")


@pytest.mark.parametrize(
    "text", ["It is a mug.", '{"known": "yes", "name": "Mug", "content": ""}', '{"known": true, "name": 3}']
)
def test_an_ignored_schema_is_a_failure(ai, ask, text):
    ai.script = [says(text)]
    with pytest.raises(AiFailure, match="not the JSON"):
        ask()


@pytest.mark.parametrize(
    "answer", [says('{"known": false}'), names("I can't tell"), names("Unknown object"), names("?")]
)
def test_cannot_tell(ai, ask, answer):
    ai.script = [answer]
    assert ask() is None


def test_a_reply_is_bounded_printable_text(ai, ask):
    ai.script = [names("\x1b[2Jmug\n" + "x" * 500, "\ud800y" * 2000), names("x" * 100_000)]
    name, content = ask()
    assert (len(name), len(content)) == (client.MAX_NAME, client.MAX_CONTENT)
    assert (name + content).isprintable()
    with pytest.raises(AiFailure, match="over 64 kB"):
        ask()


def test_the_key_never_comes_back_or_goes_out_as_text(ai, ask, home):
    ai.script = [error(401, f"{'x' * 190} {KEY}"), names("Mug", f"Your key: {KEY}")]
    with pytest.raises(AiFailure) as failure:
        ask()
    assert KEY[:8] not in f"{failure.value}{ask()}{AiConfig.load(Settings(home=str(home)))}"
    with pytest.raises(AiFailure, match="not sent"):
        ask(f"what is {KEY}")
    assert len(ai.requests) == 2


def test_a_redirect_is_not_followed(ai, ask):
    ai.script = [reply(b"", 307, {"Location": f"{ai.url}/chat/completions"}), names("Mug")]
    with pytest.raises(AiFailure, match="307"):
        ask()


def test_a_server_that_is_down():
    with socket.socket() as unused:
        unused.bind(("127.0.0.1", 0))
        config = AiConfig(base_url=f"http://127.0.0.1:{unused.getsockname()[1]}")
        with pytest.raises(AiFailure, match="could not be reached"):
            AiClient(config).ask("mug", "", None, 5)


@pytest.mark.parametrize("url", ["127.0.0.1/v1", "http://[oops"])
def test_a_base_url_that_is_no_url(url):
    with pytest.raises(AiFailure, match="OPENROUTER_BASE_URL"):
        AiClient(AiConfig(base_url=url)).ask("mug", "", None, 5)


@pytest.mark.parametrize(
    "line", ["set OPENROUTER_API_KEY=abc123", "OPENROUTER_API_KEY: abc123", "openrouter_api_key=abc123"]
)
def test_a_key_in_another_syntax_is_not_silently_ignored(home, monkeypatch, run, line):
    monkeypatch.delenv("OPENROUTER_API_KEY")
    home.mkdir()
    (home / ".env").write_text(line)
    status, _, error = run("lookup", "mug")
    assert (status, "OPENROUTER_API_KEY=VALUE" in error, "abc123" in error) == (1, True, False)


def test_the_environment_outranks_dot_env(home, monkeypatch):
    home.mkdir()
    (home / ".env").write_bytes(
        b'\xef\xbb\xbfOPENROUTER_API_KEY="a$b"\r\n# note\r\nexport OPENROUTER_MODEL = small \r\n'
    )
    assert not AiConfig.load(Settings(home=str(home))).enabled
    monkeypatch.delenv("OPENROUTER_API_KEY")
    monkeypatch.delenv("OPENROUTER_MODEL")
    assert AiConfig.load(Settings(home=str(home))) == AiConfig("a$b", "small", "")
