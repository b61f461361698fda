"""Puts right whatever a crash, a wait or the passing of time has left to do. When nothing is, it writes nothing."""

import shutil
import time
from contextlib import suppress
from pathlib import Path

from records import attempts, causes, holds
from records.database import Database
from records.settings import AttemptSettings
from worker.supervisor import locked

DAY = 24 * 60 * 60
KEPT_DAYS = {"done": 7, "cancelled": 7, "failed": 30}


def reap(settings: AttemptSettings, db: Database) -> None:
    """Find the attempts that died together with their supervisor."""
    for attempt in attempts.running(db):
        with locked(settings, attempt.job_id) as lock:
            if lock is not None:
                attempt.crash("Its worker was killed, or the machine lost power.")


def prune(settings: AttemptSettings, db: Database) -> None:
    """Remove the working folders of jobs that ended long ago. Reports are never touched."""
    for folder in (settings.state_dir / "jobs").glob("*"):
        job = db.row("SELECT state, finished_at FROM jobs WHERE id = ?", folder.name)
        with suppress(OSError):
            ended_at, days = (job["finished_at"], KEPT_DAYS.get(job["state"])) if job else (folder.stat().st_mtime, 30)
            if days and ended_at < time.time() - days * DAY:
                shutil.rmtree(folder)


class Mending:
    """Releases the queue when the owner may have mended its cause: by a restart, or by changing one of their files."""

    def __init__(self, settings: AttemptSettings, db: Database) -> None:
        self.db = db
        self.files = [path for path in (settings.claude_token_file, settings.allowlist, settings.procedure) if path]
        self.seen = self._versions()
        paid = settings.anthropic_api_key
        void = {
            "quota": paid,
            "extra_usage": paid or settings.extra_usage,
            "reserve": paid or not settings.quota_reserve,
        }
        holds.lift(db, [*causes.MENDED, *(cause for cause, is_void in void.items() if is_void)])

    def look(self) -> None:
        if set(holds.standing(self.db)) & set(causes.MENDED) and (versions := self._versions()) != self.seen:
            self.seen = versions
            holds.lift(self.db, causes.MENDED)

    def _versions(self) -> list[object]:
        return [_version(path) for path in self.files]


def _version(path: Path) -> object:
    with suppress(OSError):
        status = path.stat()
        return status.st_ino, status.st_ctime_ns, status.st_size
    return None
