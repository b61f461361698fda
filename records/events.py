"""A job's timeline: what happened, in order."""

import json
import time
from typing import Any

from pydantic import AwareDatetime, BaseModel

from records.database import Database

COUNTED = {"search": "$.searches", "saved": "$.sources", "refused": "$.refusals"}


class Event(BaseModel):
    id: int
    at: AwareDatetime
    kind: str
    data: dict[str, Any]


def add(db: Database, job_id: str, kind: str, /, **data: object) -> None:
    with db.transaction():
        db.insert("events", job=job_id, at=time.time(), kind=kind, data=_json(data))
        if field := COUNTED.get(kind):
            db.run(
                "UPDATE jobs SET verified = json_set(verified, ?1, ifnull(json_extract(verified, ?1), 0) + 1) "
                "WHERE id = ?2",
                field,
                job_id,
            )


def restore(db: Database, job_id: str, event: Event) -> None:
    db.insert("events", job=job_id, at=event.at.timestamp(), kind=event.kind, data=_json(event.data))


def since(db: Database, job_id: str, after: int = 0) -> list[Event]:
    rows = db.rows("SELECT * FROM events WHERE job = ? AND id > ? ORDER BY id", job_id, after)
    return [Event(id=row["id"], at=row["at"], kind=row["kind"], data=json.loads(row["data"])) for row in rows]


def _json(data: dict[str, Any]) -> str:
    """Half of a surrogate pair, which a model can send, becomes a question mark."""
    return json.dumps(data, ensure_ascii=False).encode(errors="replace").decode()
