"""Has a model judge the draft's claims, in fresh conversations with one tool and no web access."""

from collections import Counter

from allowlist import grants
from allowlist.context import JobContext
from allowlist.tools import submit_verdicts
from dig.evidence.review import ReviewRequest, ReviewRequests
from dig.jobs.attempts import Failure
from dig.jobs.event_types import Reviewed, ReviewFailed
from worker.conversation import Conversation, Harness, Role

SECONDS = 10 * 60  # for one request
REMINDER = "Nobody reads your text. Call submit_verdicts now, with a verdict for each claim that has none."


async def review(harness: Harness, context: JobContext) -> None:
    """Get verdicts for the claims that have none. Each request's verdicts are stored as they come."""
    notebook = context.notebook
    if not ((before := notebook.draft) and before.unreviewed and context.budget.review):
        return
    seconds = max(SECONDS, context.budget.write_up_minutes * 60)  # the owner may allow a slow model more
    for request in ReviewRequests(notebook, before, context.brief.question, max_tokens=context.review_window.task):
        try:
            await Conversation(harness, context, _role(context, request)).run_task(request.message, seconds, REMINDER)
        except Failure as failure:
            context.log(ReviewFailed(failure.remark))
    if (draft := notebook.draft) and draft.verdicts != before.verdicts:
        harness.attempt.recovered_from("service")
        counts = Counter(draft.verdicts[claim.key].rating for claim in draft.claims if claim.key in draft.verdicts)
        context.log(Reviewed(counts["supported"], counts["partly"], counts["unsupported"], counts["contested"]))


def _role(context: JobContext, request: ReviewRequest) -> Role:
    def is_done() -> bool:
        assert context.notebook.draft
        return all(claim.key in context.notebook.draft.verdicts for claim in request.claims)

    tools = [submit_verdicts.tool(request)]
    return Role("reviewer", grants.prompt("review"), tools, is_done, context.budget.review_model)
