"""Results as an assistant's model reads them. Whatever the agent, a page or the share wrote stands inside a fence."""

from api import shapes
from records import news
from records.fence import fence
from records.job import Job
from records.library.shelf import Hit

LONGEST_REPORT = 30_000


def job(found: Job) -> str:
    return news.text(found)


def started(new: shapes.Started) -> str:
    lines = [news.text(new), "Tell the user, and go on. Do not wait or poll: a notice will bring the result."]
    if new.earlier:
        lines += [
            "Earlier reports look like the same question. Mention them; if one will do, offer to cancel this job."
        ]
        lines += [_hits(new.earlier)]
    return "\n".join(lines)


def report(found: shapes.Report) -> str:
    lines = [fence(found.markdown[:LONGEST_REPORT])]
    if len(found.markdown) > LONGEST_REPORT:
        lines += [f"It is cut short here. Ask again with start raised by {LONGEST_REPORT}, or get its outline."]
    if not found.checked:
        lines += ["This is a note of the user's own. Dig has checked nothing in it."]
    if found.edited:
        lines += ["This report was edited after Dig checked it."]
    return "\n".join(lines)


def reports(found: shapes.Reports) -> str:
    lines = ["No report holds all of those words. Try fewer, or the other language."]
    if found.reports:
        lines = [_hits(found.reports), "read_report takes these ids."]
    if found.unreadable:
        lines += ["These files of the user's could not be searched. Say so if one may matter:"]
        lines += [fence("\n".join(f"{file.path}: {file.detail}" for file in found.unreadable))]
    return "\n".join(lines)


def _hits(hits: list[Hit]) -> str:
    return fence("\n\n".join(f"{_about(hit)}: {hit.title}\n{hit.snippet}" for hit in hits))


def _about(hit: Hit) -> str:
    standing = ", edited" if hit.edited else "" if hit.checked else ", the user's own note, unchecked"
    return f"id {hit.id} ({hit.at.astimezone():%Y-%m-%d}{standing})"
