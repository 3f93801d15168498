"""The fleet's hub: one PostgreSQL table of changes, in the order in which they were committed."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any, NamedTuple

import psycopg
from psycopg.conninfo import conninfo_to_dict

from vision_memory_ros.errors import VisionMemoryError
from vision_memory_ros.records import new_id

FORMAT = 1

_LOCK = "SELECT pg_advisory_xact_lock(1447904589)"
_SCHEMA = f"""
CREATE TABLE IF NOT EXISTS vision_memory_format AS SELECT {FORMAT} AS version;
CREATE TABLE IF NOT EXISTS vision_memory_pushes (token text PRIMARY KEY);
CREATE TABLE IF NOT EXISTS vision_memory_changes (
    seq bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY, push text NOT NULL, id text NOT NULL UNIQUE,
    record text NOT NULL, subject text, depth bigint NOT NULL, erases boolean NOT NULL,
    header text NOT NULL, value text, pixels bytea);
CREATE INDEX IF NOT EXISTS vision_memory_by_record ON vision_memory_changes (record);
CREATE INDEX IF NOT EXISTS vision_memory_by_subject ON vision_memory_changes (subject) WHERE subject IS NOT NULL;
CREATE INDEX IF NOT EXISTS vision_memory_erasures ON vision_memory_changes (record) WHERE erases
"""
_INSERT = """INSERT INTO vision_memory_changes (push, id, record, subject, depth, erases, header, value, pixels)
    SELECT %s, * FROM unnest(%b::text[], %b::text[], %b::text[], %b::bigint[], %b::boolean[], %b::text[], %b::text[],
    %b::bytea[]) ON CONFLICT DO NOTHING"""
_PULL = """SELECT seq, push, header, value, pixels FROM (
    SELECT *, sum(coalesce(length(pixels), 0)) OVER (ORDER BY seq) - coalesce(length(pixels), 0) AS before
    FROM (SELECT * FROM vision_memory_changes WHERE seq > %s ORDER BY seq LIMIT 500) some_rows) sized
    WHERE before < 8000000 ORDER BY seq"""
# A robot that drives out of range must neither hang, nor hold the lock. The URL may override these.
_CONNECTION = {"connect_timeout": 5, "tcp_user_timeout": 20_000, "keepalives_idle": 10, "keepalives_interval": 5}
_SESSION = "SET idle_in_transaction_session_timeout = '30s'; SET statement_timeout = '120s'; SET client_encoding = UTF8"
_CAUSES = {
    "authentication failed": "it refused the user or the password",
    "no password": "it needs a password",
    "does not exist": "it has no such database or user",
    "pg_hba": "its pg_hba.conf does not let this computer in",
    "SSL": "TLS could not be set up",
}


class Row(NamedTuple):
    """A change. Only an episode has a `subject`, and only its deepest change is kept."""

    id: str
    record: str
    subject: str | None
    depth: int
    erases: bool
    header: str
    value: str | None
    pixels: bytes | None


class Hub:
    """For one thread. It connects when it must. Failures raise VisionMemoryError, with no part of the URL."""

    def __init__(self, url: str) -> None:
        try:
            self._arguments: dict[str, Any] = _CONNECTION | conninfo_to_dict(url)
        except (psycopg.Error, ValueError):
            raise VisionMemoryError(
                "VISION_MEMORY_HUB is not a URL such as postgresql://USER@HOST/DATABASE; percent-encode its password"
            ) from None
        self._connection: psycopg.Connection[Any] | None = None

    def has(self, tokens: Sequence[str]) -> bool:
        """Whether it still has these pushes. If not, it is another hub, or has been restored from a backup."""
        with self._connected() as connection:
            rows = connection.execute("SELECT 1 FROM vision_memory_pushes WHERE token = ANY(%s)", [list(tokens)])
            return len(rows.fetchall()) == len(set(tokens))

    def push(self, rows: Sequence[Row]) -> str:
        """Returns the push's token. Pushing a row again changes nothing."""
        token, erasing = new_id(), [row.record for row in rows if row.erases]
        ids = [id for row in rows for id in (row.record, row.subject) if id]
        # One push at a time, so that no row is committed behind a reader's cursor.
        with self._connected() as connection, connection.transaction():
            connection.execute(_LOCK)
            found = connection.execute(
                "SELECT record FROM vision_memory_changes WHERE erases AND record = ANY(%s)", [ids]
            )
            erased = {*erasing, *(record for (record,) in found)}
            kept = [
                row._replace(value=None, pixels=None) if row.record in erased else row
                for row in rows
                if not (row.subject and erased & {row.record, row.subject})
            ]
            connection.execute("INSERT INTO vision_memory_pushes VALUES (%s)", [token])
            if kept:
                connection.execute(_INSERT, [token, *map(list, zip(*kept, strict=True))])
            self._erase(connection, erasing, [row.record for row in rows if row.subject])
        return token

    def pull(self, after: int) -> list[tuple[int, str, str, str | None, bytes | None]]:
        """The next rows: number, push, header, value and pixels."""
        with self._connected() as connection:
            return connection.execute(_PULL, [after], binary=True).fetchall()

    def close(self) -> None:
        if self._connection:
            self._connection.close()
        self._connection = None

    def _erase(self, connection: psycopg.Connection[Any], erasing: list[str], episodes: list[str]) -> None:
        table = "vision_memory_changes"
        if erasing:
            connection.execute(
                f"DELETE FROM {table} WHERE subject = ANY(%(ids)s) OR subject IS NOT NULL AND record = ANY(%(ids)s)",
                {"ids": erasing},
            )
            connection.execute(f"UPDATE {table} SET value = NULL, pixels = NULL WHERE record = ANY(%s)", [erasing])
        if episodes:
            connection.execute(
                f"DELETE FROM {table} c WHERE record = ANY(%s) AND depth < (SELECT max(depth) FROM {table}"
                " WHERE record = c.record)",
                [episodes],
            )

    @contextmanager
    def _connected(self) -> Iterator[psycopg.Connection[Any]]:
        try:
            yield self._connection or self._connect()
        except (psycopg.Error, UnicodeError) as error:
            # A password with a stray @ ends up in the host's name, which libpq's messages repeat.
            said = error.diag.message_primary if self._connection and isinstance(error, psycopg.Error) else None
            cause = said or next((text for sign, text in _CAUSES.items() if sign in str(error)), "it does not answer")
            self.close()
            raise VisionMemoryError(f"the hub cannot be used: {cause}") from None

    def _connect(self) -> psycopg.Connection[Any]:
        # Unprepared, since a plan made while the table was empty would scan it once it is full.
        connection = self._connection = psycopg.connect(autocommit=True, prepare_threshold=None, **self._arguments)
        connection.execute(_SESSION)
        if connection.execute("SELECT to_regclass('vision_memory_changes')").fetchone() == (None,):
            with connection.transaction():
                connection.execute(_LOCK)
                connection.execute(_SCHEMA)
        ((version,),) = connection.execute("SELECT version FROM vision_memory_format").fetchall()
        if version > FORMAT:
            self.close()
            raise VisionMemoryError(f"the hub has format {version}, newer than {FORMAT}; upgrade Vision Memory")
        return connection
