"""The words in which a job's state reaches the user."""

from typing import Literal

from records.fence import disarmed_line, fence
from records.job import Job
from records.phrases import Phrases

Kind = Literal["done", "failed", "waiting", "question"]

say = Phrases(__file__)


def kind(job: Job) -> Kind:
    if job.state in ("done", "failed"):
        return "done" if job.state == "done" else "failed"
    return "question" if job.reason == "answer" else "waiting"


def text(job: Job) -> str:
    """The question, the agent's words inside a fence, then Dig's facts."""
    words = agents_words(job)
    parts = [headline(job), say(job.speaks, "question", question=question(job)), words and fence(words), closing(job)]
    return "\n".join(part for part in parts if part)


def headline(job: Job) -> str:
    return say(job.speaks, job.reason if job.reason in ("partial", "limit", "answer", "approval") else job.state)


def question(job: Job, width: int = 300) -> str:
    return disarmed_line(job.question, width)


def agents_words(job: Job) -> str:
    if not job.agent:
        return job.asks or ""
    gaps = [f"- {gap}" for gap in job.agent.gaps]
    return "\n".join([job.agent.summary, *([say(job.speaks, "gaps"), *gaps] if gaps else [])])


def closing(job: Job) -> str:
    sentences = _checks(job) if job.state == "done" else [job.detail or ""]
    if job.state == "queued":
        sentences.insert(0, say(job.speaks, "place", n=job.place))
    if job.state == "failed":
        sentences.append(say(job.speaks, "resume", id=job.id))
    folder = disarmed_line(job.folder or "")  # whoever can write to the share can rename it
    sentences.append(say(job.speaks, "folder" if folder else "job", id=job.id, folder=folder))
    return ("" if job.speaks == "ja" else " ").join(sentence for sentence in sentences if sentence)


def facts(job: Job) -> str:
    """Nothing here came from a person, a page or the agent."""
    seen = job.verified
    fields: dict[str, object] = {"job": job.id, "state": job.state, "reason": job.reason}
    if job.state == "done":
        fields |= {"sources": seen.sources, "quotes": seen.quotes}
        fields |= {
            "unchecked_quotations": len(seen.unchecked_quotations),
            "unbacked_figures": len(seen.unbacked_figures),
        }
    for name, moment in {"finished_at": job.finished_at, "retry_at": job.retry_at}.items():
        fields[name] = moment and moment.astimezone().isoformat(timespec="seconds")
    return " ".join(f"{name}={value}" for name, value in fields.items() if value is not None)


def _checks(job: Job) -> list[str]:
    seen = job.verified
    doubts = {"quotations": len(seen.unchecked_quotations), "figures": len(seen.unbacked_figures)}
    read = say(job.speaks, "sources", n=seen.sources)
    return [
        say(job.speaks, "quotes" if seen.quotes else "no_quotes", n=seen.quotes, read=read),
        *(say(job.speaks, name, n=count) for name, count in doubts.items() if count),
    ]
