"""A real PostgreSQL server on loopback, with its files in a temporary folder."""

import os
import shutil
import socket
import subprocess
import tempfile
from pathlib import Path

import psycopg

PASSWORD = "hub-secret-31415"


def programs():
    """Debian keeps the server's programs off the PATH."""
    found = [*sorted(Path("/usr/lib/postgresql").glob("*/bin/initdb")), *filter(None, [shutil.which("initdb")])]
    return Path(found[0]).parent if found else None


class Postgres:
    def __init__(self, *, durable=True):
        # It refuses to run as root.
        self._user = "postgres" if os.geteuid() == 0 else None
        self.folder, self._databases, self._durable = Path(tempfile.mkdtemp()), 0, durable
        (self.folder / "password").write_text(PASSWORD)
        for path in (self.folder, self.folder / "password") if self._user else ():
            shutil.chown(path, self._user)
        with socket.create_server(("127.0.0.1", 0)) as free:
            self.port = free.getsockname()[1]
        self._run(
            "initdb", "-U", "hub", "--pwfile", "password", "-A", "scram-sha-256", "-E", "UTF8", "--locale=C", "-N"
        )
        self.start()

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.stop()
        shutil.rmtree(self.folder)

    def start(self):
        options = f"-p {self.port} -h 127.0.0.1 -k '' -c fsync={self._durable}"
        self._run("pg_ctl", "-w", "-l", "log", "-o", options, "start")

    def stop(self):
        """As a crash would."""
        self._run("pg_ctl", "-m", "immediate", "stop")

    def url(self, database="postgres"):
        return f"postgresql://hub:{PASSWORD}@127.0.0.1:{self.port}/{database}"

    def new_hub(self):
        self._databases += 1
        query(self.url(), f"CREATE DATABASE fleet{self._databases}")
        return self.url(f"fleet{self._databases}")

    def _run(self, program, *arguments):
        command = [programs() / program, "-D", "data", *arguments]
        subprocess.run(command, user=self._user, cwd=self.folder, check=True, stdout=subprocess.DEVNULL)


def query(url, sql):
    with psycopg.connect(url, autocommit=True) as connection:
        cursor = connection.execute(sql)
        return cursor.fetchall() if cursor.description else None
