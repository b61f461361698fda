"""Reading jobs, and the one way in which their state changes."""

import json
import sqlite3
import time

from records import causes, events, line, marks, notices, presence
from records.brief import Brief
from records.database import Database
from records.job import UNFINISHED, Attempt, Job, State
from records.problems import NotFound

REDIS_DOWN = "Redis is down"


def row(db: Database, job_id: str) -> sqlite3.Row:
    if found := db.row("SELECT * FROM jobs WHERE id = ?", job_id):
        return found
    raise NotFound("No job has that id. List the jobs, or search the reports, to find the right one.")


def get(db: Database, job_id: str) -> Job:
    return _views(db, [row(db, job_id)])[0]


def newest(db: Database, state: State | None = None, limit: int = 50, before: str | None = None) -> list[Job]:
    """A page of jobs, older than the job `before`."""
    conditions, values = ["1"], list[object]()
    if state:
        conditions.append("state = ?")
        values.append(state)
    if before:
        last = row(db, before)
        conditions.append("(created_at, seq) < (?, ?)")
        values += [last["created_at"], last["seq"]]
    sql = f"SELECT * FROM jobs WHERE {' AND '.join(conditions)} ORDER BY created_at DESC, seq DESC LIMIT ?"
    return _views(db, db.rows(sql, *values, limit))


def brief(job: sqlite3.Row) -> Brief:
    return Brief.model_validate_json(job["brief"])


def move(db: Database, job_id: str, state: State, reason: str | None = None, **columns: object) -> None:
    """Change a job's state. Call it in the transaction that found the change to be right."""
    finished_at = None if state in UNFINISHED else time.time()
    columns = {"detail": None, "retry_at": None, "asks": None, "finished_at": finished_at} | columns
    db.update("jobs", job_id, state=state, reason=reason, **columns)
    events.add(db, job_id, "state", state=state, reason=reason, detail=columns["detail"])


def requeue(db: Database, job_id: str) -> None:
    """Queue a job whose wait is over. A notice of that wait is no longer news."""
    move(db, job_id, "queued", cause=None, repeats=0)
    notices.withdraw(db, job_id)


def restore(db: Database, job: Job, timeline: list[events.Event]) -> None:
    """Take in a finished job from its report folder, if the database does not know it."""
    with db.transaction():
        if job.state != "done" or not job.agent or db.row("SELECT 1 FROM jobs WHERE id = ?", job.id):
            return
        db.insert(
            "jobs",
            **job.model_dump(include={"id", "app", "state", "reason", "folder"}),
            brief=job.model_dump_json(include=set(Brief.model_fields)),
            agent=job.agent.model_dump_json(),
            verified=job.verified.model_dump_json(),
            created_at=job.created_at.timestamp(),
            finished_at=(job.finished_at or job.created_at).timestamp(),
        )
        for attempt in job.attempts:
            times = [moment.timestamp() for moment in (attempt.started_at, attempt.ended_at or attempt.started_at)]
            db.run(
                "INSERT OR IGNORE INTO attempts VALUES (?, ?, ?3, ?4, ?4, ?5)",
                attempt.id,
                job.id,
                *times,
                attempt.outcome,
            )
        for event in timeline:
            events.restore(db, job.id, event)


def _views(db: Database, rows: list[sqlite3.Row]) -> list[Job]:
    order = line.order(db) if any(job["state"] == "queued" for job in rows) else []
    views = [_view(db, job) for job in rows]
    return [_in_line(db, job, order.index(job.id) + 1) if job.id in order else job for job in views]


def _view(db: Database, job: sqlite3.Row) -> Job:
    attempts = db.rows("SELECT * FROM attempts WHERE job = ? ORDER BY started_at", job["id"])
    parsed = {
        "agent": json.loads(job["agent"] or "null"),
        "verified": json.loads(job["verified"]),
        "attempts": [Attempt(**attempt) for attempt in attempts],
    }
    return Job.model_validate(dict(job) | json.loads(job["brief"]) | parsed)


def _in_line(db: Database, job: Job, place: int) -> Job:
    """Add a queued job's place, and whatever holds up the whole queue."""
    if job.state != "queued":
        return job
    standing: dict[str, object] = {"place": place}
    holding = "SELECT * FROM holds WHERE cause != 'reserve' OR ? ORDER BY retry_at IS NOT NULL, retry_at DESC"
    if hold := db.row(holding, not job.attempts):
        standing["detail"] = causes.detail(job.speaks, hold["cause"], hold["remark"], hold["retry_at"])
        standing["retry_at"] = hold["retry_at"]
    elif marks.has(db, REDIS_DOWN):
        standing["detail"] = causes.detail(job.speaks, "redis")
    elif not presence.has_worker(db.path.parent):
        standing["detail"] = causes.detail(job.speaks, "no_worker")
    return Job.model_validate(dict(job) | standing)
