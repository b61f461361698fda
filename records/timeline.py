"""An event in a line of words, for the command line and the web pages."""

from collections import Counter
from collections.abc import Iterable
from contextlib import suppress

from records.brief import Language
from records.events import Event
from records.fence import disarm, disarmed_line
from records.phrases import Phrases

say = Phrases(__file__)


def describe(event: Event, language: Language) -> str | None:
    """None for an event that a person need not see. The line holds untrusted words, so show it as text."""
    with suppress(KeyError, TypeError):  # a timeline that was restored from the share may have been edited
        return _describe(event, language)
    return None


def _describe(event: Event, language: Language) -> str | None:
    data = event.data | {name: disarmed_line(text, 200) for name, text in event.data.items() if isinstance(text, str)}
    key = event.kind
    if event.kind == "state":
        key, data["detail"] = f"state_{data['state']}", disarm(event.data["detail"] or "")
    elif event.kind == "search":
        data["n"] = len(event.data["hits"])
    elif event.kind == "doubts":
        data["n"] = len(event.data["quotations"]) + len(event.data["figures"])
    elif event.kind == "read" and not data.get("find"):
        key = "read_on"
    elif event.kind == "refused" and str(data["why"]).startswith("No such tool"):
        key = "no_such_tool"
    return say(language, key, **data).strip() if key in say.table else None


def usage(events: Iterable[Event]) -> Counter[str]:
    """The model's turns, and the tokens that they read, read from the cache and wrote."""
    total: Counter[str] = Counter()
    for event in events:
        if event.kind == "turn":
            total.update({name: count for name, count in event.data.items() if isinstance(count, int)}, turns=1)
    return total
