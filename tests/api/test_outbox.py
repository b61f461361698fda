import base64
import json

import pytest
from standardwebhooks import Webhook

from api.outbox import Outbox
from cli.demo.loopback import Loopback, Response
from records.attempts import Wait
from records.problems import Problem
from tests.api.test_notices import quiet_now
from tests.harness import SUMMARY, eventually, free_port

SECRET = f"whsec_{base64.b64encode(b'a made-up secret of enough bytes').decode()}"


@pytest.fixture
def receiver(office):
    """Answers with the statuses in `answers`, then with 204. None hangs up instead."""

    def respond(_):
        if (status := server.answers.pop(0) if server.answers else 204) is None:
            raise ConnectionError
        return Response(status=status)

    server = office.enter_context(Loopback(respond))
    server.answers = []
    return server


def send(office, **settings):
    """Each time with a new outbox, as after a restart, and with every retry due."""
    office.db.run("UPDATE deliveries SET retry_at = 0 WHERE retry_at")
    Outbox(office.settings.model_copy(update={"webhook_secret": SECRET} | settings), office.db).send_due()
    return [
        (it["outcome"], it["retry_at"] is not None) for it in office.http.get("/v1/deliveries").json()["deliveries"]
    ]


def test_a_finished_job_sends_a_signed_webhook_and_a_push_and_keeps_its_notice(dig):
    hook, phone = (dig.enter_context(Loopback(lambda _: Response(b"{}", 200))) for _ in range(2))
    dig.serve(webhook_url=hook.url, webhook_secret=SECRET, push_urls=f"ntfy://{phone.host}/dig?mode=private")
    job = dig.ask("週末の天気は？", conversation="tab")
    eventually(lambda: hook.visits and phone.visits)

    (notice,) = dig.claim(conversation="tab")
    sent = Webhook(SECRET).verify(hook.visits[0].body, dict(hook.visits[0].headers))
    assert (sent["type"], sent["data"]["job"], sent["data"]["text"]) == ("research.done", job["id"], notice["text"])
    pushed = json.loads(phone.visits[0].body)
    assert pushed["title"] == "リサーチ完了"
    assert pushed["message"].splitlines()[:2] == ["質問：週末の天気は？", SUMMARY]


def test_a_webhook_is_retried_under_one_id_and_each_outcome_has_its_name(office, receiver):
    office.research()
    receiver.answers = [500, None]
    assert send(office, webhook_url=f"http://127.0.0.1:{free_port()}") == [("failed", True)]
    outcomes = [send(office, webhook_url=receiver.url) for _ in range(4)]

    assert outcomes == [[("failed", True)], [("unknown", True)], [("delivered", False)], [("delivered", False)]]
    assert [visit.headers["webhook-id"] for visit in receiver.visits] == [office.claim()[0]["id"]] * 3


def test_a_webhook_is_given_up_in_the_end(office, receiver):
    office.research()
    receiver.answers = [503] * 20
    assert [send(office, webhook_url=receiver.url) for _ in range(12)][-1] == [("failed", False)]
    assert len(receiver.visits) == 9


def test_gone_stops_the_webhook(office, receiver):
    office.research("One?"), office.research("Two?")
    receiver.answers = [410]
    assert send(office, webhook_url=receiver.url) == [("failed", False)] * 2
    assert len(receiver.visits) == 1


def test_quiet_hours_hold_webhooks_and_pushes_and_the_morning_brings_only_the_latest_news(office, receiver):
    channels = {"webhook_url": receiver.url, "push_urls": f"json://{receiver.host}/phone"}
    office.start(job_id := office.submit()).wait(Wait("login"))
    send(office, quiet_hours=quiet_now(), **channels)
    office.http.post("/v1/queue/resume")
    office.finish(job_id)
    send(office, quiet_hours=quiet_now(), **channels)
    assert receiver.visits == []

    send(office, **channels)
    assert sorted((visit.path, b"Research finished" in visit.body) for visit in receiver.visits) == [
        ("/", True),
        ("/phone", True),
    ]


def test_a_question_that_was_answered_in_the_night_is_not_sent_in_the_morning(office, receiver):
    office.start(job_id := office.submit()).wait(Wait("answer", asks="Which?"))
    send(office, quiet_hours=quiet_now(), webhook_url=receiver.url)
    office.http.post("/v1/notices/ack", json={"ids": [office.claim()[0]["id"]]})
    office.http.post(f"/v1/jobs/{job_id}/reply", json={"text": "The first"})
    assert (send(office, webhook_url=receiver.url), receiver.visits) == ([(None, False)], [])


def test_a_channel_that_is_set_up_later_gets_no_old_notices_and_the_assistants_copy_is_not_sent(office, receiver):
    office.app("chat", assistant=True)
    office.research("One?")
    send(office)
    office.research("Two?")
    assert send(office, webhook_url=receiver.url) == [("delivered", False)]


def test_an_unknown_push_address_names_the_setting_and_not_its_secret(office):
    with pytest.raises(Problem, match="DIG_PUSH_URLS") as refused:
        send(office, push_urls="pigeon://secret-token")
    assert "secret-token" not in str(refused.value)
