"""The conversation in which the agent researches, writes its report, and later mends it."""

import asyncio
import time
from contextlib import suppress

from allowlist import drafting, grants
from allowlist.context import JobContext
from dig.jobs import events
from dig.jobs.attempts import Failure
from dig.jobs.event_types import DoubtsRaised, FinishRequested, Mending, Reminded, Replied, TimeUp
from worker import failures, prompts
from worker.conversation import Conversation, Harness, Role
from worker.kinds.research import Research
from worker.roles.reader import Readers


class NoChange(Exception):
    """The agent has ended the run without a report, since nothing that matters has changed. It holds its reason."""


class Researcher:
    def __init__(self, harness: Harness, context: JobContext, kind: Research) -> None:
        self.harness, self.attempt, self.context, self.kind = harness, harness.attempt, context, kind
        self.conversation: Conversation | None = None
        self.preloading: asyncio.Task[object] | None = None
        self.is_late = False

    async def write(self) -> None:
        """Run the agent until there is a draft, and enter the review. If the run fails after one was kept, use that."""
        notebook, failure = self.context.notebook, Failure("no_report")
        try:
            await self._resume_if_user_wrote()
            if not (notebook.no_change or notebook.draft) or self._has_unheard_replies():
                await self._research()
            while notebook.draft and not self.context.outcome.question:
                if self.attempt.begin_review(replies_heard=len(self.context.replies)):
                    return
                await self._tell(
                    f"{self._pending_messages()}\n\n{prompts.SUBMIT_AGAIN}", self._deadline(at_least_write_up=True)
                )
        except Failure as seen:
            failure = seen
        if notebook.no_change:
            raise NoChange(notebook.no_change)
        if self.context.outcome.question:
            await self.close()
            raise failures.answer_wait(self.context.outcome.question, self.context.messages_heard)
        if not notebook.draft:
            raise failures.without_report(self.attempt, self.context, failure)
        await self.close()  # its turn may be unfinished, so a mending must resume the conversation
        self.attempt.enter_phase("reviewing")

    async def mend(self) -> None:
        """Tell the agent its doubts and verdicts. Whatever it does then, the draft is final afterwards."""
        context, notebook = self.context, self.context.notebook
        draft = notebook.draft
        assert draft
        if draft.doubts:
            context.log(DoubtsRaised(draft.unchecked_quotations, draft.unbacked_figures))
        context.log(Mending())
        context.outcome.is_mending = True
        notebook.accept_draft(draft)  # which forgets what was sent back since
        with suppress(Failure):
            await self._tell(prompts.mend(context, draft), self._deadline(at_least_write_up=True))
        if (draft := notebook.draft) and not draft.final and draft.submission:
            notebook.accept_draft(drafting.build(context, draft.submission, final=True))
        await self.close()

    async def close(self) -> None:
        if conversation := self.conversation:
            self.conversation = None
            await conversation.close()

    def _has_unheard_replies(self) -> bool:
        draft = self.context.notebook.draft
        return draft is not None and draft.replies_heard < len(self.context.replies)

    async def _research(self) -> None:
        await self._tell("", self._deadline())
        if not self.context.finished and not self.context.notebook.draft:
            self.context.log(Reminded())
            await self._tell(f"{prompts.REMINDER} {self.kind.reminder}", self._deadline())
            turns = self.conversation.turns if self.conversation else 0  # any tool call would have made a third
            if turns == 2 and not (self.context.finished or self.context.notebook.pages):
                raise Failure("no_report", cause="no_tool_calls")

    async def _tell(self, text: str, deadline: float) -> None:
        """Start the agent if it is not running, in which case the message begins with the whole brief."""
        self.context.outcome.is_over = False
        if not (conversation := self.conversation):
            conversation = self.conversation = Conversation(self.harness, self.context, self._role())
            resumed = await conversation.start()
            self._read_replies()
            text = f"{self._opening(resumed)}\n\n{text}"
        await conversation.tell(text.strip(), deadline)
        if await self._resume_if_user_wrote():
            await self._tell(f"{self._pending_messages()}\n\n{prompts.NOT_STOPPED}", deadline)

    async def _resume_if_user_wrote(self) -> bool:
        """Take back a question or a finding of no change that was made without the user's latest words."""
        notebook, outcome = self.context.notebook, self.context.outcome
        if outcome.question:
            await self.close()  # so that the conversation is whole on disk when the answer comes
            if self.context.messages_heard < self.attempt.user_messages:
                outcome.question = None
                return True
        if notebook.no_change and self.attempt.user_messages:
            notebook.set_no_change(None)
            return True
        return False

    def _role(self) -> Role:
        context, granted = self.context, grants.granted(self.context, Readers(self.harness, self.context))
        return Role(
            "researcher",
            grants.instructions(self.harness.settings.procedure),
            [*granted.own, *self.kind.tools],
            is_done=lambda: context.finished,
            web_search=granted.web_search,
            session=context.notebook.session,
            on_session=self._keep_session,
            pending_messages=self._pending_messages,
            recap=lambda: f"{prompts.RECAP}\n\n{self._opening(resumed=False)}",
        )

    def _opening(self, resumed: bool) -> str:
        if not resumed:
            self.context.notebook.forget_shown_hits()
        return f"{prompts.opening(self.attempt, self.context, resumed=resumed)}\n\n{self.kind.briefing}".strip()

    def _deadline(self, at_least_write_up: bool = False) -> float:
        left = self.context.budget.minutes * 60 - (time.monotonic() - self.context.began)
        research = max(left, 0) if at_least_write_up else left
        return time.monotonic() + research + self.context.budget.write_up_minutes * 60

    def _keep_session(self, session: str) -> None:
        self.context.notebook.keep_session(session)
        self.preloading = self.preloading or asyncio.create_task(self.context.fetcher.preload())

    def _pending_messages(self) -> str:
        """What the agent has not heard yet: the user's replies, and that it must write up."""
        context, knew_to_finish = self.context, self.context.outcome.must_finish
        news = [prompts.reply(text) for text in self._read_replies()]
        if context.outcome.must_finish and not knew_to_finish:
            news.append(prompts.FINISH)
        elif context.seconds_left <= 0 and not (self.is_late or knew_to_finish or context.outcome.is_mending):
            self.is_late = True
            context.notebook.note_budget_spent()
            context.log(TimeUp())
            news.append(prompts.time_up(context))
        return "\n\n".join(news)

    def _read_replies(self) -> list[str]:
        """Bring the context up to date with what the user has said. Return the new replies."""
        said = events.of_type(self.attempt.db, self.attempt.job_id, Replied, FinishRequested)
        new = [event.text for event in said if isinstance(event, Replied)][len(self.context.replies) :]
        self.context.replies.extend(new)
        self.context.outcome.must_finish = FinishRequested() in said
        return new
