"""Why a job waits or failed, in plain words."""

from datetime import UTC, datetime

from records.brief import Language
from records.fence import disarm
from records.phrases import Phrases

say = Phrases(__file__)


def detail(language: Language, reason: str, cause: str = "", retry_at: float | None = None) -> str:
    when = f"{datetime.fromtimestamp(retry_at, UTC).astimezone():%Y-%m-%d %H:%M %Z}" if retry_at else ""
    sentence = say(language, reason, when=when)
    if cause in say.table:
        return sentence + say(language, cause)
    return f"{sentence} {disarm(cause)}".strip()
