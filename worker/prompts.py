"""What Dig says to the agent about one job. All that is the same for every job is in the system prompt, and cached."""

from collections.abc import Iterator
from datetime import datetime

from allowlist.desk import Desk
from allowlist.notebook import Notebook
from records import events
from records.attempts import Running
from records.fence import fence

RESUMED = (
    "The job was paused. Carry on from where you were. "
    "A call that was interrupted, or that failed for want of a connection, is worth making again."
)
REMINDER = (
    "You stopped without a report, and nobody reads this conversation. Call submit_report now with what you have. "
    "If the pages do not answer the question, say so there, with enough set to false."
)


def opening(attempt: Running, desk: Desk, *, resumed: bool) -> str:
    """Whole in itself, since a conversation that was cut off may have lost its last moments, or all of them."""
    parts = [_brief(desk), *_gathered(desk.notebook), *_talk(attempt)]
    if resumed:
        parts.insert(0, RESUMED)
    elif desk.notebook.earlier:
        parts.append(
            "This follows up on the report below. Build on it, and answer the new question. Its sources are saved: "
            f"check any quote that you want to cite, and save a page anew if it may have changed.\n"
            f"{fence(desk.notebook.earlier)}"
        )
    return "\n\n".join(parts)


def time_up(desk: Desk) -> str:
    return (
        "Your time for research is up. Search and save no more. Check the quotes that you need, and call "
        f"submit_report within {desk.budget.write_up_minutes:g} minutes, naming what is still unknown in gaps."
    )


def _brief(desk: Desk) -> str:
    brief, now = desk.brief, datetime.now().astimezone()
    minutes, pages = max(0, desk.seconds_left / 60), max(0, desk.budget.pages - desk.notebook.pages)
    lines = {
        "Now": f"{now:%A %Y-%m-%d %H:%M}, in the user's time zone, {now:%Z} (UTC{now:%z})",
        "Depth": f"{brief.depth}, with {minutes:.0f} minutes and {pages} pages left",
        "Language": brief.language or "that of the question",
        "Checkpoints": ", ".join(brief.checkpoints) if "ask_user" in desk.allowlist.tools else None,
        "Open hosts": ", ".join(desk.allowlist.pages.open_hosts),
        "Purpose": brief.purpose,
        "Question": brief.question,
    }
    return "# Brief\n" + "\n".join(f"{name}: {value}" for name, value in lines.items() if value)


def _gathered(notebook: Notebook) -> Iterator[str]:
    sources = [
        f"{source.id} {source.title[:100]} {source.url} (saved {source.fetched_at:%Y-%m-%d})"
        for source in notebook.sources.values()
    ]
    quotes = [f"{quote.id} in {quote.source}: {quote.text[:200]}" for quote in notebook.quotes.values()]
    if sources:
        yield "Already saved and checked. Use read_source and these ids:\n" + fence("\n".join(sources + quotes))
    if notebook.draft:
        yield "Dig has kept a report of yours. Submit a better one, or stop and that one is published."


def _talk(attempt: Running) -> Iterator[str]:
    talk = [event for event in events.since(attempt.db, attempt.job_id) if event.kind in ("asked", "reply")]
    for event, after in zip(talk, [*talk[1:], None], strict=False):
        if event.kind == "asked":
            reply = after.data["text"] if after and after.kind == "reply" else None
            answer = f"They answered: {reply}" if reply else "No answer came. Decide alone."
            yield f"You asked the user:\n{fence(event.data['text'])}\n{answer}"
