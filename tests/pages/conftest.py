import asyncio

import pytest

from allowlist.pages.parser import Parser
from allowlist.pages.reader import reader_of
from tests.pages.site import Agent, Site, make_desk


@pytest.fixture(scope="package")
def runner():
    with asyncio.Runner() as runner:
        yield runner


@pytest.fixture(scope="package")
def parser(runner):
    """One parser process for all tests, since each takes a moment to start."""
    parser = Parser()
    yield parser
    runner.run(parser.close())


@pytest.fixture
def site():
    with Site() as site:
        yield site


@pytest.fixture
def other_site():
    with Site() as site:
        yield site


@pytest.fixture
def agent(tmp_path, site, runner, parser):
    desk = make_desk(tmp_path, private_hosts=[site.host])
    reader = reader_of(desk)
    own, reader.parser = reader.parser, parser
    yield Agent(desk, runner)
    reader.parser = own
    runner.run(desk.closing.aclose())
