"""The threads that keep jobs moving: one sweeps and fills the queue, and each of the others runs a job at a time."""

import logging
import threading
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext

from records import dispatch, holds, jobs, line, marks, presence
from records.database import Database
from records.routine import repeating
from records.settings import Settings
from worker import supervisor, sweep

log = logging.getLogger("dig")


class Crew:
    def __init__(self, settings: Settings, db: Database, workers: int, only: str | None = None) -> None:
        """With `only`, run that one job, and leave the shared queue alone."""
        self.settings, self.db, self.only = settings, db, only
        self.queue = dispatch.connect(None if only else settings.redis_url)
        self.workers = workers
        self.mending = sweep.Mending(settings, db) if workers else None
        self.stopping, self.woken, self.sweeping = threading.Event(), threading.Event(), threading.Lock()

    @contextmanager
    def at_work(self) -> Iterator[None]:
        sweep.prune(self.settings, self.db)
        self._sweep()
        with (
            presence.as_worker(self.settings.state_dir) if self.workers else nullcontext(),
            repeating([self._keep_order, *[self._work] * self.workers], self.stopping, patience=5),
        ):
            try:
                yield
            finally:
                self.stop()

    def wake(self) -> None:
        self.woken.set()

    def stop(self) -> None:
        self.stopping.set()
        self.wake()

    def _keep_order(self) -> None:
        self.woken.clear()
        self._sweep()
        self.woken.wait(1)

    def _work(self) -> None:
        try:
            job_id = self.queue.take(1)
        except dispatch.QueueDown:
            self.stopping.wait(1)
            return
        if job_id and not self.stopping.is_set():
            supervisor.attend(self.settings, self.db, job_id, self.stopping)
            self._sweep()
            sweep.prune(self.settings, self.db)

    def _sweep(self) -> None:
        with self.sweeping:
            sweep.reap(self.settings, self.db)
            holds.release_due(self.db)
            holds.tell(self.db)
            if self.mending:
                self.mending.look()
            if due := [job_id for job_id in line.due(self.db) if self.only in (None, job_id)]:
                self._offer(due)

    def _offer(self, job_ids: list[str]) -> None:
        try:
            self.queue.offer(job_ids)
        except dispatch.QueueDown as error:
            if marks.put(self.db, jobs.REDIS_DOWN):
                log.warning("Redis cannot be reached, so jobs stay queued until it is back: %s", error)
        else:
            marks.put(self.db, jobs.REDIS_DOWN, False)
