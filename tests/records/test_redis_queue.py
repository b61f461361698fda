import fakeredis
import pytest

from records.dispatch import LocalQueue, QueueDown
from records.redis_queue import RedisQueue


@pytest.mark.parametrize("make", [LocalQueue, lambda: RedisQueue(fakeredis.FakeRedis())])
def test_the_queue_holds_what_was_offered_last_in_that_order(make):
    queue = make()
    for offered in (["a"], ["a", "b", "c"], ["d", "a", "c"], ["d", "a", "c"]):
        queue.offer(offered)
    assert [queue.take(1) for _ in range(4)] == ["d", "a", "c", None]


def test_a_message_that_names_another_function_runs_nothing_and_leaves_nothing(tmp_path):
    queue = RedisQueue(redis := fakeredis.FakeRedis())
    queue.queue.enqueue("os.mkdir", str(tmp_path / "planted"), job_id="forged")
    assert queue.take(1) == "forged"
    assert not (tmp_path / "planted").exists()
    assert redis.keys() == [b"rq:queues"]


def test_a_redis_that_is_away_is_a_queue_that_is_down():
    server = fakeredis.FakeServer()
    server.connected = False
    with pytest.raises(QueueDown):
        RedisQueue(fakeredis.FakeRedis(server=server)).offer(["a"])
