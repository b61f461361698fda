"""Who is signed in.

The cookie is random. Dig remembers only a hash of it together with the key's, so the session ends with the key.
"""

import secrets
import time

from api.service import Service
from records import keys, marks
from records.keys import Key
from records.manifest import sha256

SECONDS = 90 * 86400


def new_cookie() -> str:
    """It begins with the time of its end. Until `begin` gives it, it only ties the sign-in form to one browser."""
    return f"{int(time.time()) + SECONDS}.{secrets.token_urlsafe(32)}"


def begin(service: Service, secret: str) -> str:
    service.caller(secret)  # refuses a wrong key
    cookie = new_cookie()
    marks.put(service.db, _mark(cookie, sha256(secret)))
    return cookie


def key(service: Service, cookie: str) -> Key | None:
    for digest, candidate in _keys(service).items():
        if marks.has(service.db, _mark(cookie, digest)):
            return candidate if int(cookie.partition(".")[0]) > time.time() else None
    return None


def end(service: Service, cookie: str) -> None:
    for digest in _keys(service):
        marks.put(service.db, _mark(cookie, digest), present=False)


def form_token(cookie: str) -> str:
    return sha256(f"form {cookie}")


def _keys(service: Service) -> dict[str, Key]:
    apps = {row["sha256"]: Key(**row) for row in service.db.rows("SELECT * FROM keys WHERE revoked_at IS NULL")}
    return {sha256(service.owners_secret): keys.OWNERS} | apps


def _mark(cookie: str, digest: str) -> str:
    return f"session {sha256(f'{digest} {cookie}')}"
