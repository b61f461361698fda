"""Who changed what, and when."""

import time

from pydantic import AwareDatetime, BaseModel

from records.database import Database


class Line(BaseModel):
    at: AwareDatetime
    app: str
    operation: str
    subject: str | None
    outcome: str


def add(db: Database, app: str, operation: str, subject: str | None, outcome: str = "ok") -> None:
    db.insert("audit", at=time.time(), app=app, operation=operation, subject=subject, outcome=outcome)


def newest(db: Database, limit: int) -> list[Line]:
    return [Line(**row) for row in db.rows("SELECT * FROM audit ORDER BY id DESC LIMIT ?", limit)]
