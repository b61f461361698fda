"""The outbox: each notice, for each channel of the owner's, until it is delivered or given up."""

import sqlite3
import time
from dataclasses import dataclass
from typing import Literal

from pydantic import AwareDatetime, BaseModel, Field

from records.database import Database

Outcome = Literal["delivered", "failed", "unknown"]

RETRY_SECONDS = (5, 30, 5 * 60, 30 * 60, 2 * 3600, 5 * 3600, 10 * 3600, 14 * 3600)


@dataclass(frozen=True)
class Sent:
    outcome: Outcome
    detail: str
    retry: bool = False


class Delivery(BaseModel):
    notice: str
    job: str
    channel: str
    outcome: Outcome | None = Field(description="Of the latest try. unknown: it was sent, and no answer came.")
    detail: str | None
    tries: int
    retry_at: AwareDatetime | None


def fill(db: Database, channels: list[str]) -> None:
    """Take in new notices. With no channel they are passed over, so that setting one up later floods nobody."""
    new = "SELECT id FROM notices WHERE NOT in_outbox ORDER BY created_at"
    if not db.row(new):
        return
    with db.transaction():
        for notice in db.rows(new):
            db.update("notices", notice["id"], in_outbox=True)
            for channel in channels:
                db.insert("deliveries", notice=notice["id"], channel=channel, retry_at=time.time())


def due(db: Database) -> list[sqlite3.Row]:
    return db.rows(
        "SELECT notices.*, deliveries.id AS delivery, channel, tries FROM deliveries "
        "JOIN notices ON notices.id = notice WHERE retry_at <= ? ORDER BY retry_at",
        time.time(),
    )


def record(db: Database, delivery: sqlite3.Row, sent: Sent) -> None:
    tries = delivery["tries"]
    retry_at = time.time() + RETRY_SECONDS[tries] if sent.retry and tries < len(RETRY_SECONDS) else None
    db.update(
        "deliveries", delivery["delivery"], outcome=sent.outcome, detail=sent.detail, tries=tries + 1, retry_at=retry_at
    )


def drop(db: Database, delivery: sqlite3.Row, why: str) -> None:
    db.update("deliveries", delivery["delivery"], detail=why, retry_at=None)


def newest(db: Database, limit: int) -> list[Delivery]:
    sql = "SELECT deliveries.*, job FROM deliveries JOIN notices ON notices.id = notice ORDER BY 1 DESC LIMIT ?"
    return [Delivery(**row) for row in db.rows(sql, limit)]
