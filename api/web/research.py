"""The pages of research under way: the question box, the queue and a job's timeline."""

from collections.abc import Iterator
from contextlib import suppress
from functools import partial
from typing import get_args
from urllib.parse import urlencode

from anyio import from_thread
from starlette.responses import RedirectResponse, Response

from api import operations, rest, shapes
from api.operation import AnyOperation
from api.web.view import page
from api.web.visit import Visit
from records import holds, timeline
from records.brief import Checkpoint
from records.database import Database
from records.job import OWNER, UNFINISHED, Job
from records.keys import Key
from records.problems import NotFound, Problem

RECENT = 8
ACTIONS: dict[str, AnyOperation] = {
    "approve": operations.APPROVE,
    "reply": operations.REPLY,
    "resume": operations.RESUME,
    "release": operations.RELEASE,
    "cancel": operations.CANCEL,
}


def home(visit: Visit) -> Response:
    running, waiting, queued = (_jobs(visit, state, 1000) for state in ("running", "waiting", "queued"))
    queue = [*running, *reversed(waiting), *sorted(queued, key=lambda job: job.place or 0)]
    ended = [job for state in ("done", "failed", "cancelled") for job in _jobs(visit, state, RECENT)]
    recent = sorted(ended, key=lambda job: job.finished_at or job.created_at, reverse=True)[:RECENT]
    return page(visit, "home", queue=queue, recent=recent, actions=partial(actions, visit.service.db))


def ask(visit: Visit) -> Response:
    brief = {name: visit.form[name] for name in ("depth", "purpose", "language", "parent") if visit.form.get(name)}
    checkpoints = [name for name in get_args(Checkpoint) if name in visit.form]
    started = visit.perform(operations.START, question=visit.form.get("question", ""), checkpoints=checkpoints, **brief)
    earlier = urlencode([("like", hit.id) for hit in started.earlier])
    return RedirectResponse(f"/jobs/{started.id}?{earlier}".removesuffix("?"), 303)


def job(visit: Visit) -> Response:
    job_id = visit.request.path_params["id"]
    # The events come first: whatever happens between the two readings is then still to come in the page's stream.
    happened = visit.perform(operations.FOLLOW, id=job_id).events
    return page(
        visit,
        "job",
        job=visit.perform(operations.GET, id=job_id),
        lines=[(event, line) for event in happened if (line := timeline.describe(event, visit.language))],
        usage=timeline.usage(happened),
        last=happened[-1].id if happened else 0,
        earlier=dict(_earlier(visit)),
        actions=partial(actions, visit.service.db),
    )


def events(visit: Visit) -> Response:
    after = visit.request.headers.get("last-event-id") or visit.request.query_params.get("after", "0")
    given = shapes.Following.model_validate({"id": visit.request.path_params["id"], "after": after})
    return from_thread.run(rest.stream, visit.signed_in, given)


def steer(visit: Visit) -> Response:
    job_id, operation = visit.request.path_params["id"], ACTIONS.get(visit.request.path_params["action"])
    if not operation:
        raise NotFound("Dig has no such action.")
    found = visit.perform(operations.GET, id=job_id)
    fields = {"id": job_id, "text": visit.form.get("text", "")}
    visit.perform(operation, **{name: fields[name] for name in operation.input.model_fields})
    return RedirectResponse("/" if visit.form.get("back") == "home" else f"/jobs/{found.id}", 303)


def actions(db: Database, key: Key, job: Job) -> list[str]:
    """The buttons to show: those that would work now, for this key."""
    own = key.is_owner or job.app == key.name
    paused = job.state == "waiting" and job.reason != "approval" and (key.is_owner or job.reason not in holds.SHARED)
    fitting = {
        "approve": job.reason == "approval",
        "reply": job.reason == "answer" and (own or (key.assistant and job.app == OWNER)),
        "resume": own and (paused or job.state == "failed"),
        "release": job.place == 1 and job.detail is not None and bool(holds.standing(db)),
        "cancel": own and job.state in UNFINISHED,
    }
    return [name for name, fits in fitting.items() if fits and ACTIONS[name].permits(key)]


def _jobs(visit: Visit, state: str, limit: int) -> list[Job]:
    return visit.perform(operations.LIST, state=state, limit=limit).jobs


def _earlier(visit: Visit) -> Iterator[tuple[str, str]]:
    for name in visit.request.query_params.getlist("like")[:3]:
        with suppress(Problem):
            yield name, visit.perform(operations.READ, id=name).title
