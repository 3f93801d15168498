import random
import signal
import sqlite3
import subprocess
import sys
import time
from contextlib import closing

import pytest

from vision_memory_ros.api import Settings, VisionMemory, VisionMemoryError

WRITER = """
import itertools, os, resource, signal, sys
from vision_memory_ros.api import VisionMemory, VisionMemoryError
name, count, limit = sys.argv[1], int(sys.argv[2]), int(sys.argv[3])
memory = VisionMemory()
if limit:
    signal.signal(signal.SIGXFSZ, signal.SIG_IGN)
    resource.setrlimit(resource.RLIMIT_FSIZE, (limit, limit))
try:
    for number in range(count):
        memory.add_static(f"{name}.{number}", "Title", "content " * 50)
        os.write(1, f"{name}.{number}\\n".encode())
except VisionMemoryError as error:
    sys.exit(str(error))
"""


def writer(name, count=10**6, limit=0):
    command = [sys.executable, "-c", WRITER, name, str(count), str(limit)]
    return subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True)


def assert_whole(acknowledged):
    with VisionMemory() as memory:
        assert set(acknowledged) <= {row["memoryKey"] for row in memory.records("static")}
        assert memory.store.read("PRAGMA integrity_check") == [("ok",)]
        counts = {memory.store.read(f"SELECT count(*) FROM {table}")[0] for table in ("changes", "revisions", "words")}
        assert len(counts) == 1


def test_200_kills_lose_no_acknowledged_write():
    acknowledged, chance = [], random.Random(0)
    for round in range(100):
        writers = [writer(f"{side}{round}") for side in "ab"]
        for process in writers:
            acknowledged.append(process.stdout.readline().strip())
            time.sleep(chance.random() * 0.01)
            process.kill()
            acknowledged += process.stdout.read().split()
            assert process.wait() == -signal.SIGKILL
    assert_whole(acknowledged)


def test_writers_at_once_on_a_new_store():
    writers = [writer(name, 200) for name in "abc"]
    acknowledged = [key for process in writers for key in process.communicate()[0].split()]
    assert len(acknowledged) == 600
    assert_whole(acknowledged)


def test_a_disk_that_takes_no_more_loses_nothing_and_says_so():
    acknowledged, complaint = writer("a", limit=1_000_000).communicate()
    assert acknowledged
    assert "cannot be used" in complaint
    assert_whole(acknowledged.split())


def test_a_full_database_rolls_back_and_recovers(memory):
    memory.add_static("first", "Title", "-")
    memory.store.read("PRAGMA max_page_count = 1")
    with pytest.raises(VisionMemoryError, match="full"):
        memory.add_static("large", "Title", "words " * 3000)
    memory.store.read("PRAGMA max_page_count = 100000")
    memory.add_static("last", "Title", "-")
    assert [row["memoryKey"] for row in memory.records("static")] == ["first", "last"]


def execute(path, sql):
    with closing(sqlite3.connect(path)) as connection:
        connection.execute(sql)


def overwrite(path, start, stop):
    data = bytearray(path.read_bytes())
    data[start:stop] = b"\xff" * len(data[start:stop])
    path.write_bytes(data)


@pytest.mark.parametrize(
    ("damage", "cause"),
    [
        (lambda path: execute(path, "PRAGMA user_version = 99"), "format 99, newer"),
        (lambda path: execute(path, "PRAGMA application_id = 7"), "another program's"),
        (lambda path: path.write_text("not a database " * 100), "not a database"),
        (lambda path: path.write_bytes(path.read_bytes()[:30_000]), "malformed"),
        (lambda path: path.write_bytes(b""), "empty"),
        (lambda path: overwrite(path, -8192, -4096), "damaged|malformed"),
    ],
)
def test_a_damaged_or_newer_store_is_refused_untouched(home, damage, cause):
    with VisionMemory() as memory:
        for number in range(40):
            memory.add_static(f"key{number}", "Title", "content " * 50)
    damage(home / "memory.db")
    before = (home / "memory.db").read_bytes()
    with pytest.raises(VisionMemoryError, match=cause):
        VisionMemory().add_static("new", "Title", "-")
    assert (home / "memory.db").read_bytes() == before


def test_applying_a_log_rebuilds_the_store_and_is_idempotent(memory, tmp_path):
    memory.add_static("mug", "Mug", "Old.")
    changes = memory.review.history(memory.add_static("mug", "Mug", "New.").id)
    other = VisionMemory(Settings(home=str(tmp_path / "other")))
    other.store.apply(changes)
    other.store.apply(changes)
    assert other.records("static") == memory.records("static")
    assert other.review.history(changes[0].record) == changes
