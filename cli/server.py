"""Starts Dig's long-running parts, and stops them cleanly."""

import logging
import signal
import socket
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING

from allowlist import rules
from records.database import open_database
from records.problems import Problem
from records.settings import Settings
from worker.crew import Crew

if TYPE_CHECKING:  # a worker alone never loads the API, which would double its memory
    from api.service import Service

log = logging.getLogger("dig")


def serve(settings: Settings) -> None:
    from api.chores import chores
    from api.service import Service

    stop = _until_signalled()
    with bind(settings.host, settings.port) as listener:
        db = open_database(settings.state_dir)
        crew = Crew(settings, db, settings.workers)
        service = Service(settings, db, crew.wake)
        with chores(service), crew.at_work(), listening(service, listener):
            log.info(
                "Dig is at %s; `digr key show` prints its key. Reports go to %s", settings.address, settings.output_dir
            )
            if settings.workers:
                _warn(settings)
            stop.wait()
            crew.stop()


def work(settings: Settings) -> None:
    stop = _until_signalled()
    with Crew(settings, open_database(settings.state_dir), max(settings.workers, 1)).at_work():
        log.info("The worker is ready")
        _warn(settings)
        stop.wait()


def bind(host: str, port: int) -> socket.socket:
    try:
        listener = socket.create_server((host, port), family=socket.AF_INET6 if ":" in host else socket.AF_INET)
    except OSError as error:
        raise Problem(
            f"Dig cannot listen at {host}:{port}: {error.strerror}. "
            "Is it running already? If not, change DIG_HOST or DIG_PORT."
        ) from None
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, True)  # or each answer waits 40 ms for an ACK
    return listener


@contextmanager
def listening(service: "Service", listener: socket.socket) -> Iterator[None]:
    import uvicorn

    from api import app

    config = uvicorn.Config(
        app.create(service), log_level="error", access_log=False, lifespan="off", ws="none", timeout_graceful_shutdown=2
    )
    server = uvicorn.Server(config)
    thread = threading.Thread(target=server.run, args=[[listener]], daemon=True)
    thread.start()
    try:
        yield
    finally:
        service.stopping.set()
        server.should_exit = True
        thread.join(3)


def _until_signalled() -> threading.Event:
    handler = logging.StreamHandler()
    handler.setFormatter(logging.Formatter("%(asctime)s %(message)s", "%Y-%m-%d %H:%M:%S"))
    log.addHandler(handler)
    log.setLevel(logging.INFO)
    stop = threading.Event()
    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, lambda *_: stop.set())
    return stop


def _warn(settings: Settings) -> None:
    """Jobs are accepted all the same, and wait."""
    if not settings.has_login:
        log.warning("There is no login, so jobs will wait. Run `claude setup-token`, and set DIG_CLAUDE_TOKEN.")
    try:
        rules.load(settings.allowlist)
    except Problem as problem:
        log.warning("Jobs will wait. %s", problem)
