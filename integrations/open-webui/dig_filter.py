"""
title: Dig
description: Puts Dig's notices before the user's next message, in the chat that asked.
version: 0.1.0
"""

import asyncio
import logging
from typing import Any

import httpx
from pydantic import BaseModel, Field

PATIENCE = 2  # seconds for a whole request; httpx's own timeout starts afresh with each byte

Json = dict[str, Any]
log = logging.getLogger(__name__)


class Filter:
    class Valves(BaseModel):
        url: str = Field("http://nas.local:8644", description="Dig's address, as Open WebUI's server reaches it.")
        key: str = Field(
            "", description="The key that Dig's MCP connection has.", json_schema_extra={"input": {"type": "password"}}
        )

    def __init__(self) -> None:
        self.valves = self.Valves.model_validate({})

    async def inlet(self, body: Json, __user__: Json, __metadata__: Json) -> Json:
        """Show the model what is due. An exception here would fail the user's turn."""
        try:
            if self.valves.key and is_users_turn(body, __metadata__):
                due = await self.post("claim", conversation=__metadata__["chat_id"], user=__user__["id"])
                if texts := {notice["id"]: notice["text"] for notice in due["notices"]}:
                    prepend(body["messages"][-1], texts)
                    __metadata__["dig_notices"] = texts
        except Exception as error:
            log.warning("No notices from Dig: %r", error)
        return body

    async def outlet(self, body: Json, __metadata__: Json) -> Json:
        """The model has answered. Open WebUI forgets what an inlet changes, and saves what an outlet does."""
        try:
            if (texts := __metadata__.pop("dig_notices", None)) and body["messages"][-1]["content"]:
                asked = [message for message in body["messages"] if message["role"] == "user"][-1]
                if asked.get("id"):  # a temporary chat's messages have none, and are not saved
                    prepend(asked, texts)
                await self.post("ack", ids=list(texts))
        except Exception as error:
            log.warning("Dig's notices will come again: %r", error)
        return body

    async def post(self, action: str, **body: object) -> Any:
        headers = {"Authorization": f"Bearer {self.valves.key}"}
        async with httpx.AsyncClient(base_url=self.valves.url, headers=headers) as http:
            response = await asyncio.wait_for(http.post(f"/v1/notices/{action}", json=body), PATIENCE)
        return response.raise_for_status().json()


def is_users_turn(body: Json, metadata: Json) -> bool:
    """Not a title, an automation, a call to the API or a continued answer; nor a channel, which others read."""
    chat = metadata.get("chat_id")
    unattended = any(metadata.get(name) for name in ("task", "automation_id", "internal"))
    return bool(chat and not chat.startswith("channel:") and not unattended and body["messages"][-1]["role"] == "user")


def prepend(message: Json, texts: dict[str, str]) -> None:
    notices, content = "\n\n".join(texts.values()), message["content"]
    if isinstance(content, list):
        message["content"] = [{"type": "text", "text": notices}, *content]
    else:
        message["content"] = f"{notices}\n\n{content}"
