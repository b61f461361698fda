"""An attempt's record. Each change holds only while its job still runs under it, so a late or repeated one is void."""

import secrets
import sqlite3
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass

from records import causes, events, holds, jobs, line, notices
from records.causes import WAITS
from records.database import Database
from records.job import FailReason, Job

MOST_CRASHES = 3
FIRST_RETRY_SECONDS = 5
LONGEST_RETRY_SECONDS = 15 * 60
UNFINISHED_WITH = "state IN ('queued', 'running', 'waiting') AND cause = ?"


class Superseded(Exception):
    """The job was cancelled, or has gone on without this attempt."""


@dataclass
class Wait(Exception):
    cause: str  # one of causes.WAITS
    remark: str = ""
    retry_at: float | None = None
    asks: str | None = None


@dataclass
class Failure(Exception):
    reason: FailReason
    remark: str = ""


@dataclass(frozen=True)
class Running:
    db: Database
    job_id: str
    id: str

    @property
    def row(self) -> sqlite3.Row:
        return jobs.row(self.db, self.job_id)

    @property
    def is_current(self) -> bool:
        sql = "SELECT 1 FROM jobs WHERE id = ? AND attempt = ? AND state = 'running'"
        return self.db.row(sql, self.job_id, self.id) is not None

    def log(self, kind: str, /, **data: object) -> None:
        with self._change():
            events.add(self.db, self.job_id, kind, **data)
            self.db.update("attempts", self.id, active_at=time.time())
            for cause in (cause for cause, rule in WAITS.items() if rule.disproved_by == kind):
                self._forget(cause)

    def mark(self, **columns: object) -> None:
        with self._change():
            self.db.update("jobs", self.job_id, **columns)

    def finish(self, job: Job) -> None:
        assert job.agent
        assert job.finished_at
        with self._change():
            self._end(str(job.reason))
            result = {"agent": job.agent.model_dump_json(), "verified": job.verified.model_dump_json()}
            finished_at = job.finished_at.timestamp()
            jobs.move(self.db, job.id, "done", job.reason, folder=job.folder, finished_at=finished_at, **result)
            notices.add(self.db, jobs.get(self.db, job.id))

    def fail(self, failure: Failure) -> None:
        with self._change():
            self._end(failure.reason)
            detail = causes.detail(jobs.brief(self.row).speaks, failure.reason, failure.remark)
            jobs.move(self.db, self.job_id, "failed", failure.reason, detail=detail)
            notices.add(self.db, jobs.get(self.db, self.job_id))

    def wait(self, wait: Wait) -> None:
        rule = WAITS[wait.cause]
        with self._change():
            self._end(rule.reason)
            tries = self._count(wait.cause)
            if rule.holds_queue:  # whichever job is tried, it is the same outage
                tries = self.db.value(f"SELECT sum(repeats) FROM jobs WHERE {UNFINISHED_WITH}", wait.cause)
            retry_at = None if rule.ends == "mended" else _later(wait.retry_at, tries)
            told = (rule.ends == "retried" and tries > 1) or (rule.holds_queue and holds.is_told(self.db, wait.cause))
            if rule.holds_queue:
                holds.place(self.db, wait.cause, wait.remark, retry_at)
            if wait.asks:
                events.add(self.db, self.job_id, "asked", text=wait.asks)
            detail = causes.detail(jobs.brief(self.row).speaks, wait.cause, wait.remark, retry_at)
            jobs.move(self.db, self.job_id, "waiting", rule.reason, detail=detail, retry_at=retry_at, asks=wait.asks)
            if not told:
                notices.add(self.db, jobs.get(self.db, self.job_id))

    def crash(self, remark: str = "") -> None:
        with suppress(Superseded), self._change():
            events.add(self.db, self.job_id, "crashed", why=remark)
            if self._count("crashed") >= MOST_CRASHES:
                self.fail(Failure("crashed", remark))
            else:
                self._end("crashed")
                jobs.move(self.db, self.job_id, "queued")

    def stop(self) -> None:
        """Dig is shutting down, which is no fault of the job's."""
        with suppress(Superseded), self._change():
            self._end("stopped")
            jobs.move(self.db, self.job_id, "queued")

    def cancel(self) -> None:
        with self._change():
            self._end("cancelled")

    @contextmanager
    def _change(self) -> Iterator[None]:
        with self.db.transaction():
            if not self.is_current:
                raise Superseded
            yield

    def _end(self, outcome: str) -> None:
        self.db.update("attempts", self.id, ended_at=time.time(), outcome=outcome)
        used = self.db.value("SELECT max(0, active_at - started_at) FROM attempts WHERE id = ?", self.id)
        self.db.run("UPDATE jobs SET seconds = seconds + ? WHERE id = ?", used, self.job_id)

    def _count(self, cause: str) -> int:
        job = self.row
        repeats: int = job["repeats"] + 1 if job["cause"] == cause else 1
        self.db.update("jobs", self.job_id, cause=cause, repeats=repeats)
        return repeats

    def _forget(self, cause: str) -> None:
        """The job has got past what it waited for: its notice is stale, and the next such wait is a new one."""
        if self.row["cause"] == cause:
            self.db.update("jobs", self.job_id, cause=None, repeats=0)
            notices.withdraw(self.db, self.job_id)


def start(db: Database, job_id: str) -> Running | None:
    """Begin an attempt, unless the job is not due: the queue may deliver an id late, or twice."""
    with db.transaction():
        job = db.row(f"SELECT * FROM jobs WHERE id = ? AND state = 'queued' AND NOT {line.HELD}", job_id)
        if not job:
            return None
        attempt, now = Running(db, job_id, secrets.token_hex(6)), time.time()
        if not job["attempt"]:
            line.overtake(db, job)
        db.insert("attempts", id=attempt.id, job=job_id, started_at=now, active_at=now)
        jobs.move(db, job_id, "running", attempt=attempt.id)
        return attempt


def running(db: Database) -> list[Running]:
    return [Running(db, job["id"], job["attempt"]) for job in db.rows("SELECT * FROM jobs WHERE state = 'running'")]


def _later(known: float | None, tries: int) -> float:
    if known and known > time.time():
        return known
    return time.time() + min(FIRST_RETRY_SECONDS << min(tries - 1, 20), LONGEST_RETRY_SECONDS)
