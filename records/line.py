"""Which queued jobs may start, and in what order."""

import json
import sqlite3
from collections.abc import Iterator
from typing import get_args

from records.brief import Depth
from records.database import Database

MOST_OVERTAKINGS = 3
# Whether a hold keeps a job back. Publishing needs no model, and the reserve holds only jobs that have not begun.
HELD = "(NOT written AND EXISTS (SELECT 1 FROM holds WHERE holds.cause != 'reserve' OR jobs.attempt IS NULL))"


def order(db: Database) -> list[str]:
    """Jobs that have begun come first, then the quickest; but the oldest is overtaken only three times.

    Last comes one at which the service keeps failing, in case the fault lies with that job and not with the service.
    """
    rows = db.rows(
        "SELECT id, brief, attempt, overtaken, cause IS 'service' AND repeats >= 3 AS suspect FROM jobs "
        "WHERE state = 'queued' ORDER BY suspect * repeats, created_at, seq"
    )
    begun = [row for row in rows if row["attempt"]]
    return [
        *(row["id"] for row in begun if not row["suspect"]),
        *_fairly([row for row in rows if not row["attempt"]]),
        *(row["id"] for row in begun if row["suspect"]),
    ]


def due(db: Database) -> list[str]:
    free = {row["id"] for row in db.rows(f"SELECT id FROM jobs WHERE state = 'queued' AND NOT {HELD}")}
    return [job_id for job_id in order(db) if job_id in free] if free else []


def overtake(db: Database, job: sqlite3.Row) -> None:
    """Note that a job starts, for the sake of the oldest job that it leaves behind."""
    db.run(
        "UPDATE jobs SET overtaken = overtaken + 1 WHERE created_at < ? AND seq = "
        "(SELECT seq FROM jobs WHERE state = 'queued' AND attempt IS NULL ORDER BY created_at, seq LIMIT 1)",
        job["created_at"],
    )


def _fairly(oldest_first: list[sqlite3.Row]) -> Iterator[str]:
    quickest_first = iter(
        sorted(oldest_first, key=lambda row: get_args(Depth).index(json.loads(row["brief"])["depth"]))
    )
    gone: set[str] = set()
    for oldest in oldest_first:
        for _ in range(MOST_OVERTAKINGS - oldest["overtaken"]):
            if oldest["id"] not in gone:
                quickest = next(row["id"] for row in quickest_first if row["id"] not in gone)
                gone.add(quickest)
                yield quickest
        if oldest["id"] not in gone:
            gone.add(oldest["id"])
            yield oldest["id"]
