"""The owner's key, and a key for each app. An app's key is stored only as its hash."""

import os
import re
import secrets
import tempfile
import time
from contextlib import suppress
from typing import Literal

from pydantic import AwareDatetime, BaseModel

from records.database import Database
from records.job import OWNER
from records.manifest import sha256
from records.problems import Conflict, Invalid, NotFound, Unauthorized
from records.settings import Settings

Mode = Literal["read", "suggest", "auto", "owner"]


class Key(BaseModel):
    name: str
    mode: Mode
    daily: int | None = None
    assistant: bool = False
    created_at: AwareDatetime | None = None
    revoked_at: AwareDatetime | None = None

    @property
    def is_owner(self) -> bool:
        return self.mode == "owner"


OWNERS = Key(name=OWNER, mode="owner")


def owners_secret(settings: Settings) -> str:
    if settings.api_key:
        return settings.api_key
    path = settings.state_dir / "owner.key"
    if not path.exists():
        settings.state_dir.mkdir(mode=0o700, parents=True, exist_ok=True)
        with tempfile.NamedTemporaryFile("w", dir=settings.state_dir) as draft, suppress(FileExistsError):
            print(_new_secret(), file=draft, flush=True)
            os.fsync(draft.fileno())
            path.hardlink_to(draft.name)  # of two processes that start together, the first wins
    return path.read_text().strip()


def identify(db: Database, owners: str, secret: str) -> Key:
    digest = sha256(secret)
    if secret and secrets.compare_digest(digest, sha256(owners)):
        return OWNERS
    if row := db.row("SELECT * FROM keys WHERE sha256 = ? AND revoked_at IS NULL", digest):
        return Key(**row)
    raise Unauthorized(
        "The key is missing, wrong or revoked. Send one as `Authorization: Bearer KEY`; `digr key show` prints the "
        "owner's, and `digr key add NAME` makes one for an app."
    )


def check_unrevoked(db: Database, key: Key) -> None:
    """For a request that has stayed open, as a long poll or a stream does."""
    row = db.row("SELECT * FROM keys WHERE name = ?", key.name)
    if not key.is_owner and (not row or Key(**row).created_at != key.created_at or row["revoked_at"]):
        raise Unauthorized("The key was revoked. Ask the owner for another.")


def add(db: Database, name: str, mode: Mode, daily: int | None = None, assistant: bool = False) -> str:
    """Return the new key's secret, which cannot be shown again. The name of a revoked key may be used anew."""
    if not re.fullmatch(r"[\w.-]{1,40}", name) or name == OWNER:
        raise Invalid(f"A key's name is up to 40 letters, digits, dots and hyphens, and is not '{OWNER}'.")
    if daily is not None and mode != "auto":
        raise Invalid("A daily count goes only with the mode auto.")
    if assistant and mode == "read":
        raise Invalid("The assistant's key claims notices, so its mode is suggest or auto.")
    secret = _new_secret()
    with db.transaction():
        if db.row("SELECT 1 FROM keys WHERE name = ? AND revoked_at IS NULL", name):
            raise Conflict(f"There is a key named {name} already. Revoke it, or choose another name.")
        if assistant:
            db.run("UPDATE keys SET assistant = 0")
        db.run(
            "REPLACE INTO keys VALUES (?, ?, ?, ?, ?, ?, NULL)",
            name,
            sha256(secret),
            mode,
            daily,
            assistant,
            time.time(),
        )
    return secret


def revoke(db: Database, name: str) -> None:
    if not db.run(
        "UPDATE keys SET revoked_at = ?, assistant = 0 WHERE name = ? AND revoked_at IS NULL", time.time(), name
    ):
        raise NotFound(f"No key in use is named {name}. `digr key list` shows them.")


def every(db: Database) -> list[Key]:
    return [Key(**row) for row in db.rows("SELECT * FROM keys ORDER BY created_at")]


def _new_secret() -> str:
    return f"dig_{secrets.token_hex(24)}"
