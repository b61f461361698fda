"""A web site on loopback, and a desk from which the tools may reach it."""

import asyncio
import threading
from contextlib import suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest

from allowlist import rules
from allowlist.desk import Desk
from allowlist.notebook import Notebook
from allowlist.tool import Refusal
from allowlist.tools import read_source, save_page, search
from records.brief import Brief

HTML = "text/html; charset=utf-8"


class Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        self.server.requests.append((self.path, self.headers))
        pages = self.server.pages
        page = pages.get(self.path) or pages.get(self.path.partition("?")[0]) or (404, {}, b"Not here")
        with suppress(ConnectionError):
            if answer := page(self) if callable(page) else page:
                self.answer(*answer)

    def answer(self, status, headers, body):
        self.send_response(status)
        for name, value in ({"Content-Length": len(body)} | headers).items():
            if value is not None:
                self.send_header(name, value)
        self.end_headers()
        self.wfile.write(body)

    def log_message(self, *_):
        pass


class Site(ThreadingHTTPServer):
    request_queue_size = 64

    def __init__(self, tls=None):
        super().__init__(("127.0.0.1", 0), Handler)
        if tls:
            self.socket = tls.wrap_socket(self.socket, server_side=True)
        self.pages, self.requests = {}, []
        self.host = f"127.0.0.1:{self.server_port}"
        self.url = f"http://{self.host}"
        threading.Thread(target=self.serve_forever, args=[0.005], daemon=True).start()

    def __exit__(self, *_):
        self.shutdown()
        self.server_close()

    @property
    def paths(self):
        return [path for path, _ in self.requests]

    def page(self, path, body, content_type=HTML, *, status=200, headers=None):
        body = body.encode() if isinstance(body, str) else body
        self.pages[path] = (status, {"Content-Type": content_type} | (headers or {}), body)
        return self.url + path

    def redirect(self, path, location, headers=None):
        return self.page(path, "", status=302, headers={"Location": location} | (headers or {}))


def make_desk(folder, question="What do the pages say?", pages=8, **hosts):
    """A desk whose events are kept in `desk.events`."""
    events = []
    allowlist = rules.load(None)
    budget = allowlist.depth["standard"].model_copy(update={"pages": pages})
    changes = {"pages": allowlist.pages.model_copy(update=hosts), "depth": {"standard": budget}}
    desk = Desk(
        Brief(question=question),
        allowlist.model_copy(update=changes),
        Notebook.open(folder),
        lambda kind, /, **data: events.append((kind, data)),
    )
    desk.events = events
    return desk


class Agent:
    """Calls the tools as the agent would, on one event loop."""

    def __init__(self, desk, runner):
        self.desk, self.notebook, self.run = desk, desk.notebook, runner.run

    def was_given(self, *urls):
        self.notebook.given += urls

    def allow(self, **hosts):
        allowlist = self.desk.allowlist
        self.desk.allowlist = allowlist.model_copy(update={"pages": allowlist.pages.model_copy(update=hosts)})

    def save(self, url):
        return self.run(save_page.TOOL.call(self.desk, {"url": url}))

    def save_hit(self, url):
        self.was_given(url)
        return self.save(url)

    def save_at_once(self, *urls):
        async def turn():
            calls = (save_page.TOOL.call(self.desk, {"url": url}) for url in urls)
            return [str(answer) for answer in await asyncio.gather(*calls, return_exceptions=True)]

        return self.run(turn())

    def read(self, source, **arguments):
        return self.run(read_source.TOOL.call(self.desk, {"source": source, **arguments}))

    def search(self, query, **arguments):
        return self.run(search.TOOL.call(self.desk, {"query": query, **arguments}))

    def text(self, source):
        return self.notebook.text(self.notebook.sources[source])

    def logged(self, kind):
        return [data for name, data in self.desk.events if name == kind]


def refusal(call, *arguments, **named):
    with pytest.raises(Refusal) as caught:
        call(*arguments, **named)
    return str(caught.value)
