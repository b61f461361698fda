import asyncio
from datetime import UTC, datetime

import pytest

from allowlist import rules
from allowlist.desk import Desk
from allowlist.notebook import Guide, Notebook
from allowlist.tools import check_quotes, submit_report
from records import report
from records.brief import Brief
from records.job import Job, Verified
from records.manifest import Manifest, Source, sha256

NOON = datetime(2026, 5, 14, 12, tzinfo=UTC)


class Agent:
    """Calls the real tools, on sources whose text a test gives."""

    def __init__(self, folder, question="Will it rain?"):
        self.events = []
        self.notebook = Notebook.open(folder)
        self.desk = Desk(Brief(question=question), rules.load(None), self.notebook, self.log)

    def log(self, kind, /, **data):
        self.events.append((kind, data))

    def save(self, text, title="Forecast", date=None, composed=None):
        name = f"S{len(self.notebook.sources) + 1}"
        url = f"https://weather.example/{name.lower()}"
        source = Source(id=name, url=url, title=title, fetched_at=NOON, date=date, sha256=sha256(text))
        self.notebook.add_source(source, text, Guide(composed=composed))
        return name

    def check(self, *quotes, source="S1", translation=None):
        asked = [{"source": source, "quote": quote, "translation": translation} for quote in quotes]
        return asyncio.run(check_quotes.TOOL.call(self.desk, {"quotes": asked}))

    def cite(self, *sentences, **source):
        """Save a page of these sentences, and check each."""
        self.check(*sentences, source=self.save("\n\n".join(sentences), **source))

    def submit(self, report, **others):
        arguments = {"title": "Rain", "summary": "It will rain.", "report": report, "enough": True} | others
        return asyncio.run(submit_report.TOOL.call(self.desk, arguments))

    @property
    def draft(self):
        return self.notebook.draft

    def publish(self):
        """Make the notebook's folder a report folder, and return its report."""
        draft, sources = self.draft, list(self.notebook.sources.values())
        quotes = [self.notebook.quotes[name] for name in draft.cited]
        job = Job(
            **self.desk.brief.model_dump(),
            id="k3v9x2ab",
            state="done",
            reason="enough" if draft.findings.enough else "partial",
            created_at=NOON,
            finished_at=NOON,
            agent=draft.findings,
            verified=Verified(unchecked_quotations=draft.unchecked_quotations, unbacked_figures=draft.unbacked_figures),
        )
        text = report.render(job, draft.body, sources, quotes)
        manifest = Manifest(job=job, sources=sources, quotes=quotes, report_sha256=sha256(text))
        (self.notebook.folder / "report.md").write_bytes(text.encode())
        (self.notebook.folder / "job.json").write_bytes(manifest.model_dump_json().encode())
        return text


@pytest.fixture
def agent(tmp_path):
    return Agent(tmp_path)


@pytest.fixture
def japanese_agent(tmp_path):
    return Agent(tmp_path, "週末の東京の天気は？")
