import time

from records import holds, line, presence, steering
from records.attempts import Wait


def let_waits_end(office):
    for table in ("jobs", "holds"):
        office.db.run(f"UPDATE {table} SET retry_at = 1 WHERE retry_at < ?", time.time() + 7200)
    holds.release_due(office.db)


def fail_next(office):
    """Return the job that met the outage, and how long the queue then waits."""
    job_id = line.due(office.db)[0]
    office.start(job_id).wait(Wait("service"))
    seconds = office.db.value("SELECT round(retry_at - ended_at) FROM holds, attempts ORDER BY ended_at DESC")
    let_waits_end(office)
    return job_id, seconds


def test_a_job_at_which_the_service_keeps_failing_lets_the_others_try_and_it_is_still_one_outage(office):
    first, second = office.submit("One?"), office.submit("Two?")
    assert [fail_next(office) for _ in range(5)] == [(first, 5), (first, 10), (first, 20), (second, 40), (second, 80)]
    assert office.db.value("SELECT count(*) FROM notices") == 1


def test_once_the_model_answers_the_notice_is_withdrawn_and_the_next_outage_is_a_new_one(office):
    job_id = office.submit()
    fail_next(office), fail_next(office)
    attempt = office.start(job_id)
    attempt.log("turn")
    assert office.claim() == []

    attempt.stop()
    assert fail_next(office) == (job_id, 5)
    assert len(office.claim()) == 1


def test_the_reserve_does_not_keep_a_job_that_has_begun_past_the_reset_of_its_own_limit(office):
    begun, new = office.submit("One?"), office.submit("Two?")
    attempt = office.start(begun)
    holds.place(office.db, "reserve", "", time.time() + 5 * 86400)
    attempt.wait(Wait("quota", retry_at=time.time() + 3600))
    let_waits_end(office)

    assert line.due(office.db) == [begun]
    assert "DIG_QUOTA_RESERVE" in office.job(new)["detail"]
    assert office.job(begun)["retry_at"] is None


def test_when_the_job_that_told_of_a_hold_is_cancelled_the_next_one_tells(office):
    first, second, _ = (office.submit(f"Question {number}?") for number in range(3))
    office.start(first).wait(Wait("login"))
    holds.tell(office.db)
    steering.cancel(office.db, first)
    holds.tell(office.db), holds.tell(office.db)

    assert [notice["job"] for notice in office.claim()] == [second]
    assert holds.release(office.db, "login") == [second]


def test_a_queued_job_says_so_when_no_worker_is_running(office):
    job_id = office.submit()
    assert "No worker is running" in office.job(job_id)["detail"]
    with presence.as_worker(office.settings.state_dir):
        assert office.job(job_id)["detail"] is None
