"""Records what Claude Code's own web search found, so that the agent may save it."""

import json
from contextlib import suppress
from pathlib import Path
from typing import Any

from allowlist.desk import Desk
from allowlist.notebook import Notebook

LONGEST_QUERY = 1000


def record(desk: Desk, arguments: dict[str, Any], response: dict[str, Any]) -> None:
    hits = _hits(response)
    _give(desk.notebook, hits)
    desk.notebook.save()
    desk.log("search", query=query(arguments), hits=hits)


def recover(notebook: Notebook, home: Path) -> None:
    """Claude Code outlives a killed attempt by a moment, so its conversation may hold a search that Dig never saw."""
    for conversation in home.glob(f"projects/*/{notebook.session}.jsonl"):
        for line in conversation.read_bytes().splitlines():
            with suppress(ValueError):  # the kill may have cut the last line short
                if isinstance(response := json.loads(line).get("toolUseResult"), dict):
                    _give(notebook, _hits(response))


def query(arguments: dict[str, Any]) -> str:
    return str(arguments.get("query", ""))[:LONGEST_QUERY]


def _hits(response: dict[str, Any]) -> list[dict[str, str]]:
    """Only the structured hits give addresses. The prose was written by a model that had read the agent's query."""
    groups = [group for group in response.get("results", []) if isinstance(group, dict)]
    return [{"title": hit.get("title", ""), "url": hit["url"]} for group in groups for hit in group.get("content", [])]


def _give(notebook: Notebook, hits: list[dict[str, str]]) -> None:
    notebook.given = list(dict.fromkeys([*notebook.given, *(hit["url"] for hit in hits)]))
