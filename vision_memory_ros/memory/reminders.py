"""Claims that were given a time to be brought up at. Each store announces one once."""

import time

from vision_memory_ros.memory.lens import Lens
from vision_memory_ros.memory.store import Store
from vision_memory_ros.records import Record


def due(store: Store, lens: Lens) -> list[Record]:
    shown, arguments = lens.condition()
    clauses = f"""FROM revisions r INDEXED BY reminders WHERE r.current AND instr(r.extra, '"due": ') AND {shown}
        AND r.status != 'REJECTED' AND json_extract(r.extra, '$.due') <= :now AND NOT EXISTS (
        SELECT 1 FROM announced WHERE record = r.id AND abs(due - json_extract(r.extra, '$.due')) < 0.001)"""
    return store.query(clauses, arguments | {"now": time.time()})


def mark_announced(store: Store, reminder: Record) -> None:
    with store.transaction() as connection:
        connection.execute("REPLACE INTO announced VALUES (?, ?)", [reminder.id, reminder.extra["due"]])
