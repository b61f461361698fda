"""All that can be asked of Dig. The routes, the MCP tools, OpenAPI, permissions and the audit come from this list."""

from datetime import UTC, datetime

from api import shapes, telling
from api.operation import AnyOperation, Operation
from api.service import Caller
from records import audit, deliveries, events, holds, jobs, notices, steering
from records.brief import Brief
from records.job import OWNER, UNFINISHED, Job
from records.library import documents, passages, sections
from records.problems import Forbidden


def start_research(caller: Caller, given: Brief) -> shapes.Started:
    """Hand a question to Dig, which researches it on the web in the background for some minutes, checks every quote
    and writes a report.

    Answer light questions yourself. Use Dig when the answer needs several sources read and compared. The user's wish
    comes first, in any language: "ask Dig" or 「Digで調べて」 means use it; "just a quick look" or 「ざっと調べて」
    means do not, and answer yourself (with both, use the depth quick). It spends the owner's quota, so first look in
    earlier reports with search_reports, and settle with the user whatever is unclear: what, how deep and what for.

    It returns at once. Tell the user that it has started, and go on. Do not wait or poll: the result comes into this
    conversation as a notice.
    """
    brief = given.model_copy(update={"user": caller.user(given.user)})
    job_id = steering.submit(
        caller.db, caller.key, brief, caller.service.settings.max_unfinished, caller.idempotency_key
    )
    job = jobs.get(caller.db, job_id)
    earlier = [hit for hit in caller.service.library.alike(brief.question) if hit.id not in (job_id, brief.parent)]
    return shapes.Started(**dict(job), earlier=earlier)


def get_research(caller: Caller, given: shapes.Awaited) -> Job:
    """A job's state, with its summary once it is done, or its question if it has one.

    Use it when a notice names a job but not its summary, or when the user asks how a job is going. Never poll with it.
    For the details behind a summary, use read_report.
    """
    return jobs.get(caller.db, given.id)


def list_research(caller: Caller, given: shapes.Browsing) -> shapes.Jobs:
    """The jobs, newest first."""
    page = jobs.newest(caller.db, given.state, given.limit + 1, given.cursor)
    return shapes.Jobs(jobs=page[: given.limit], next=page[-2].id if len(page) > given.limit else None)


def follow_research(caller: Caller, given: shapes.Following) -> shapes.Timeline:
    """A job's timeline, as server-sent events. The stream ends when the job does."""
    finished = jobs.row(caller.db, given.id)["state"] not in UNFINISHED
    return shapes.Timeline(events=events.since(caller.db, given.id, given.after), finished=finished)


def read_report(caller: Caller, given: shapes.Reading) -> shapes.Report:
    """Read a finished report, as Markdown.

    Use it when the summary does not answer what the user now asks. A report is long: get its outline first, then the
    section that you need, which comes with its quotes.
    """
    document = caller.service.library.read(given.id)
    markdown = document.markdown
    if given.outline:
        markdown = sections.outline(markdown)
    elif given.section:
        markdown = sections.section(markdown, given.section)
    return shapes.Report(
        markdown=markdown[given.start :],
        checked=document.manifest is not None,
        edited=document.edited,
        title=document.title,
        path=documents.shown(document.path),
        manifest=document.manifest,
    )


def read_passage(caller: Caller, given: shapes.Leafing) -> passages.Passage:
    """A stretch of one of a report's saved sources, split at the quote, and whether that file is still as saved."""
    library = caller.service.library
    return passages.read(library.root, library.read(given.id), given.at, given.start)


def search_reports(caller: Caller, given: shapes.Query) -> shapes.Reports:
    """Search Dig's earlier reports and the user's own research notes, in English or Japanese. It does not search the
    web, and costs nothing.

    Use it before start_research, and when the user refers to earlier research. Mind each report's date.
    """
    library = caller.service.library
    hits = library.search(given.q, given.limit, given.offset)
    return shapes.Reports(reports=hits, unreadable=list(library.unreadable.values())[:10])


def reply_to_research(caller: Caller, given: shapes.Reply) -> Job:
    """Pass on the user's answer to a job that stopped to ask, which then goes on.

    Ask the user; never answer for them. To add to a finished job, use start_research with it as the parent.
    """
    if not (caller.key.assistant and jobs.row(caller.db, given.id)["app"] == OWNER):  # it is sent those questions
        _own(caller, given.id)
    steering.reply(caller.db, given.id, given.text)
    return jobs.get(caller.db, given.id)


def cancel_research(caller: Caller, given: shapes.OneJob) -> Job:
    """Stop an unfinished job for good. It leaves no report, so do it only when the user asks."""
    steering.cancel(caller.db, _own(caller, given.id))
    return jobs.get(caller.db, given.id)


def resume_research(caller: Caller, given: shapes.OneJob) -> Job:
    """Try a failed job again, from what it had gathered and with a new budget; or end a job's wait now."""
    steering.resume(caller.db, caller.key, _own(caller, given.id))
    return jobs.get(caller.db, given.id)


def approve_research(caller: Caller, given: shapes.OneJob) -> Job:
    """Let a job run that a key of the mode suggest has left."""
    steering.approve(caller.db, given.id)
    return jobs.get(caller.db, given.id)


def resume_queue(caller: Caller, given: shapes.Given) -> shapes.Released:
    """Try again now, whatever the queue or the shared folder was being waited for."""
    standing = holds.standing(caller.db)
    return shapes.Released(holds=standing, jobs=holds.release(caller.db, *holds.SHARED, "disk"))


def claim_notices(caller: Caller, given: shapes.Claim) -> shapes.Notices:
    """Lease the notices that are due to a conversation. Put them before the user's message, then acknowledge them.

    A claim with `wait` comes from a tab in which nobody is writing, so it takes no other tab's stray notices.
    """
    if given.wait and caller.service.settings.is_quiet(datetime.now(UTC)):
        return shapes.Notices(notices=[])
    owner = caller.service.settings.owner_user
    by = notices.Claimant(caller.key.name, given.conversation, given.user, owner, takes_strays=not given.wait)
    return shapes.Notices(notices=notices.claim(caller.db, by, given.lease_seconds))


def acknowledge_notices(caller: Caller, given: shapes.Receipt) -> shapes.Acknowledged:
    """Say that notices were handed over, so that they do not come back."""
    return shapes.Acknowledged(ids=notices.acknowledge(caller.db, caller.key.name, given.ids))


def list_deliveries(caller: Caller, given: shapes.Newest) -> shapes.Deliveries:
    """How the latest webhooks and pushes fared."""
    return shapes.Deliveries(deliveries=deliveries.newest(caller.db, given.limit))


def read_audit(caller: Caller, given: shapes.Newest) -> shapes.Audit:
    """The latest writes, and the refused ones, with the key that made each."""
    return shapes.Audit(lines=audit.newest(caller.db, given.limit))


def _own(caller: Caller, job_id: str) -> str:
    if jobs.row(caller.db, job_id)["app"] != caller.key.name and not caller.key.is_owner:
        raise Forbidden(f"Job {job_id} is another app's. Only that app and the owner may steer it.")
    return job_id


def _rests(job: Job) -> bool:
    return job.state not in ("queued", "running")


ALL: list[AnyOperation] = [
    START := Operation(start_research, "POST /v1/jobs", "spend", tell=telling.started),
    LIST := Operation(list_research, "GET /v1/jobs", "read"),
    GET := Operation(get_research, "GET /v1/jobs/{id}", "read", until=_rests, tell=telling.job),
    READ := Operation(read_report, "GET /v1/jobs/{id}/report", "read", tell=telling.report),
    PASSAGE := Operation(read_passage, "GET /v1/jobs/{id}/passage", "read"),
    FOLLOW := Operation(follow_research, "GET /v1/jobs/{id}/events", "read"),
    SEARCH := Operation(search_reports, "GET /v1/reports", "read", tell=telling.reports),
    REPLY := Operation(reply_to_research, "POST /v1/jobs/{id}/reply", "spend", tell=telling.job),
    CANCEL := Operation(cancel_research, "POST /v1/jobs/{id}/cancel", "write", tell=telling.job),
    RESUME := Operation(resume_research, "POST /v1/jobs/{id}/resume", "spend"),
    APPROVE := Operation(approve_research, "POST /v1/jobs/{id}/approve", "spend", owner_only=True),
    RELEASE := Operation(resume_queue, "POST /v1/queue/resume", "spend", owner_only=True),
    Operation(claim_notices, "POST /v1/notices/claim", "write", until=lambda leased: bool(leased.notices)),
    Operation(acknowledge_notices, "POST /v1/notices/ack", "write"),
    Operation(list_deliveries, "GET /v1/deliveries", "read", owner_only=True),
    Operation(read_audit, "GET /v1/audit", "read", owner_only=True),
]
