"""Notices, stored with the change that they tell of, and delivered when a front-end acknowledges them."""

import secrets
import sqlite3
import time
from dataclasses import dataclass

from pydantic import BaseModel, Field

from records import news
from records.database import Database
from records.job import OWNER, Job

STRAY_AFTER_SECONDS = 30 * 60
MOST_AT_ONCE = 20


class Notice(BaseModel):
    id: str
    job: str
    kind: news.Kind
    text: str = Field(description="Ready to put before the user's message. The agent's words in it are fenced.")
    facts: str = Field(description="Ids, states, counts and times only, safe to inject with system authority.")


@dataclass(frozen=True)
class Claimant:
    app: str
    conversation: str | None
    user: str | None
    owner: str | None  # the owner's name as a user, if Dig knows it; a notice of theirs names no user
    takes_strays: bool


def add(db: Database, job: Job) -> None:
    """Tell of the job's state, in place of any earlier notice that is still undelivered."""
    withdraw(db, job.id)
    notice: dict[str, object] = {
        "job": job.id,
        "kind": news.kind(job),
        "text": news.text(job),
        "facts": news.facts(job),
    }
    notice |= {"conversation": job.conversation, "user": job.user, "created_at": time.time()}
    db.insert("notices", id=_new_id(), app=job.app, **notice)
    if job.app == OWNER and not job.conversation and (assistant := db.value("SELECT name FROM keys WHERE assistant")):
        db.insert("notices", id=_new_id(), app=assistant, in_outbox=True, **notice)


def withdraw(db: Database, job_id: str) -> None:
    """Delivered ones too, since a webhook or a push of theirs may still be waiting for the morning."""
    db.run("UPDATE notices SET state = 'withdrawn' WHERE job = ?", job_id)


def claim(db: Database, by: Claimant, lease_seconds: float) -> list[Notice]:
    """Lease the notices that are due to this conversation. With none, nothing is written."""
    if not _due(db, by):
        return []
    with db.transaction():
        rows = _due(db, by)
        for row in rows:
            db.update("notices", row["id"], leased_until=time.time() + lease_seconds)
        return [Notice(**row) for row in rows]


def acknowledge(db: Database, app: str, ids: list[str]) -> list[str]:
    """Return the ids that this delivered. One that is unknown, another app's or delivered already changes nothing."""
    sql = "UPDATE notices SET state = 'delivered' WHERE id = ? AND app = ? AND state = 'open'"
    with db.transaction():
        return [notice_id for notice_id in ids if db.run(sql, notice_id, app)]


def _due(db: Database, by: Claimant) -> list[sqlite3.Row]:
    """Three look-ups, since each has an index of its own: its own notices, unaddressed ones and strays."""
    now = time.time()
    free = "SELECT * FROM notices WHERE state = 'open' AND app = ?1 AND leased_until <= ?2"
    return db.rows(
        f"{free} AND conversation = ?3 AND ifnull(ifnull(user, ?5) = ?4, 1) "
        f"UNION {free} AND user IS nullif(?4, ?5) AND conversation IS NULL "
        f"UNION {free} AND user IS nullif(?4, ?5) AND created_at <= ?6 "
        f"ORDER BY created_at LIMIT {MOST_AT_ONCE}",
        *(by.app, now, by.conversation, by.user, by.owner, now - STRAY_AFTER_SECONDS if by.takes_strays else 0),
    )


def _new_id() -> str:
    return f"n{secrets.token_hex(8)}"
