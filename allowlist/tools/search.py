"""search: the owner's own SearXNG, in place of Claude Code's WebSearch."""

from typing import Literal

from pydantic import BaseModel, Field, ValidationError

from allowlist.desk import Desk
from allowlist.pages.page import Offline
from allowlist.pages.reader import reader_of
from allowlist.pages.urls import parsed
from allowlist.tool import Refusal, Tool
from records.fence import fence

HITS = 10
LONGEST_URL = 800
SECONDS = 30
INSTEAD = "Try once more. If it fails again, go on with the addresses you have, and say that search was not available."


class Arguments(BaseModel):
    query: str = Field(pattern=r"\S", max_length=500, description="A few words; `site:example.org` works.")
    language: str | None = Field(
        None, pattern=r"^[a-z]{2,3}(-[A-Za-z]{2})?$", description="Prefer pages in this language, such as ja or en."
    )
    time_range: Literal["day", "month", "year"] | None = Field(None, description="Only pages from the last …")


class Hit(BaseModel):
    url: str | None = None
    title: str | None = None
    content: str | None = None
    published: str | None = Field(None, alias="publishedDate")


class Results(BaseModel):
    results: list[Hit]
    unresponsive_engines: list[object] = []


async def search(desk: Desk, arguments: Arguments) -> str:
    # SearXNG reads a word that begins with "!" as an order to use another engine, or to redirect.
    query = " ".join(word.lstrip("!") for word in arguments.query.split())
    answer = await _ask(desk, {"q": query, **arguments.model_dump(exclude={"query"}, exclude_none=True)})
    if not answer.results and answer.unresponsive_engines:
        raise Refusal(f"The search failed: SearXNG's engines did not answer. {INSTEAD}")
    hits = [hit for hit in answer.results if _can_be_saved(desk, hit.url or "")][:HITS]
    desk.notebook.given = list(dict.fromkeys([*desk.notebook.given, *(hit.url for hit in hits if hit.url)]))
    desk.notebook.save()
    desk.log("search", query=query, hits=[{"title": _line(hit.title, 150), "url": hit.url} for hit in hits])
    if not hits:
        return "No hits. Try fewer or other words, or another language."
    listed = fence("\n\n".join(map(_describe, hits)))
    return f"Hits: {len(hits)}. A snippet cannot be quoted; save the promising pages with save_page.\n{listed}"


async def _ask(desk: Desk, parameters: dict[str, str]) -> Results:
    web = await reader_of(desk).web()
    import httpx  # loaded by now, and too slow to load when the attempt starts

    from allowlist.pages.failures import explain
    from allowlist.pages.web import USER_AGENT

    address = f"{(desk.searxng_url or '').rstrip('/').removesuffix('/search')}/search"
    try:
        async with httpx.AsyncClient(verify=web.tls, trust_env=False, timeout=SECONDS) as client:
            response = await client.get(
                address, params=parameters | {"format": "json"}, headers={"User-Agent": USER_AGENT}
            )
    except (httpx.HTTPError, httpx.InvalidURL) as error:
        for url in parsed([address]):
            if isinstance(await explain(error, url), Offline):
                desk.offline = True
        raise Refusal(f"The search failed: SearXNG (DIG_SEARXNG_URL) could not be reached. {INSTEAD}") from None
    return _results(response.status_code, response.content)


def _results(status: int, body: bytes) -> Results:
    if status == 403:
        raise Refusal(
            "The search failed: SearXNG answered 403. Its owner must add `json` to `search.formats` in settings.yml. "
            "Do not search again; go on with the addresses you have, and say so."
        )
    try:
        return Results.model_validate_json(body)
    except ValidationError:
        raise Refusal(f"The search failed: SearXNG answered {status}, without results in JSON. {INSTEAD}") from None


def _can_be_saved(desk: Desk, url: str) -> bool:
    return len(url) <= LONGEST_URL and any(not it.is_under(desk.allowlist.pages.blocked_hosts) for it in parsed([url]))


def _describe(hit: Hit) -> str:
    lines = [_line(hit.title, 150), hit.url, _line(f"{(hit.published or '')[:10]} {hit.content or ''}", 300)]
    return "\n".join(filter(None, lines))


def _line(text: str | None, most: int) -> str:
    return " ".join((text or "").split())[:most]


TOOL = Tool(
    name="search",
    description=(
        "Search the web. Returns up to ten hits with title, address and snippet; save_page can then fetch those "
        "addresses. Run several searches in one turn. To look inside a saved source, use read_source instead."
    ),
    arguments=Arguments,
    run=search,
    parallel=True,
)
