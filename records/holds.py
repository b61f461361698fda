"""Waits that concern every job, and so hold the whole queue."""

import sqlite3
import time
from collections.abc import Collection

from records import causes, jobs, line, notices
from records.causes import WAITS
from records.database import Database

SHARED = tuple(dict.fromkeys(rule.reason for rule in WAITS.values() if rule.holds_queue))


def place(db: Database, cause: str, remark: str, retry_at: float | None) -> None:
    db.run("REPLACE INTO holds VALUES (?, ?, ?)", cause, remark, retry_at)


def standing(db: Database) -> list[str]:
    return [row["cause"] for row in db.rows("SELECT cause FROM holds")]


def is_told(db: Database, cause: str) -> bool:
    """One job waits for each hold, and its notice tells of it. The others stay queued."""
    return db.row("SELECT 1 FROM jobs WHERE state = 'waiting' AND cause = ?", cause) is not None


def release(db: Database, *reasons: str) -> list[str]:
    return lift(db, [cause for cause, rule in WAITS.items() if rule.reason in reasons])


def lift(db: Database, lifted: Collection[str]) -> list[str]:
    """End the waits for causes that the owner may have mended, and return the jobs that are queued again."""
    with db.transaction():
        waiting = db.rows("SELECT id, cause FROM jobs WHERE state = 'waiting' AND reason != 'approval'")
        released = [job["id"] for job in waiting if job["cause"] in lifted]
        for cause in lifted:
            db.run("DELETE FROM holds WHERE cause = ?", cause)
        for job_id in released:
            jobs.requeue(db, job_id)
        return released


def release_due(db: Database) -> None:
    """End the waits whose time has come. With none, nothing is written."""
    now = time.time()
    due = "SELECT id, cause FROM jobs WHERE state = 'waiting' AND retry_at <= ?"
    if not (db.row(due, now) or db.row("SELECT 1 FROM holds WHERE retry_at <= ?", now)):
        return
    with db.transaction():
        db.run("DELETE FROM holds WHERE retry_at <= ?", now)
        for job in db.rows(due, now):
            jobs.move(db, job["id"], "queued")
            if WAITS[job["cause"]].ends == "timed":  # a retry may fail again, so its notice stands
                notices.withdraw(db, job["id"])


def tell(db: Database) -> None:
    """A hold that stopped no job, or whose job was cancelled, is told through the first job that it keeps back."""
    if not _untold(db):
        return
    with db.transaction():
        if untold := _untold(db):
            (cause, remark, retry_at), job = untold
            detail = causes.detail(jobs.brief(job).speaks, cause, remark, retry_at)
            jobs.move(
                db, job["id"], "waiting", WAITS[cause].reason, cause=cause, repeats=0, detail=detail, retry_at=retry_at
            )
            notices.add(db, jobs.get(db, job["id"]))


def _untold(db: Database) -> tuple[sqlite3.Row, sqlite3.Row] | None:
    """While any job waits for the queue's sake, the user has been told."""
    if not (every := db.rows("SELECT * FROM holds")) or any(is_told(db, hold["cause"]) for hold in every):
        return None
    job = db.row(f"SELECT * FROM jobs WHERE state = 'queued' AND {line.HELD} ORDER BY created_at LIMIT 1")
    return (every[0], job) if job else None
