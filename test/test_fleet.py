"""Against a real PostgreSQL."""

import contextlib
import random
import subprocess
import sys
import time

import pytest
from stores import concept, episode, on_disk, see, state

from vision_memory_ros.api import BadInput, VisionMemoryError
from vision_memory_ros.records import Kind, Source, Status

server = pytest.importorskip("postgres")


@pytest.fixture
def fleet(hub, robot):
    return [robot(name) for name in "abc"]


def converge(fleet):
    for _ in range(10):
        if not any([any(each.sync()) for each in fleet]):  # noqa: C419 - all of them must sync
            assert all(state(each) == state(fleet[0]) for each in fleet)
            return
    raise AssertionError("the robots keep on changing things")


def hub_holds(hub, text):
    return any(text in (value or "") for (value,) in server.query(hub, "SELECT value FROM vision_memory_changes"))


def test_a_rejection_beats_a_verification_that_had_not_seen_it_whatever_the_clocks_say(fleet, monkeypatch):
    a, b, _ = fleet
    id = a.add_dynamic("Bin", "It is blue.", source=Source.AI, confidence=0.6).id
    converge(fleet)
    with monkeypatch.context() as patch:
        patch.setattr(time, "time", lambda: 1000.0)
        a.review.reject(id)
    b.review.verify(id)
    b.review.edit(id, "Bin", "It is navy.")
    converge(fleet)
    assert not b.lookup("bin").name
    b.review.verify(id)
    converge(fleet)
    assert a.lookup("bin").name


def test_the_edit_that_lost_is_in_the_history_alone(fleet):
    fleet[0].add_static("mug", "Mug", "Plain.")
    converge(fleet)
    for memory, colour in zip(fleet, ("Red.", "Green.", "Blue."), strict=True):
        memory.add_static("mug", "Mug", colour)
    converge(fleet)
    answers = [each.lookup("mug", as_of=at) for each in fleet for at in (None, time.time())]
    assert len({each.content for each in answers}) == 1 and len(fleet[0].review.history(answers[0].id)) == 4


def test_what_two_robots_taught_or_seeded_under_one_name_joins(fleet, hub):
    a, b, c = fleet
    for memory, colour, source in ((a, "red", Source.ADMIN), (b, "blue", Source.ADMIN), (c, "green", Source.AI)):
        see(memory, episode(concept(memory, "Mug", source, colour), 1, len(colour), colour))
        memory.add_static("cup", "Cup", f"Porcelain, {colour}.")
    converge(fleet)
    (mug,) = c.records("conceptual")
    assert sorted(view["status"] for view in mug["views"]) == ["REQUIRES_REVIEW", "VERIFIED", "VERIFIED"]
    assert [each.place for each in a.where("mug").episodes] == ["green", "blue", "red"]
    assert len(b.records("static")) == 1
    b.review.forget("cup")
    converge(fleet)
    assert not hub_holds(hub, "Porcelain") and not any(on_disk(each, "Porcelain") for each in fleet)


def test_what_is_forgotten_is_erased_everywhere_with_what_was_added_meanwhile(fleet, hub):
    a, b, _ = fleet
    diary = concept(a, "private diary")
    converge(fleet)
    a.review.forget(diary.id)
    concept(b, "private diary", colour="mauve")
    b.review.alias(diary.id, "journal")
    see(b, episode(diary, 1, 2, "bedroom"))
    b.sync()
    converge(fleet)
    for text in ("private", "mauve", "journal", "bedroom"):
        assert not hub_holds(hub, text) and not any(on_disk(each, text) for each in fleet)


def test_an_outage_costs_only_freshness_and_never_shows_the_password(fleet, postgres):
    a, b, _ = fleet
    converge(fleet)
    postgres.stop()
    try:
        a.add_static("mug", "Mug", "Blue.")
        with pytest.raises(VisionMemoryError, match="hub cannot be used") as failure:
            a.sync()
        assert (a.fleet.backlog, a.lookup("mug").name, a.fleet.problem) == (1, "Mug", str(failure.value))
    finally:
        postgres.start()
    for memory in fleet:
        with contextlib.suppress(VisionMemoryError):
            memory.sync()
    converge(fleet)
    assert b.lookup("mug").name and not a.fleet.backlog and not on_disk(a, server.PASSWORD)


@pytest.mark.parametrize(
    "url", ["postgresql://hub:wrong31415@127.0.0.1:{}/postgres", "postgresql://hub:a%zz31415@127.0.0.1:{}/x", "31415"]
)
def test_a_bad_url_is_explained_without_its_password(postgres, run, home, monkeypatch, url):
    monkeypatch.delenv("VISION_MEMORY_HUB")
    home.mkdir()
    (home / ".env").write_text(f"VISION_MEMORY_HUB={url.format(postgres.port)}\n")
    status, _, error = run("sync")
    assert status == 1 and "password" in error and "31415" not in error


def test_a_hub_that_lost_its_changes_is_filled_again(fleet, hub, robot):
    fleet[0].add_static("mug", "Mug", "Blue.")
    converge(fleet)
    server.query(hub, "TRUNCATE vision_memory_changes, vision_memory_pushes RESTART IDENTITY")
    fleet[1].add_static("pen", "Pen", "Red.")
    converge([*fleet[1:], new := robot("new")])
    assert len(new.records("static")) == 2


def test_a_bad_row_is_passed_over_and_a_read_only_robot_still_learns(fleet, hub, robot):
    for key in ("bad", "good"):
        fleet[0].add_static(key, key, "-")
    fleet[0].sync()
    server.query(hub, "UPDATE vision_memory_changes SET value = '{}' WHERE seq = 1")
    locked = robot("locked", admin_enabled=False)
    assert locked.sync() == (0, 1, 1) and locked.lookup("good").name


def test_a_killed_sync_loses_nothing(fleet, tmp_path):
    from vision_memory_ros.records import Record

    fleet[0].store.put((Record(Kind.STATIC, "Title", "-", f"key{number}") for number in range(4000)), "add")
    for name, progress in (("a", lambda: fleet[0].fleet.backlog < 4000), ("b", lambda: fleet[1].records("static"))):
        with subprocess.Popen(
            [sys.executable, "-m", "vision_memory_ros", "sync", "--set", f"home={tmp_path / name}"]
        ) as sync:
            while not progress() and sync.poll() is None:
                time.sleep(0.005)
            sync.kill()
    converge(fleet)
    assert len(fleet[2].records("static")) == 4000


class Crash(BaseException):
    pass


def crash_in_sync(memory, chance, monkeypatch):
    """Dies as its n-th transaction is about to commit, which is after the hub has done its part."""
    store, left = memory.fleet._store, [chance.randrange(6)]
    real = store.transaction

    @contextlib.contextmanager
    def transaction():
        with real() as connection:
            yield connection
            left[0] -= 1
            if left[0] < 0:
                raise Crash

    with monkeypatch.context() as patch, contextlib.suppress(Crash):
        patch.setattr(store, "transaction", transaction)
        memory.sync()
    memory.__exit__()


def operate(memory, chance):
    name, word = chance.choice(["mug", "pen", "cap"]), f"w{chance.getrandbits(40):x}"

    def some(*kinds):
        found = [each for kind in kinds for each in memory.store.select(kind, None)]
        return chance.choice(found).id if found else "0" * 8

    review, source = memory.review, chance.choice([Source.ADMIN, Source.AI])
    operations = [
        lambda: memory.add_static(name, name, word),
        lambda: memory.remove_static(name),
        lambda: memory.add_dynamic(name, word, source=source, confidence=0.6),
        lambda: concept(memory, name, source, word),
        lambda: concept(memory, name, source, word),
        lambda: memory.add_place(name, word),
        lambda: see(memory, episode(review.get(some(Kind.CONCEPT), Kind.CONCEPT), 1, 2)),
        lambda: review.verify(some(Kind.DYNAMIC, Kind.CONCEPT, Kind.VIEW)),
        lambda: review.reject(some(Kind.DYNAMIC, Kind.CONCEPT, Kind.VIEW)),
        lambda: review.lift(some(Kind.TOMBSTONE)),
        lambda: review.edit(some(Kind.STATIC, Kind.DYNAMIC), name, word),
        lambda: review.rename(some(Kind.CONCEPT), name),
        lambda: review.alias(some(Kind.CONCEPT), word),
        lambda: review.merge(some(Kind.CONCEPT), some(Kind.CONCEPT)),
        lambda: review.forget(some(Kind.STATIC, Kind.DYNAMIC, Kind.CONCEPT, Kind.VIEW)),
    ]
    with contextlib.suppress(BadInput):
        chance.choice(operations)()


@pytest.mark.parametrize("seed", range(12))
def test_random_operations_partitions_and_crashes_converge_with_nothing_lost(hub, robot, seed, monkeypatch, tmp_path):
    chance, names = random.Random(seed), "abc"
    monkeypatch.setattr("secrets.token_hex", lambda size: chance.randbytes(size).hex())
    fleet, cut_off, acknowledged = [robot(name) for name in names], set(), {}
    for _ in range(250):
        at, roll = chance.randrange(3), chance.random()
        monkeypatch.setattr(time, "time", chance.uniform(0, 2e9).__float__)
        if roll < 0.65:
            last = fleet[at].store.version(*Kind)
            operate(fleet[at], chance)
            acknowledged |= {each.id: each for each in fleet[at].store.changes("c.seq > ?", [last]).values()}
        elif roll < 0.7:
            cut_off ^= {at}
        elif roll < 0.73:
            fleet[at].export(tmp_path / "pack")
            fleet[at - 1].import_pack(tmp_path / "pack", erase=chance.random() < 0.5)
        elif at not in cut_off and roll < 0.8:
            crash_in_sync(fleet[at], chance, monkeypatch)
            fleet[at] = robot(names[at])
        elif at not in cut_off:
            fleet[at].sync()
    converge([*fleet, robot("latecomer")])
    store, (records, _) = fleet[0].store, state(fleet[0])
    forgotten = {each.record for each in acknowledged.values() if each.action == "forget"}
    for change in acknowledged.values():
        history = {each.id: each for each in store.history(change.record)}
        if change.record in forgotten:
            assert not any(each.value for each in history.values())
        elif store.is_forgotten(change.record):
            # Only ever along with what it belonged to.
            assert change.kind in (Kind.VIEW, Kind.EPISODE, Kind.TOMBSTONE)
        else:
            assert history[change.id] == change
            assert change.record in records or change.kind not in (Kind.VIEW, Kind.DYNAMIC, Kind.EPISODE)
    assert all(each.parent in records for each in records.values() if each.kind is Kind.VIEW)
    named = [
        (each.kind, each.key or each.title)
        for each in records.values()
        if each.kind in (Kind.STATIC, Kind.CONCEPT, Kind.PLACE) and each.status is not Status.REJECTED
    ]
    assert len(named) == len(set(named))
