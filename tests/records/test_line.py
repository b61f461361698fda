import random

from records import attempts, line, steering
from records.brief import Brief
from records.keys import OWNERS


def submit(office, depth):
    brief = Brief(question=f"Question {office.db.value('SELECT count(*) FROM jobs')}?", depth=depth)
    return steering.submit(office.db, OWNERS, brief, most_unfinished=1000)


def start_next(office):
    return attempts.start(office.db, line.due(office.db)[0])


def test_a_quick_job_goes_ahead_of_all_queued_deep_ones_but_not_of_one_that_has_begun(office):
    deep = [submit(office, "deep") for _ in range(10)]
    start_next(office).stop()
    quick = submit(office, "quick")
    assert line.due(office.db) == [deep[0], quick, *deep[1:]]


def test_a_stream_of_quick_jobs_does_not_starve_a_deep_one(office):
    deep, started = submit(office, "deep"), []
    for _ in range(6):
        submit(office, "quick")
        started.append(start_next(office).job_id)
    assert started.index(deep) == line.MOST_OVERTAKINGS


def test_jobs_start_in_the_order_of_the_places_that_they_were_given(office):
    chance = random.Random(1)
    for _ in range(10):
        ids = [submit(office, chance.choice(["quick", "standard", "deep"])) for _ in range(chance.randrange(1, 12))]
        promised = sorted(ids, key=lambda job_id: office.job(job_id)["place"])
        assert [start_next(office).job_id for _ in ids] == promised
