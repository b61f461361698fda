"""Signing in and out."""

import re

from starlette.responses import RedirectResponse, Response

from api.web import sessions
from api.web.view import page
from api.web.visit import SESSION, Visit
from records.problems import Unauthorized

OWN_PAGE = re.compile(r"/(?![/\\])[!-~]*")


def form(visit: Visit) -> Response:
    wanted = _own_page(visit.request.query_params.get("next", ""))
    if visit.caller:
        return RedirectResponse(wanted, 303)
    if visit.cookie:
        return page(visit, "sign_in", next=wanted, wrong=False)
    visit.cookie = sessions.new_cookie()
    response = page(visit, "sign_in", next=wanted, wrong=False)
    visit.remember(response, SESSION, visit.cookie)
    return response


def sign_in(visit: Visit) -> Response:
    wanted = _own_page(visit.form.get("next", ""))
    try:
        cookie = sessions.begin(visit.service, visit.form.get("key", "").strip())
    except Unauthorized:
        return page(visit, "sign_in", 401, next=wanted, wrong=True)
    response = RedirectResponse(wanted, 303)
    visit.remember(response, SESSION, cookie)
    return response


def sign_out(visit: Visit) -> Response:
    sessions.end(visit.service, visit.cookie)
    response = RedirectResponse("/sign-in", 303)
    visit.remember(response, SESSION, "", seconds=0)
    return response


def _own_page(address: str) -> str:
    return address if OWN_PAGE.fullmatch(address) else "/"
