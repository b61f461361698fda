"""Speaks first: sends each notice to the owner's webhook and phone. A job can set neither address."""

import functools
import json
import logging
import sqlite3
from collections.abc import Callable
from datetime import UTC, datetime

from records import deliveries, fence, marks
from records.database import Database
from records.deliveries import Sent
from records.manifest import sha256
from records.notices import Notice
from records.problems import Problem
from records.settings import Settings

TIMEOUT_SECONDS = 15
LONGEST_PUSH_BYTES = 3500  # ntfy takes 4,096, with the title

log = logging.getLogger("dig")


class Outbox:
    def __init__(self, settings: Settings, db: Database) -> None:
        self.settings, self.db = settings, db
        self.channels: dict[str, Callable[[sqlite3.Row], Sent]] = {}
        self.gone = f"was told that the webhook {sha256(settings.webhook_url or '')[:12]} is gone"
        marks.put(db, self.gone, False)
        if settings.webhook_url:
            self.channels["webhook"] = self._webhook
        for url in settings.push_urls.split():
            _check_push(url)
            self.channels[f"push {url.partition(':')[0]} {sha256(url)[:6]}"] = functools.partial(_push, url)

    def send_due(self) -> None:
        deliveries.fill(self.db, list(self.channels))
        if self.settings.is_quiet(datetime.now(UTC)):
            return
        for delivery in deliveries.due(self.db):
            if delivery["state"] == "withdrawn":
                deliveries.drop(self.db, delivery, "A later change made it old news.")
            elif send := self.channels.get(delivery["channel"]):
                deliveries.record(self.db, delivery, Sent("unknown", "Dig stopped while it was sending.", retry=True))
                deliveries.record(self.db, delivery, sent := send(delivery))
                if sent.outcome != "delivered":
                    log.warning(
                        "The %s for job %s: %s. %s", delivery["channel"], delivery["job"], sent.outcome, sent.detail
                    )
            else:
                deliveries.drop(self.db, delivery, "The channel is no longer in the settings.")

    def _webhook(self, notice: sqlite3.Row) -> Sent:
        import httpx  # only those who use a channel should pay for its memory

        if marks.has(self.db, self.gone):
            return Sent("failed", "The receiver has answered 410 Gone. Restart Dig to try it again.")
        body, headers = _signed(notice, self.settings.webhook_secret or "")
        try:
            with httpx.stream(
                "POST",
                str(self.settings.webhook_url),
                content=body,
                headers=headers,
                timeout=TIMEOUT_SECONDS,
                trust_env=False,
            ) as response:
                status = response.status_code
        except (httpx.ConnectError, httpx.ConnectTimeout):
            return Sent("failed", "No connection could be made.", retry=True)
        except httpx.HTTPError:
            return Sent("unknown", "It was sent, and no answer came.", retry=True)
        marks.put(self.db, self.gone, status == 410)
        if response.is_success:
            return Sent("delivered", f"The answer was {status}.")
        return Sent("failed", f"The answer was {status}.", retry=status != 410)


def _signed(notice: sqlite3.Row, secret: str) -> tuple[str, dict[str, str]]:
    from standardwebhooks import Webhook

    data = Notice(**notice).model_dump() | {name: notice[name] for name in ("app", "conversation", "user")}
    happened = datetime.fromtimestamp(notice["created_at"], UTC).isoformat()
    body, now = (
        json.dumps({"type": f"research.{notice['kind']}", "timestamp": happened, "data": data}),
        datetime.now(UTC),
    )
    return body, {
        "Content-Type": "application/json",
        "webhook-id": notice["id"],
        "webhook-timestamp": str(int(now.timestamp())),
        "webhook-signature": Webhook(secret).sign(notice["id"], now, body),
    }


def _push(url: str, notice: sqlite3.Row) -> Sent:
    """A person reads this, so it has no fence."""
    import apprise

    title, *lines = notice["text"].split("\n")
    text = "\n".join(line for line in lines if not line.startswith((f"<{fence.TAG}", f"</{fence.TAG}")))
    body = text.encode()[:LONGEST_PUSH_BYTES].decode(errors="ignore")
    if apprise.Apprise(url).notify(title=title, body=body, body_format=apprise.NotifyFormat.TEXT):
        return Sent("delivered", "The push service took it.")
    return Sent("failed", "The push service did not take it.", retry=True)


def _check_push(url: str) -> None:
    import apprise

    logging.getLogger("apprise").disabled = True  # its messages can hold an address, and that a token
    if not apprise.Apprise.instantiate(url):
        raise Problem(
            "DIG_PUSH_URLS: Apprise does not know one of these addresses. Write them like ntfys://ntfy.sh/topic."
        )
