"""The SQLite file: its format, a connection for each thread, and transactions."""

import sqlite3
import threading
from collections.abc import Iterable, Iterator, Sequence
from contextlib import closing, contextmanager, suppress
from pathlib import Path
from typing import Any

from vision_memory_ros.errors import VisionMemoryError
from vision_memory_ros.records import new_id

FORMAT = 1
APPLICATION_ID = 0x56_4D_45_4D  # "VMEM"
BUSY_SECONDS = 30
# A store up to this size is checked whole as it opens. In a larger one, damage is reported when it is reached.
CHECKED_BYTES = 16 << 20
_LOG_BYTES = 4 << 20

_SCHEMA = """
CREATE TABLE meta (name TEXT PRIMARY KEY, value TEXT NOT NULL);
CREATE TABLE changes (
    seq INTEGER PRIMARY KEY AUTOINCREMENT, id TEXT NOT NULL UNIQUE, record TEXT NOT NULL, kind TEXT NOT NULL,
    action TEXT NOT NULL, origin TEXT NOT NULL, parents TEXT NOT NULL, recorded REAL NOT NULL, depth INTEGER NOT NULL,
    head INTEGER NOT NULL, shared INTEGER NOT NULL);
CREATE INDEX changes_by_record ON changes (record, head);
CREATE INDEX changes_unshared ON changes (seq) WHERE NOT shared;
CREATE INDEX changes_by_kind ON changes (kind);
CREATE TABLE revisions (
    seq INTEGER PRIMARY KEY, current INTEGER NOT NULL, slot INTEGER NOT NULL, folded_key TEXT, folded_title TEXT,
    kind TEXT NOT NULL, title TEXT NOT NULL, content TEXT NOT NULL, key TEXT NOT NULL, id TEXT NOT NULL,
    parent TEXT NOT NULL, scope TEXT NOT NULL, source TEXT NOT NULL, status TEXT NOT NULL, confidence REAL NOT NULL,
    importance REAL NOT NULL, valid_from REAL, valid_to REAL, recorded REAL NOT NULL, extra TEXT NOT NULL);
CREATE INDEX revisions_by_id ON revisions (id, current);
CREATE INDEX revisions_by_kind ON revisions (kind, parent);
CREATE INDEX revisions_by_key ON revisions (folded_key, slot) WHERE folded_key IS NOT NULL;
CREATE INDEX revisions_by_title ON revisions (folded_title, slot) WHERE folded_title IS NOT NULL;
CREATE INDEX episodes_by_subject ON revisions (parent, valid_to) WHERE kind = 'episode';
CREATE INDEX episodes_by_time ON revisions (valid_to) WHERE kind = 'episode';
CREATE INDEX aliased ON revisions (seq) WHERE kind = 'concept' AND instr(extra, '"aliases"');
CREATE INDEX reminders ON revisions (seq) WHERE current AND instr(extra, '"due": ');
CREATE VIRTUAL TABLE stems USING fts5(text, tokenize = 'porter ascii');
CREATE TABLE vectors (seq INTEGER PRIMARY KEY, data BLOB NOT NULL);
CREATE TABLE uses (record TEXT PRIMARY KEY, count INTEGER NOT NULL, used REAL NOT NULL);
CREATE TABLE announced (record TEXT PRIMARY KEY, due REAL NOT NULL);
CREATE VIRTUAL TABLE words USING fts5(text, tokenize = 'ascii', columnsize = 0);
CREATE TABLE vocabulary (id INTEGER PRIMARY KEY, word TEXT NOT NULL UNIQUE);
CREATE VIRTUAL TABLE spellings USING fts5(text, tokenize = 'trigram case_sensitive 1', columnsize = 0);
CREATE VIRTUAL TABLE trigrams USING fts5vocab(spellings, 'instance');
CREATE TABLE questions (asked REAL NOT NULL);
CREATE TABLE pixels (record TEXT PRIMARY KEY, data BLOB NOT NULL);
CREATE TABLE caches (record TEXT NOT NULL, model TEXT NOT NULL, data BLOB NOT NULL, PRIMARY KEY (record, model))
"""


class Database:
    """Opens or creates the file. Raises VisionMemoryError, here and later, for whatever SQLite refuses."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self._threads = threading.local()
        path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        with self._explained():
            if not path.exists():
                self._create()
            self._check()
        self.origin: str = self.read("SELECT value FROM meta WHERE name = 'origin'")[0][0]

    def read(self, sql: str, arguments: Sequence[Any] | dict[str, Any] = ()) -> list[Any]:
        with self._explained():
            return self._connection.execute(sql, arguments).fetchall()

    @contextmanager
    def transaction(self) -> Iterator[sqlite3.Connection]:
        """All or nothing, and on disk when the outermost block ends. Reads inside see no other writer."""
        with self._explained():
            connection = self._connection
            if connection.in_transaction:
                yield connection
                return
            connection.execute("BEGIN IMMEDIATE")
            with connection:
                yield connection

    @contextmanager
    def snapshot(self) -> Iterator[None]:
        """Reads inside see the store as it was at the first of them, and hold up no writer."""
        self.read("BEGIN")
        try:
            yield
        finally:
            self.read("ROLLBACK")

    def jot(self, sql: str, rows: Iterable[Sequence[Any]]) -> None:
        """For a write that may be lost: it waits neither for the disk nor for another writer."""
        connection = self._connection
        connection.executescript("PRAGMA synchronous = NORMAL; PRAGMA busy_timeout = 0")
        with suppress(VisionMemoryError), self.transaction():
            connection.executemany(sql, rows)
        connection.executescript(f"PRAGMA synchronous = FULL; PRAGMA busy_timeout = {BUSY_SECONDS * 1000}")

    @property
    def used_bytes(self) -> int:
        sql = "SELECT (page_count - freelist_count) * page_size FROM pragma_page_count, pragma_freelist_count"
        return int(self.read(f"{sql}, pragma_page_size")[0][0])

    def shrink(self) -> None:
        """Gives free pages back to the file system."""
        with self._explained():
            self._connection.executescript("PRAGMA incremental_vacuum; PRAGMA wal_checkpoint(PASSIVE)")

    def scrub(self) -> None:
        """Removes the copies of deleted content that linger in the text index and the write-ahead log."""
        with self.transaction() as connection:
            for table in ("words", "spellings", "stems"):
                connection.execute(f"INSERT INTO {table} ({table}) VALUES ('optimize')")
        if self.read("PRAGMA wal_checkpoint(TRUNCATE)")[0][0]:
            raise VisionMemoryError(f"erased, but another program is reading {self.path}, so its log still has a copy")

    def close(self) -> None:
        """Closes the calling thread's connection; the others close as their threads end."""
        if connection := vars(self._threads).pop("connection", None):
            connection.close()

    @property
    def _connection(self) -> sqlite3.Connection:
        if not hasattr(self._threads, "connection"):
            connection = sqlite3.connect(self.path, timeout=BUSY_SECONDS, isolation_level=None)
            connection.executescript(
                "PRAGMA synchronous = FULL; PRAGMA secure_delete = ON; PRAGMA cache_size = -32000;"
                f"PRAGMA journal_size_limit = {_LOG_BYTES}"
            )
            self._threads.connection = connection
        return self._threads.connection  # type: ignore[no-any-return]

    def _check(self) -> None:
        """Looks read-only, so that a file that is refused is left as it was."""
        if not (size := self.path.stat().st_size):
            raise VisionMemoryError(f"{self.path} is empty; restore it from a backup, or delete it to start afresh")
        with closing(sqlite3.connect(f"{self.path.resolve().as_uri()}?mode=ro", BUSY_SECONDS, uri=True)) as connection:
            application, version = connection.execute(
                "SELECT * FROM pragma_application_id, pragma_user_version"
            ).fetchone()
            if application != APPLICATION_ID:
                raise VisionMemoryError(f"{self.path} is another program's database, not a Vision Memory store")
            if version > FORMAT:
                raise VisionMemoryError(f"{self.path} has format {version}, newer than {FORMAT}; upgrade Vision Memory")
            if size <= CHECKED_BYTES and (fault := connection.execute("PRAGMA quick_check(1)").fetchone()[0]) != "ok":
                raise VisionMemoryError(f"{self.path} is damaged ({fault.splitlines()[-1]}); restore it from a backup")

    def _create(self) -> None:
        """Builds the file aside and links it in, so that racing programs all open one whole store."""
        draft = self.path.with_name(f".{new_id()}")
        try:
            with closing(sqlite3.connect(draft, isolation_level=None)) as connection:
                connection.executescript(
                    f"PRAGMA auto_vacuum = INCREMENTAL; BEGIN; {_SCHEMA};"
                    f"INSERT INTO meta VALUES ('origin', '{new_id()}');"
                    f"PRAGMA application_id = {APPLICATION_ID}; PRAGMA user_version = {FORMAT}; COMMIT;"
                    "PRAGMA journal_mode = WAL"
                )
            self.path.hardlink_to(draft)
        except FileExistsError:
            pass
        finally:
            draft.unlink(missing_ok=True)

    @contextmanager
    def _explained(self) -> Iterator[None]:
        try:
            yield
        except sqlite3.DatabaseError as error:
            raise VisionMemoryError(f"the store {self.path} cannot be used: {error}") from error
