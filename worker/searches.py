"""Records what Claude Code's own web search found, so that the agent may save it."""

from typing import Any

from allowlist.desk import Desk

LONGEST_QUERY = 1000


def record(desk: Desk, arguments: dict[str, Any], response: dict[str, Any]) -> None:
    """Only the structured hits give addresses. The prose was written by a model that had read the agent's query."""
    groups = [group for group in response.get("results", []) if isinstance(group, dict)]
    hits = [{"title": hit.get("title", ""), "url": hit["url"]} for group in groups for hit in group.get("content", [])]
    desk.notebook.given += [hit["url"] for hit in hits]
    desk.notebook.save()
    desk.log("search", query=query(arguments), hits=hits)


def query(arguments: dict[str, Any]) -> str:
    return str(arguments.get("query", ""))[:LONGEST_QUERY]
