import re

import httpx
import pytest

from tests.harness import KEY
from tests.web.browser import chromium


class Person:
    """Uses the pages as a browser without scripts would."""

    def __init__(self, place):
        self.http = place.enter_context(httpx.Client(base_url=place.url, trust_env=False, timeout=30))
        self.get = self.http.get

    def token(self):
        return re.search(r'name="token" value="(\w+)"', self.get("/", follow_redirects=True).text)[1]

    def post(self, path, headers=None, **fields):
        return self.http.post(path, data={"token": self.token()} | fields, headers=headers)

    def signed_in(self, key=KEY):
        assert self.post("/sign-in", key=key).status_code == 303
        return self

    def buttons(self, path):
        return re.findall(r'formaction="/jobs/\w+/(\w+)"', self.get(path).text)


@pytest.fixture
def stranger(office):
    return Person(office)


@pytest.fixture
def owner(office):
    return Person(office).signed_in()


@pytest.fixture(scope="module")  # while Playwright is open, its thread can run no other event loop
def browser():
    with chromium() as browser:
        yield browser
