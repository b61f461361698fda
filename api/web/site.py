"""The pages' addresses, and what every request for one passes through."""

import sqlite3
from collections.abc import Callable
from pathlib import Path
from urllib.parse import quote, urlencode

from pydantic import ValidationError
from starlette.concurrency import run_in_threadpool
from starlette.datastructures import MutableHeaders
from starlette.requests import Request
from starlette.responses import RedirectResponse, Response
from starlette.routing import Mount, Route, Router
from starlette.staticfiles import StaticFiles
from starlette.types import Message, Receive, Scope, Send

from api import gate
from api.service import Service
from api.web import door, reading, research
from api.web.view import page
from api.web.visit import LANGUAGE, Visit
from records.problems import Invalid, NotFound, Problem, Unauthorized, explain

Handler = Callable[[Visit], Response]

HEADERS = {
    "Content-Security-Policy": "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; "
    "connect-src 'self'; form-action 'self'; base-uri 'none'; frame-ancestors 'none'",
    "Referrer-Policy": "same-origin",  # with no-referrer, Dig's own forms would come with the Origin "null"
    "X-Content-Type-Options": "nosniff",
    "Cross-Origin-Opener-Policy": "same-origin",
    "Cross-Origin-Resource-Policy": "same-origin",
    "Cache-Control": "no-cache",
}


def _nowhere(visit: Visit) -> Response:
    raise NotFound("Dig has no page at this address.")


PAGES: dict[str, Handler] = {
    "GET /sign-in": door.form,
    "POST /sign-in": door.sign_in,
    "POST /sign-out": door.sign_out,
    "GET /": research.home,
    "POST /jobs": research.ask,
    "GET /jobs/{id}": research.job,
    "GET /jobs/{id}/events": research.events,
    "POST /jobs/{id}/{action}": research.steer,
    "GET /library": reading.library,
    "GET /reports/{id}": reading.report,
    "GET /reports/{id}/passage": reading.passage,
    "GET /{rest:path}": _nowhere,
}
OPEN = (door.form, door.sign_in)


class Site:
    def __init__(self, service: Service) -> None:
        self.service = service
        static = Mount("/static", StaticFiles(directory=Path(__file__).with_name("static")))
        self.router = Router([static, *(self._route(route, handler) for route, handler in PAGES.items())])

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        async def guarded(message: Message) -> None:
            if message["type"] == "http.response.start":
                for name, value in HEADERS.items():
                    MutableHeaders(scope=message).setdefault(name, value)
            await send(message)

        await self.router(scope, receive, guarded)

    def _route(self, route: str, handler: Handler) -> Route:
        method, path = route.split()

        async def endpoint(request: Request) -> Response:
            async with request.form(max_files=0) as form:
                visit = Visit(self.service, request, {name: str(value) for name, value in form.items()})
            return await run_in_threadpool(_respond, handler, visit)

        return Route(path, endpoint, methods=[method])


def _respond(handler: Handler, visit: Visit) -> Response:
    try:
        response = _admit(handler, visit)
    except ValidationError as error:
        response = _refusal(visit, Invalid(explain(error.errors())))
    except sqlite3.OperationalError as error:
        response = _refusal(visit, gate.unavailable(error))
    except Problem as problem:
        response = _refusal(visit, problem)
    if "lang" in visit.request.query_params:
        visit.remember(response, LANGUAGE, visit.language, seconds=400 * 86400)
    response.headers["Cache-Control"] = "no-store"
    return response


def _admit(handler: Handler, visit: Visit) -> Response:
    visit.identify()
    scope, is_stranger = visit.request.scope, not (visit.caller or handler in OPEN)
    if scope["method"] == "POST":
        if is_stranger:
            raise Unauthorized("Sign in, and send this again.")
        visit.check_form()
    elif is_stranger:
        wanted = f"{quote(scope['path'])}?{scope['query_string'].decode('latin-1')}".removesuffix("?")
        return RedirectResponse(f"/sign-in?{urlencode({'next': wanted})}", 303)
    return handler(visit)


def _refusal(visit: Visit, problem: Problem) -> Response:
    """What the user typed comes back with it, so that a long question is not lost."""
    typed = visit.form.get("question") or visit.form.get("text")
    return page(visit, "refusal", problem.status, problem=problem, typed=typed)
