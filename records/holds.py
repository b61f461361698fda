"""Waits that concern every job, and so hold the whole queue."""

import sqlite3
import time

from records import causes, jobs, line, notices
from records.database import Database

SHARED = ("quota", "login", "model", "service", "allowlist")
MENDED_IN_SETTINGS = ("login", "model", "allowlist")
RETRIED = ("service", "disk")  # nobody knows when these end, so Dig tries again, ever more slowly


def place(db: Database, reason: str, cause: str, retry_at: float | None, *, told: bool) -> bool:
    """Return whether the user has yet to hear of this hold."""
    with db.transaction():
        news = not db.value("SELECT told FROM holds WHERE reason = ?", reason)
        db.run(
            "INSERT INTO holds VALUES (?1, ?2, ?3, ?4) "
            "ON CONFLICT DO UPDATE SET cause = ?2, retry_at = max(retry_at, ?3), told = told OR ?4",
            *(reason, cause, retry_at, told),
        )
        return news


def standing(db: Database) -> list[str]:
    return [row["reason"] for row in db.rows("SELECT reason FROM holds")]


def release(db: Database, *reasons: str) -> list[str]:
    """Lift holds that the owner may have mended, and return the jobs that waited for them."""
    with db.transaction():
        waiting = db.rows("SELECT id, reason FROM jobs WHERE state = 'waiting'")
        released = [job["id"] for job in waiting if job["reason"] in reasons]
        for reason in reasons:
            db.run("DELETE FROM holds WHERE reason = ?", reason)
        for job_id in released:
            jobs.requeue(db, job_id)
        return released


def release_due(db: Database) -> None:
    """End the waits whose time has come. With none, nothing is written."""
    now = time.time()
    due = "SELECT id, reason FROM jobs WHERE state = 'waiting' AND retry_at <= ?"
    if not (db.row(due, now) or db.row("SELECT 1 FROM holds WHERE retry_at <= ?", now)):
        return
    with db.transaction():
        db.run("DELETE FROM holds WHERE retry_at <= ?", now)
        for job in db.rows(due, now):
            if job["reason"] in RETRIED:
                jobs.move(db, job["id"], "queued")
            else:
                jobs.requeue(db, job["id"])


def tell(db: Database) -> None:
    """A hold that stopped no job, as the reserve's does not, is told through the first job that it keeps waiting."""
    if not _untold(db):
        return
    with db.transaction():
        if untold := _untold(db):
            hold, job = untold
            detail = causes.detail(jobs.brief(job).speaks, hold["reason"], hold["cause"], hold["retry_at"])
            jobs.move(db, job["id"], "waiting", hold["reason"], detail=detail, retry_at=hold["retry_at"])
            notices.add(db, jobs.get(db, job["id"]))
            db.run("UPDATE holds SET told = 1 WHERE reason = ?", hold["reason"])


def _untold(db: Database) -> tuple[sqlite3.Row, sqlite3.Row] | None:
    hold = db.row("SELECT * FROM holds WHERE NOT told")
    job = hold and db.row(f"SELECT * FROM jobs WHERE state = 'queued' AND {line.HELD} ORDER BY created_at LIMIT 1")
    return (hold, job) if hold and job else None
