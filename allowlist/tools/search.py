"""search: the owner's own SearXNG, in place of any search that the harness has."""

from dataclasses import dataclass
from typing import Literal

from pydantic import BaseModel, Field, ValidationError

from allowlist import hits
from allowlist.addresses import site_allowed
from allowlist.context import JobContext
from allowlist.rules import SiteFilter
from allowlist.tool import Refusal, Tool
from dig.jobs.event_types import Searched, SearchFailed
from dig.text.fence import fence
from dig.text.markup import one_line
from dig.text.window import clip

MAX_HITS = 10
MAX_URL_LENGTH = 800
TIMEOUT_SECONDS = 30
RETRY_ADVICE = (
    "Try once more. If it fails again, go on with the addresses you have, and say that search was not available."
)
STOP_ADVICE = "Do not search again; go on with the addresses you have, and say so."
REMEDIES = {
    403: "Its owner must add `json` to `search.formats` in settings.yml.",
    429: "Its limiter allows four searches an hour. Its owner must set `server.limiter: false` in settings.yml, "
    "or add Dig's address to `pass_ip` in limiter.toml.",
}


class SearchArguments(BaseModel):
    query: str = Field(pattern=r"\S", max_length=500, description="A few words; `site:example.org` works.")
    language: str | None = Field(
        None, pattern=r"^[a-z]{2,3}(-[A-Za-z]{2})?$", description="Prefer pages in this language, such as ja or en."
    )
    time_range: Literal["day", "month", "year"] | None = Field(None, description="Only pages from the last …")


class SearxngHit(BaseModel):
    url: str | None = None
    title: str | None = None
    content: str | None = None
    published: str | None = Field(None, alias="publishedDate")


class SearxngResults(BaseModel):
    results: list[SearxngHit]
    unresponsive_engines: list[object] = []


@dataclass
class SearxngError(Exception):
    why: str
    advice: str = RETRY_ADVICE


async def search(context: JobContext, arguments: SearchArguments) -> str:
    # SearXNG reads a word that begins with "!" as an order to use another engine, or to redirect.
    query = " ".join(word.lstrip("!") for word in arguments.query.split())
    options = arguments.model_dump(exclude={"query"}, exclude_none=True)
    try:
        answer = await _ask(context, {"q": SiteFilter.of(context.brief).narrow(query), **options})
    except SearxngError as error:
        context.outcome.offline = True
        context.log(SearchFailed(query, f"DIG_SEARXNG_URL: {error.why}"))
        raise Refusal(f"The search failed: {error.why} {error.advice}", is_logged=True) from None
    found = [hit for hit in answer.results if _can_be_saved(context, hit.url or "")][:MAX_HITS]
    searched = Searched(query, [{"title": _line(hit.title, 150), "url": str(hit.url)} for hit in found])
    known = hits.record(context.notebook, searched)
    context.log(searched)
    if not found:
        return "No hits. Try fewer or other words, or another language."
    room = context.window.turn // (MAX_HITS + 1)
    new = [_describe(hit, it.label, room) for hit, it in zip(found, known, strict=True) if not it.was_described]
    listed = fence("\n".join(new)) if new else "Nothing is new."
    old = ", ".join(it.label for it in known if it.was_described)
    return f"{listed}\nThe other hits: {old}." if old else listed


async def _ask(context: JobContext, parameters: dict[str, str]) -> SearxngResults:
    tls = (await context.fetcher.client()).tls
    import httpx  # loaded by now, and too slow to load when the attempt starts

    from dig.fetching.http_client import USER_AGENT

    address = f"{(context.searxng_url or '').rstrip('/').removesuffix('/search')}/search"
    try:
        async with httpx.AsyncClient(verify=tls, trust_env=False, timeout=TIMEOUT_SECONDS) as client:
            response = await client.get(
                address, params=parameters | {"format": "json"}, headers={"User-Agent": USER_AGENT}
            )
    except (httpx.HTTPError, httpx.InvalidURL):
        raise SearxngError("SearXNG (DIG_SEARXNG_URL) could not be reached.") from None
    return _results(response.status_code, response.content)


def _results(status: int, body: bytes) -> SearxngResults:
    if status in REMEDIES:
        raise SearxngError(f"SearXNG answered {status}. {REMEDIES[status]}", STOP_ADVICE)
    try:
        answer = SearxngResults.model_validate_json(body)
    except ValidationError:
        raise SearxngError(f"SearXNG answered {status}, without results in JSON.") from None
    if not answer.results and answer.unresponsive_engines:
        raise SearxngError("SearXNG's engines did not answer.")
    return answer


def _can_be_saved(context: JobContext, url: str) -> bool:
    return len(url) <= MAX_URL_LENGTH and url.isprintable() and site_allowed(context, url)


def _describe(hit: SearxngHit, label: str, tokens: int) -> str:
    """A hit takes one line, which starts with its id and its address, so no page can pose as another."""
    address = clip(str(hit.url), tokens // 3)
    facts = [label, address, _line(hit.published, 10), _line(hit.title, 150), _line(hit.content, 300)]
    return one_line(clip(one_line(" · ".join(filter(None, facts))), tokens))


def _line(text: str | None, length: int) -> str:
    return " ".join((text or "").split())[:length]


TOOL = Tool(
    name="search",
    description=(
        "Search the web. Returns up to ten hits, each with id, address, date, title and snippet. Of a hit that another "
        "query has found before, it gives only the id."
    ),
    arguments=SearchArguments,
    run=search,
    parallel=True,
)
