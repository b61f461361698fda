"""Follows an address to its page, with the connections and the parser process that one attempt shares."""

import asyncio
from collections import defaultdict
from typing import TYPE_CHECKING
from weakref import WeakKeyDictionary

from allowlist.desk import Desk
from allowlist.pages.addresses import Address, is_private, onward
from allowlist.pages.page import Moved, Page, Unreadable
from allowlist.pages.parser import Parser
from allowlist.pages.urls import Url
from allowlist.rules import Hosts

if TYPE_CHECKING:
    from allowlist.pages.web import Web

MOST_REDIRECTS = 10
MOST_AT_ONCE = 12  # each may hold a download of the greatest size


class Reader:
    def __init__(self) -> None:
        self.parser = Parser()
        self.turns = defaultdict[str, asyncio.Lock](asyncio.Lock)  # calls for one address go one after another
        self._web: Web | None = None
        self._loading = asyncio.Lock()
        self._slots = asyncio.Semaphore(MOST_AT_ONCE)

    async def web(self) -> "Web":
        async with self._loading:
            self._web = self._web or await asyncio.to_thread(_load_web)
        return self._web

    async def warm(self) -> "Web":
        await self.parser.start()
        return await self.web()

    async def read(self, hosts: Hosts, address: Address) -> tuple[Url, Page]:
        """The page, and the address at which it was found."""
        web = self._web if self._web and self.parser.process else await self.warm()
        url, visit = address.url, web.visit()
        async with self._slots:
            for _ in range(MOST_REDIRECTS + 1):
                answer = await web.get(url, visit, private=is_private(hosts, url))
                page = answer if isinstance(answer, Moved) else await self.parser.parse(answer)
                if isinstance(page, Page):
                    return url, page
                url = onward(hosts, address, url, page.location)
        raise Unreadable(f"It redirects more than {MOST_REDIRECTS} times.")

    async def close(self) -> None:
        await self.parser.close()
        if self._web:
            await self._web.close()


_readers = WeakKeyDictionary[Desk, Reader]()


def reader_of(desk: Desk) -> Reader:
    if desk not in _readers:
        _readers[desk] = Reader()
        desk.closing.push_async_callback(_readers[desk].close)
    return _readers[desk]


def _load_web() -> "Web":
    """httpx and the certificates are slow to load, so an attempt starts without them."""
    from allowlist.pages.web import Web

    return Web()
