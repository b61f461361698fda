"""The queue on Redis, through RQ.

Only a message's id is ever read. RQ's own worker would run whatever function a message names, and so hand the login to
anyone who can write to Redis.
"""

from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import Self

import rq
from redis import Redis, RedisError
from redis.backoff import NoBackoff
from redis.retry import Retry
from rq.exceptions import DequeueTimeout
from rq.serializers import JSONSerializer

from records.dispatch import QueueDown


class RedisQueue:
    def __init__(self, redis: Redis) -> None:
        self.redis = redis
        self.queue = rq.Queue("dig", connection=redis, serializer=JSONSerializer)

    @classmethod
    def at(cls, url: str) -> Self:
        return cls(Redis.from_url(url, socket_connect_timeout=2, socket_timeout=4, retry=Retry(NoBackoff(), 0)))

    def offer(self, job_ids: list[str]) -> None:
        with _reaching():
            queued = self.queue.job_ids
            if queued != job_ids[: len(queued)]:
                self.redis.delete(self.queue.key, *map(rq.job.Job.key_for, queued))
                queued = []
            for job_id in job_ids[len(queued) :]:
                self.queue.enqueue("worker.supervisor.attend", job_id, job_id=job_id)

    def take(self, seconds: int) -> str | None:
        with _reaching(), suppress(DequeueTimeout):
            if taken := rq.Queue.dequeue_any([self.queue], seconds, self.redis, serializer=JSONSerializer):
                message = taken[0]
                self.redis.delete(message.key, self.queue.intermediate_queue_key)
                return message.id
        return None

    def ping(self) -> None:
        with _reaching():
            self.redis.ping()


@contextmanager
def _reaching() -> Iterator[None]:
    try:
        yield
    except (RedisError, TypeError) as error:  # an unknown option in the address is a TypeError, at the first use
        raise QueueDown(str(error)) from None
