"""The budget for unasked AI questions. It lives in the store, so a restart does not refill it."""

import time

from vision_memory_ros.memory.database import Database

_MINUTE, _DAY = 60, 24 * 3600


def spent(database: Database) -> int:
    """The questions of the last 24 hours."""
    return int(database.read("SELECT count(*) FROM questions WHERE asked > ?", [time.time() - _DAY])[0][0])


def spend(database: Database, per_minute: int, per_day: int) -> bool:
    """Takes one question from the budget; False, and nothing taken, if either limit has been reached."""
    now = time.time()
    with database.transaction() as connection:
        # A robot that boots with its clock behind must neither gain a fresh budget nor lose it for years.
        connection.execute("UPDATE questions SET asked = ?1 WHERE asked > ?1", [now])
        connection.execute("DELETE FROM questions WHERE asked <= ?", [now - _DAY])
        day, minute = connection.execute("SELECT count(*), total(asked > ?) FROM questions", [now - _MINUTE]).fetchone()
        if day >= per_day or minute >= per_minute:
            return False
        connection.execute("INSERT INTO questions VALUES (?)", [now])
    return True
