"""A whole Dig whose API, workers and attempts are threads of the test's process, which saves seconds on each job.

Its agent is the fake one, or a real harness. Since that inherits the environment, this process has Dig's own
cleared one while it serves. Only a test that kills Dig's processes, or looks at them, needs `testkit.processes`.
"""

import asyncio
import logging
import os
import time
from contextlib import ExitStack, chdir, contextmanager, suppress
from functools import partial
from unittest import mock

import psutil

from api.service import Service
from dig import settings as dig_settings
from dig import share
from dig.database import open_database
from dig.jobs.queues import DatabaseQueue
from testkit.fake_agent import FakeAgent
from testkit.in_process import parsing_inline, serving
from testkit.processes import Dig, conversation_folder
from worker import heartbeat
from worker.run import run
from worker.supervision import supervisor
from worker.supervision.pool import WorkerPool

POLL_SECONDS = 0.05


class ThreadedDig(Dig):
    def __init__(self, folder, new_agent=None):
        super().__init__(folder)
        self.new_agent = new_agent or partial(FakeAgent, self.model)
        self.running = self.enter_context(ExitStack())

    def serve(self, **settings):
        self.set(**settings)
        with mock.patch.dict(os.environ, self.env, clear=True), chdir(self.folder):
            settings = self.settings = dig_settings.load()
        enter = self.running.enter_context
        enter(_environment({name: value for name, value in self.env.items() if name in supervisor.PASSED_ON}))
        enter(_logging_to(self.log))
        enter(mock.patch.object(supervisor, "_run", self._run_attempt))
        enter(parsing_inline())
        db = open_database(settings.state_dir)
        with suppress(OSError):
            share.ensure(db, settings.output_dir)
        self.url = enter(serving(Service(settings, db)))
        self.set(port=self.url.rpartition(":")[2])
        self.http.base_url = self.url
        enter(QuickPool(settings, db, QuickQueue(db), settings.workers).running())
        return self

    def stop(self, process=None):
        super().stop(process) if process else self.running.close()

    def family(self):
        return [*super().family(), *_agents(self.state)]

    def _run_attempt(self, settings, attempt, _lock, must_end):
        """Takes the place of the attempt's process, and like that takes its agents along when it ends."""

        async def supervised():
            running = asyncio.create_task(run(self.new_agent, settings, attempt))
            while attempt.is_current and not must_end() and not running.done():
                heartbeat.beat(settings, attempt.job_id)
                await asyncio.wait([running], timeout=POLL_SECONDS)
            was_cut_off = running.cancel()
            await _kill(_agents(settings.working_folder(attempt.job_id)))
            return was_cut_off or running.result()

        try:
            asyncio.run(supervised())
        except Exception:
            logging.getLogger("dig").exception("The attempt failed")
            return 1
        return 0


class QuickPool(WorkerPool):
    def _sweep_each_second(self):
        if not self.stopping.wait(POLL_SECONDS):
            self.sweep.run()


class QuickQueue(DatabaseQueue):
    def take(self, _seconds):
        return super().take(POLL_SECONDS)


def _agents(folder):
    """The children of this process whose conversation lies in the folder."""
    return [it for it in psutil.Process().children(recursive=True) if conversation_folder(it).is_relative_to(folder)]


async def _kill(processes):
    """Return once the event loop has seen them end, so that it closes their pipes."""
    for process in processes:
        with suppress(psutil.Error):
            process.kill()
    while processes:
        processes = [process for process in processes if process.is_running()]
        await asyncio.sleep(0.01)


@contextmanager
def _environment(variables):
    try:
        with mock.patch.dict(os.environ, variables, clear=True):
            time.tzset()
            yield
    finally:
        time.tzset()


@contextmanager
def _logging_to(path):
    log, handler = logging.getLogger("dig"), logging.FileHandler(path)
    level = log.level
    log.addHandler(handler)
    log.setLevel(logging.INFO)
    try:
        yield
    finally:
        log.setLevel(level)
        log.removeHandler(handler)
        handler.close()
