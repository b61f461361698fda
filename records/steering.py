"""What people and apps do to jobs: submit, approve, answer, resume and cancel them."""

import secrets
import sqlite3
import time
from datetime import datetime

from records import causes, events, holds, jobs, notices
from records.attempts import Running
from records.brief import Brief
from records.database import Database
from records.job import UNFINISHED
from records.keys import Key
from records.problems import Conflict, Forbidden, TooMany

ID_LETTERS = "abcdefghjkmnpqrstuvwxyz23456789"


def submit(db: Database, key: Key, brief: Brief, most_unfinished: int, idempotency_key: str | None = None) -> str:
    """Return the id of a new job, or of the job that this request repeats."""
    text = brief.model_dump_json()
    with db.transaction():
        earlier = db.value("SELECT job FROM idempotency_keys WHERE app = ? AND key = ?", key.name, idempotency_key)
        if earlier and jobs.brief(jobs.row(db, earlier)).model_dump_json() != text:
            raise Conflict("That Idempotency-Key came with another body before. Use a new key for a new question.")
        job_id: str = earlier or _twin(db, key, text) or _create(db, key, brief, most_unfinished)
        if idempotency_key and not earlier:
            db.insert("idempotency_keys", app=key.name, key=idempotency_key, job=job_id)
        return job_id


def approve(db: Database, job_id: str) -> None:
    with db.transaction():
        job = jobs.row(db, job_id)
        if job["reason"] != "approval":
            raise Conflict(f"Job {job_id} is {_state(job)}, and needs no approval.")
        jobs.requeue(db, job_id)


def reply(db: Database, job_id: str, text: str) -> None:
    with db.transaction():
        job = jobs.row(db, job_id)
        if job["reason"] != "answer":
            raise Conflict(f"Job {job_id} is {_state(job)}, and waits for no answer. Start a follow-up to add to it.")
        events.add(db, job_id, "reply", text=text)
        jobs.requeue(db, job_id)


def resume(db: Database, key: Key, job_id: str) -> None:
    """Give a failed job a new budget, or end a job's wait now."""
    with db.transaction():
        job = jobs.row(db, job_id)
        if job["state"] == "failed":
            events.add(db, job_id, "resumed")
            db.update("jobs", job_id, seconds=0)
            _set_going(db, key, job_id)
        elif job["reason"] == "approval":
            raise Conflict(f"Job {job_id} waits for the owner. Approve it or cancel it.")
        elif job["state"] != "waiting":
            raise Conflict(f"Job {job_id} is {job['state']}. Only a failed or a waiting job can be resumed.")
        elif job["reason"] not in holds.SHARED:
            jobs.requeue(db, job_id)
        elif key.is_owner:
            holds.release(db, job["reason"])
        else:
            raise Forbidden(f"The whole queue waits, and only the owner can release it. {job['detail']}")


def cancel(db: Database, job_id: str) -> None:
    with db.transaction():
        job = jobs.row(db, job_id)
        if job["state"] == "cancelled":
            return
        if job["state"] not in UNFINISHED:
            raise Conflict(f"Job {job_id} is already {job['state']}, so there is nothing to cancel.")
        if job["sealed"]:
            raise Conflict(f"Job {job_id} is publishing its report, so it is too late. Delete the folder if unwanted.")
        if job["state"] == "running":
            Running(db, job_id, job["attempt"]).cancel()
        jobs.move(db, job_id, "cancelled")
        notices.withdraw(db, job_id)


def cancel_all(db: Database, app: str) -> None:
    with db.transaction():
        for job in db.rows("SELECT id FROM jobs WHERE state IN (?, ?, ?) AND app = ? AND NOT sealed", *UNFINISHED, app):
            cancel(db, job["id"])


def _twin(db: Database, key: Key, brief: str) -> str | None:
    job = db.row("SELECT id FROM jobs WHERE state IN (?, ?, ?) AND app = ? AND brief = ?", *UNFINISHED, key.name, brief)
    return job["id"] if job else None


def _create(db: Database, key: Key, brief: Brief, most_unfinished: int) -> str:
    if brief.parent and (parent := jobs.row(db, brief.parent))["state"] != "done":
        raise Conflict(f"The parent {brief.parent} is {_state(parent)}. A follow-up needs a job that is done.")
    # What an app has only suggested counts against that app alone, or it could shut the owner out.
    unfinished = "SELECT count(*) FROM jobs WHERE state IN (?, ?, ?) AND (reason IS NOT 'approval' OR app = ?)"
    if db.value(unfinished, *UNFINISHED, key.name) >= most_unfinished:
        raise TooMany(f"{most_unfinished} jobs are unfinished (DIG_MAX_UNFINISHED). Wait for some, or cancel them.")
    job_id = "".join(secrets.choice(ID_LETTERS) for _ in range(8))
    db.insert("jobs", id=job_id, app=key.name, brief=brief.model_dump_json(), state="queued", created_at=time.time())
    _set_going(db, key, job_id)
    return job_id


def _set_going(db: Database, key: Key, job_id: str) -> None:
    if key.mode == "suggest":
        detail = causes.detail(jobs.brief(jobs.row(db, job_id)).speaks, "approval")
        jobs.move(db, job_id, "waiting", "approval", detail=detail)
        notices.add(db, jobs.get(db, job_id))
        return
    if key.daily is not None:
        midnight = datetime.now().replace(hour=0, minute=0, second=0, microsecond=0).timestamp()  # noqa: DTZ005
        if db.value("SELECT count(*) FROM spends WHERE app = ? AND at >= ?", key.name, midnight) >= key.daily:
            raise TooMany(f"This key has started its {key.daily} jobs for today. Ask tomorrow, or ask the owner.")
        db.insert("spends", app=key.name, at=time.time())
    jobs.requeue(db, job_id)


def _state(job: sqlite3.Row) -> str:
    return f"{job['state']} ({job['reason']})" if job["reason"] else str(job["state"])
