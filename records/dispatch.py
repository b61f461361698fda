"""The queue that carries the ids of due jobs to workers. It may forget or repeat them: the database decides."""

import threading
from typing import Protocol


class QueueDown(Exception):
    pass


class Queue(Protocol):
    def offer(self, job_ids: list[str]) -> None:
        """Make the queue hold these ids, in this order."""

    def take(self, seconds: int) -> str | None:
        """Wait for the next id."""


class LocalQueue:
    def __init__(self) -> None:
        self.job_ids: list[str] = []
        self.changed = threading.Condition()

    def offer(self, job_ids: list[str]) -> None:
        with self.changed:
            self.job_ids = list(job_ids)
            self.changed.notify(len(job_ids))

    def take(self, seconds: int) -> str | None:
        with self.changed:
            return self.job_ids.pop(0) if self.changed.wait_for(lambda: self.job_ids, seconds) else None


def connect(redis_url: str | None) -> Queue:
    if not redis_url:
        return LocalQueue()
    from records.redis_queue import RedisQueue  # costs memory, which only those who use it should pay

    return RedisQueue.at(redis_url)
