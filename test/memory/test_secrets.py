import pytest

from vision_memory_ros.api import BadInput, description
from vision_memory_ros.memory.concepts import Concepts
from vision_memory_ros.memory.lens import Lens
from vision_memory_ros.memory.secrets import secret_in
from vision_memory_ros.records import Source

SECRETS = [
    "the wifi password is sunshine",
    "Password: hunter2",
    "The password for the robot is 'tr0ub4dor'",
    "wifi password hunter2",
    "DB_PASSWORD=abc",
    "sk-or-v1-" + "0a" * 32,
    "AKIA" + "A" * 16,
    "ghp_" + "a" * 36,
    "api_key = 9f8e7d6c5b4a",
    "Authorization: Bearer abc123def456ghi789jkl0",
    "-----BEGIN RSA PRIVATE KEY-----",
    "postgres://robot:pw@hub/db",
    "my PIN is 4821",
    "the door code is 482193",
    "4111 1111 1111 1111",
    "card 5555-5555-5555-4444 expires soon",
    "4111111111111111 123",
    "amex 378282246310005.",
    "４１１１１１１１１１１１１１１１",
]
HARMLESS = [
    "the key is on the hook",
    "The password is on the fridge.",
    "A password is required to log in.",
    "the password is written under the router",
    "Password manager: keeps logins",
    "The secret is fresh basil.",
    "the token is a plastic coin",
    "The LED pin is 13",
    "a rolling pin is wooden",
    "barcode 4006381333931",
    "serial 4111 1111 1111 1112",
    "id 12345678-4111-1111-1111-111111111111",
    "pi is 3.4111111111111111",
    "task-oriented-grasp-planner-for-robots",
    "see https://example.org:8080/a@b",
    "the compass word is north",
]


@pytest.mark.parametrize("text", SECRETS)
def test_a_secret_is_refused_without_being_repeated(memory, text):
    with pytest.raises(BadInput, match="secrets are never stored") as refusal:
        memory.add_static("key", "Note", text)
    assert text not in str(refusal.value)


@pytest.mark.parametrize("text", HARMLESS)
def test_harmless_sentences_pass(text):
    assert secret_in(text) == ""


def test_every_write_path_is_screened(memory, tmp_path):
    secret, concepts = "password: hunter2", Concepts(memory.store, Lens())
    concept = concepts.learn("mug", description("round"), None, Source.ADMIN).concept
    (tmp_path / "a.csv").write_text(f"memoryKey,title,content\na,b,{secret}\n")
    for write in (
        lambda: memory.add_static(secret, "a", "b"),
        lambda: memory.add_static("wifi", "Wifi password", "hunter2"),
        lambda: memory.add_dynamic(secret, "b"),
        lambda: memory.seed(tmp_path / "a.csv"),
        lambda: memory.review.rename(concept.id, secret),
        lambda: memory.review.alias(concept.id, secret),
        lambda: concepts.learn(secret, description("round"), None, Source.ADMIN),
        lambda: concepts.learn("cup", description(secret), None, Source.AI),
    ):
        with pytest.raises(BadInput, match="secrets are never stored"):
            write()
    assert memory.store.read("SELECT count(*) FROM changes") == [(2,)]
