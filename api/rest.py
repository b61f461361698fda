"""Serves each operation as a REST route, from which FastAPI writes the OpenAPI document."""

import asyncio
import dataclasses
from collections.abc import AsyncIterator, Iterator
from inspect import Parameter, Signature
from typing import Annotated, Any

from fastapi import APIRouter, Body, Header, Path, Query, Request, Response, Security
from fastapi.responses import StreamingResponse
from fastapi.security import HTTPBearer
from pydantic import BaseModel, create_model

from api import gate, operations, shapes
from api.operation import AnyOperation
from api.service import Caller
from records.problems import Unauthorized

MEDIA_TYPES: dict[type, str] = {shapes.Report: "text/markdown", shapes.Timeline: "text/event-stream"}
KEEP_ALIVE_SECONDS = 15


class Refusal(BaseModel):
    detail: str


def router() -> APIRouter:
    refusals: dict[int | str, dict[str, Any]] = {
        status: {"model": Refusal, "description": "The cause, and what to do."} for status in ("4XX", 503)
    }
    routes = APIRouter(dependencies=[Security(HTTPBearer())], responses=refusals)
    for operation in operations.ALL:
        method, path = operation.route.split()
        media_type = MEDIA_TYPES.get(operation.output)
        routes.add_api_route(
            path,
            _endpoint(operation),
            methods=[method],
            name=operation.name,
            operation_id=operation.name,
            description=operation.description,
            status_code=202 if operation is operations.START else 200,
            response_model=None if media_type else operation.output,
            openapi_extra={"x-effect": operation.effect},
            **_text(media_type) if media_type else {},
        )
    return routes


async def stream(caller: Caller, given: shapes.Following) -> StreamingResponse:
    await operations.FOLLOW.answer(caller, given)  # so that an unknown job is refused before the stream begins
    headers = {"Cache-Control": "no-store", "X-Accel-Buffering": "no"}
    return StreamingResponse(_events(caller, given), media_type="text/event-stream", headers=headers)


def _endpoint(operation: AnyOperation) -> Any:
    model = operation.input

    async def endpoint(request: Request, body: BaseModel | None = None, **values: Any) -> Any:
        caller = dataclasses.replace(request.state.caller, idempotency_key=values.get("idempotency_key"))
        fields = values | dict(body or {}) | gate.who(request.headers)
        if values.get("last_event_id"):
            fields["after"] = values["last_event_id"]
        given = model.model_validate({name: value for name, value in fields.items() if name in model.model_fields})
        if operation is operations.FOLLOW:
            return await stream(caller, given)
        result = await _unless_gone(request, asyncio.ensure_future(operation.answer(caller, given)))
        return _markdown(result) if isinstance(result, shapes.Report) else result

    endpoint.__signature__ = Signature(list(_parameters(operation)))  # type: ignore[attr-defined]
    return endpoint


def _parameters(operation: AnyOperation) -> Iterator[Parameter]:
    """`id` stands in the path; the other fields in the query of a GET, or in the body of a POST."""
    fields: dict[str, Any] = dict(operation.input.model_fields)
    yield _parameter("request", Request)
    if path := fields.pop("id", None):
        yield _parameter("id", Annotated[path.rebuild_annotation(), Path(description=path.description)])
    if operation.route.startswith("GET"):
        for name, field in fields.items():
            yield _parameter(
                name, Annotated[field.rebuild_annotation(), Query(description=field.description)], field.default
            )
    elif fields:
        rest: dict[str, Any] = {name: (field.annotation, field) for name, field in fields.items()}
        body = create_model(operation.input.__name__, __base__=shapes.Given, **rest) if path else operation.input
        required = any(field.is_required() for field in fields.values())
        yield _parameter("body", Annotated[body, Body()], Parameter.empty if required else None)
    yield from _headers(operation)


def _headers(operation: AnyOperation) -> Iterator[Parameter]:
    names = ["x_dig_conversation", "x_dig_user"] if "conversation" in operation.input.model_fields else []
    for name in names + ["idempotency_key"] * (operation is operations.START):
        yield _parameter(name, Annotated[str, Header(max_length=600)], None)
    if operation is operations.FOLLOW:
        yield _parameter("last_event_id", Annotated[shapes.Count, Header()], None)


def _parameter(name: str, annotation: Any, default: Any = Parameter.empty) -> Parameter:
    return Parameter(name, Parameter.KEYWORD_ONLY, annotation=annotation, default=default)


def _text(media_type: str) -> dict[str, Any]:
    return {"response_class": Response, "responses": {200: {"content": {media_type: {}}}}}


def _markdown(report: shapes.Report) -> Response:
    headers = {"X-Dig-Checked": str(report.checked).lower(), "X-Dig-Edited": str(report.edited).lower()}
    return Response(
        report.markdown, media_type="text/markdown", headers=headers | {"X-Content-Type-Options": "nosniff"}
    )


async def _unless_gone(request: Request, answer: asyncio.Future[Any]) -> Any:
    """Stop waiting for a client that has left, or its long poll would lease a notice that nobody receives."""

    async def gone() -> None:
        while (await request.receive())["type"] != "http.disconnect":
            pass

    leaving = asyncio.ensure_future(gone())
    await asyncio.wait([answer, leaving], return_when=asyncio.FIRST_COMPLETED)
    leaving.cancel()
    return Response(status_code=499) if answer.cancel() else answer.result()


async def _events(caller: Caller, given: shapes.Following) -> AsyncIterator[str]:
    quiet = 0.0
    while not caller.service.stopping.is_set():
        try:
            timeline = await operations.FOLLOW.answer(caller, given)
        except Unauthorized:
            return
        for event in timeline.events:
            yield f"id: {event.id}\ndata: {event.model_dump_json()}\n\n"
            given.after, quiet = event.id, 0
        if timeline.finished or not given.follow:
            return
        if quiet > KEEP_ALIVE_SECONDS:
            yield ": still here\n\n"
            quiet = 0
        await asyncio.sleep(0.2)
        quiet += 0.2
