"""What every operation works with."""

import threading
from collections.abc import Callable
from dataclasses import dataclass

from records import keys
from records.database import Database
from records.keys import Key
from records.library.shelf import Library
from records.settings import Settings


class Service:
    def __init__(self, settings: Settings, db: Database, wake: Callable[[], None] = lambda: None) -> None:
        """`wake` is called after each write, so that a job that has become due starts at once."""
        self.settings, self.db, self.wake = settings, db, wake
        self.library = Library(settings, db)
        self.owners_secret = keys.owners_secret(settings)
        self.stopping = threading.Event()

    def caller(self, secret: str) -> "Caller":
        return Caller(self, keys.identify(self.db, self.owners_secret, secret))


@dataclass(frozen=True)
class Caller:
    service: Service
    key: Key
    idempotency_key: str | None = None

    @property
    def db(self) -> Database:
        return self.service.db

    def user(self, name: str | None) -> str | None:
        """The owner is the user with no name, whatever a chat app calls them."""
        return None if name == self.service.settings.owner_user else name
