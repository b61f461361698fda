"""`job.json`, with which a report folder explains itself. Every later release must still read it."""

import hashlib
from typing import Literal

from pydantic import AwareDatetime, BaseModel, Field

from records.job import Job

MANIFEST = "job.json"
REPORT = "report.md"
TRACE = "trace.jsonl"


class Source(BaseModel):
    id: str = Field(pattern=r"^S[0-9]+$")
    url: str  # the final address, after redirects
    title: str
    fetched_at: AwareDatetime
    date: str | None = None  # as the page states it
    sha256: str  # of the saved text, in UTF-8

    @property
    def file(self) -> str:
        return f"sources/{self.id}.txt"


class Quote(BaseModel):
    id: str = Field(pattern=r"^Q[0-9]+$")
    source: str
    start: int  # in characters of the saved text
    end: int
    text: str  # the source's own wording
    sentence: str  # the saved text around it
    heading_row: str | None = None  # if it stands in a table
    page: int | None = None  # if it stands in a PDF
    translation: str | None = None  # the agent's


class Manifest(BaseModel):
    format: Literal[1] = 1
    job: Job
    sources: list[Source]
    quotes: list[Quote]  # those that the report cites
    report_sha256: str


def sha256(text: str) -> str:
    return hashlib.sha256(text.encode()).hexdigest()
