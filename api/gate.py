"""What every request passes first: the key, and the limit on its size."""

import asyncio
import json
import sqlite3
from collections.abc import Mapping
from dataclasses import dataclass

from starlette.datastructures import Headers
from starlette.responses import Response
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from api.service import Service
from records.problems import Problem, TooLarge, Unauthorized, Unavailable

KEYED = ("/v1", "/mcp", "/openapi.json")  # the web pages keep the key in a cookie, and check it themselves
LARGEST_BODY = 1_000_000
WHO = {"conversation": "X-Dig-Conversation", "user": "X-Dig-User"}


@dataclass
class Gate:
    app: ASGIApp
    service: Service

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            return await self.app(scope, receive, send)
        try:
            if scope["path"].startswith(KEYED):
                secret = bearer(Headers(scope=scope))
                scope.setdefault("state", {})["caller"] = await asyncio.to_thread(self.service.caller, secret)
            whole = [await _whole_body(receive)]
        except Problem as problem:
            return await refusal(problem)(scope, receive, send)
        except sqlite3.OperationalError as error:
            return await refusal(unavailable(error))(scope, receive, send)

        async def replay() -> Message:
            return whole.pop() if whole else await receive()

        return await self.app(scope, replay, send)


def refusal(problem: Problem) -> Response:
    headers = {"WWW-Authenticate": "Bearer"} if isinstance(problem, Unauthorized) else {}
    body = json.dumps({"detail": str(problem)}, ensure_ascii=False).encode(errors="replace")
    return Response(body, problem.status, headers, "application/json")


def unavailable(error: Exception) -> Problem:
    return Unavailable(f"Dig's database cannot be used just now ({error}). Check the disk of DIG_STATE_DIR.")


def bearer(headers: Mapping[str, str]) -> str:
    scheme, _, secret = headers.get("authorization", "").partition(" ")
    return secret.strip() if scheme.lower() == "bearer" else ""


def who(headers: Mapping[str, str]) -> dict[str, str]:
    """The conversation and the user, where headers set them. A front-end knows these better than its model does."""
    values = {field: headers.get(name, "").encode("latin-1").decode(errors="replace") for field, name in WHO.items()}
    return {field: value for field, value in values.items() if value}


async def _whole_body(receive: Receive) -> Message:
    body = bytearray()
    while (message := await receive())["type"] == "http.request":
        body += message.get("body", b"")
        if len(body) > LARGEST_BODY:
            raise TooLarge("The request's body is over 1 MB. Shorten it: a question may have 8,000 characters.")
        if not message.get("more_body"):
            return {"type": "http.request", "body": bytes(body)}
    return message
