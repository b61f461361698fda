"""A job as apps see it, and as its report folder remembers it."""

from typing import Literal

from pydantic import AwareDatetime, BaseModel, ConfigDict, Field

from records.brief import Brief, JobId

State = Literal["queued", "running", "waiting", "done", "failed", "cancelled"]
WaitReason = Literal["quota", "login", "model", "service", "disk", "allowlist", "answer", "approval"]
DoneReason = Literal["enough", "partial", "limit"]
FailReason = Literal["nothing_readable", "no_report", "report_rejected", "model_error", "time_limit", "crashed"]

OWNER = "owner"
UNFINISHED = ("queued", "running", "waiting")


class Findings(BaseModel):
    """What the agent says. Untrusted."""

    title: str
    summary: str
    enough: bool
    gaps: list[str] = []


class Verified(BaseModel):
    """What Dig saw."""

    searches: int = 0
    sources: int = 0
    quotes: int = Field(0, description="The checked quotes that the report cites.")
    refusals: int = 0
    unchecked_quotations: list[str] = Field([], description="Words set as a quotation that no cited source holds.")
    unbacked_figures: list[str] = Field([], description="Figures that no cited sentence holds.")


class Attempt(BaseModel):
    id: str
    started_at: AwareDatetime
    ended_at: AwareDatetime | None = None
    outcome: str | None = Field(None, description="The job's reason afterwards, or crashed, stopped or cancelled.")


class Job(Brief):
    model_config = ConfigDict(extra="ignore")

    id: JobId
    app: str = Field(OWNER, description="The name of the key that asked.")
    state: State
    reason: WaitReason | DoneReason | FailReason | None = None
    detail: str | None = Field(None, description="The cause of a wait or a failure, in plain words.")
    retry_at: AwareDatetime | None = None
    place: int | None = Field(None, description="The place of a queued job in the queue, from 1.")
    asks: str | None = Field(None, description="The agent's question while it waits for an answer. Untrusted.")
    created_at: AwareDatetime
    finished_at: AwareDatetime | None = None
    attempts: list[Attempt] = []
    folder: str | None = Field(None, description="The report's folder, within the shared folder.")
    agent: Findings | None = None
    verified: Verified = Verified()
