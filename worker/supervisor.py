"""Runs an attempt in a process group of its own, and sees to it that nothing in that group outlives it."""

import fcntl
import json
import logging
import os
import signal
import subprocess
import sys
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress

from records import attempts, folders
from records.attempts import Running, Superseded, Wait
from records.database import Database
from records.settings import AttemptSettings

PASSED_ON = ("PATH", "HOME", "TZ", "LANG", "SSL_CERT_FILE", "SSL_CERT_DIR", "PYTHONPATH", "LD_LIBRARY_PATH")
# Leads the group, and kills it when its input closes: that is, when this process ends, however it ends.
GUARD = ["/bin/sh", "-c", "read _; kill -s KILL 0"]

log = logging.getLogger("dig")


def attend(settings: AttemptSettings, db: Database, job_id: str, stopping: threading.Event) -> None:
    """Run one attempt of a job, if it is due and none is alive."""
    if not db.row("SELECT 1 FROM jobs WHERE id = ? AND state = 'queued'", job_id):
        return
    with locked(settings, job_id) as lock:
        if lock is None or not (attempt := attempts.start(db, job_id)):
            return
        log.info("Job %s is running", job_id)
        status = _run(settings, attempt, lock, stopping)
        if stopping.is_set():
            attempt.stop()
        elif _is_stuck(settings, attempt):
            with suppress(Superseded):
                attempt.wait(Wait("disk", f"{settings.output_dir} (DIG_OUTPUT_DIR) does not answer."))
        else:
            attempt.crash(f"Its process ended with status {status}.")  # void, if it recorded an end of its own
        if (job := attempt.row)["state"] == "cancelled":
            folders.discard(settings.output_dir, job_id)
        log.info("Job %s is %s. %s", job_id, job["state"], job["detail"] or job["folder"] or "")


@contextmanager
def locked(settings: AttemptSettings, job_id: str) -> Iterator[int | None]:
    """Take the job's lock, or give None. An attempt's processes hold it for as long as they live, in any container."""
    folder = settings.working_folder(job_id)
    folder.mkdir(mode=0o700, parents=True, exist_ok=True)
    with (folder / "lock").open("a") as lock:
        try:
            fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            yield None
        else:
            yield lock.fileno()


def _run(settings: AttemptSettings, attempt: Running, lock: int, stopping: threading.Event) -> int:
    orders = {
        "job": attempt.job_id,
        "attempt": attempt.id,
        "settings": settings.model_dump(mode="json", include=set(AttemptSettings.model_fields)),
    }
    with (
        subprocess.Popen(GUARD, stdin=subprocess.PIPE, env={}, process_group=0, pass_fds=[lock]) as guard,
        subprocess.Popen(
            [sys.executable, "-P", "-m", "worker", attempt.job_id],
            stdin=subprocess.PIPE,
            env={name: os.environ[name] for name in PASSED_ON if name in os.environ},
            process_group=guard.pid,
            pass_fds=[lock],
        ) as process,
    ):
        try:
            _tell(process, orders)
            while attempt.is_current and not stopping.is_set() and not _is_stuck(settings, attempt):
                with suppress(subprocess.TimeoutExpired):
                    return process.wait(0.1)
        finally:
            with suppress(ProcessLookupError):
                os.killpg(guard.pid, signal.SIGKILL)
    return process.returncode


def _tell(process: subprocess.Popen[bytes], orders: object) -> None:
    """Through a pipe, since other processes can read a command line and an environment."""
    assert process.stdin
    with suppress(BrokenPipeError), process.stdin:
        process.stdin.write(json.dumps(orders).encode())


def _is_stuck(settings: AttemptSettings, attempt: Running) -> bool:
    """A stale network mount blocks for ever, and the attempt cannot notice that itself."""
    active_at = attempt.db.value("SELECT active_at FROM attempts WHERE id = ?", attempt.id)
    return time.time() - active_at > settings.silence_seconds and bool(attempt.row["written"])
