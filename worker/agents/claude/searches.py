"""Claude Code's own web search: its arguments, its hits and its errors."""

import re
from collections.abc import Sequence
from copy import deepcopy
from typing import Any

from dig.formats.urls import HOST
from dig.jobs.brief import is_under
from dig.jobs.event_types import SearchHit
from worker.agents.agent import WebSearch

TOOL = "WebSearch"
MAX_QUERY_LENGTH = 1000
ERROR = re.compile(r"Web search error: (\w+)")
QUERY_ERRORS = ("invalid_input", "invalid_tool_input", "query_too_long", "max_uses_exceeded")  # the rest are outages
POSTPONED = "The job pauses here. Search again when it goes on."
CLOSED = re.compile(r"API Error: 400 The following domains are not accessible to our user agent: \[(.*?)\]")
SEARCH_AGAIN = "Dig leaves those sites out of every search from now on, and tells the user. Make that search again."
NO_SITE_LEFT = (
    "None of those sites can be searched. Search elsewhere if the brief allows, or use the addresses you have."
)


def query(arguments: dict[str, Any]) -> str:
    return str(arguments.get("query", ""))[:MAX_QUERY_LENGTH]


def hits(response: dict[str, Any]) -> list[SearchHit]:
    """Only the structured hits give addresses. The prose was written by a model that had read the agent's query."""
    return [{"title": hit.get("title") or "", "url": hit["url"]} for hit in _raw_hits(response)]


def labelled(response: dict[str, Any], labels: Sequence[str]) -> dict[str, Any]:
    """Return a copy of the response in which each hit's title starts with its label."""
    response = deepcopy(response)
    for hit, label in zip(_raw_hits(response), labels, strict=True):
        hit["title"] = f"{label} · {hit.get('title') or ''}"
    return response


def _raw_hits(response: dict[str, Any]) -> list[dict[str, str]]:
    groups = [group for group in response.get("results", []) if isinstance(group, dict)]
    return [hit for group in groups for hit in group.get("content", [])]


def error_code(response: object) -> str | None:
    """A search that failed inside a successful request has only a line of text, such as "…: unavailable"."""
    results = response.get("results", []) if isinstance(response, dict) and not hits(response) else []
    found = (ERROR.match(text) for text in results if isinstance(text, str))
    return next((match[1] for match in found if match), None)


def closed_sites(error: str) -> list[str]:
    """The sites for whose sake the service refused a search, since they shut out its crawler."""
    named = CLOSED.match(error)
    return [site for site in re.findall(r"'(.*?)'", named[1].lower()) if HOST.fullmatch(site)] if named else []


def within_sites(arguments: dict[str, Any], search: WebSearch) -> dict[str, Any] | None:
    """The search, narrowed to the brief's sites and without the closed ones. None if that leaves no site."""
    narrowed, closed = _within_brief(arguments, search), search.closed_sites()
    for name in ("allowed_domains", "blocked_domains"):
        if sites := narrowed.get(name):
            narrowed = narrowed | {name: [site for site in sites if not is_under(site.lower(), closed)]}
            if name == "allowed_domains" and not narrowed[name]:
                return None
    return narrowed


def _within_brief(arguments: dict[str, Any], search: WebSearch) -> dict[str, Any]:
    """The service takes a list to allow or a list to block, but not both."""
    only, never = ([site.lstrip(".") for site in sites] for sites in (search.only_sites, search.never_sites))
    if not (only or never):
        return arguments
    chosen = [host for host in arguments.get("allowed_domains") or [] if _stays_within(host, only, never)]
    if allowed := chosen or [site for site in only if not is_under(site, never)]:
        return {"query": arguments["query"], "allowed_domains": allowed}
    return {"query": arguments["query"], "blocked_domains": [*never, *(arguments.get("blocked_domains") or [])]}


def _stays_within(host: str, only: Sequence[str], never: Sequence[str]) -> bool:
    """Whether a search of the agent's choice of host, with its subdomains, finds only sites that the brief allows."""
    overlaps = is_under(host, never) or any(is_under(site, [host]) for site in never)
    return HOST.fullmatch(host.lower()) is not None and is_under(host, only or [host]) and not overlaps
