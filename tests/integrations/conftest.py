import pytest

from records import keys
from tests.harness import Dig
from tests.integrations.broken import FAULTS, broken_dig


@pytest.fixture
def desk(tmp_path_factory):
    """The user's own computer: a cleared environment, a temporary home and a scripted model, with no Dig running."""
    with Dig(tmp_path_factory.mktemp("desk")) as desk:
        desk.env = {name: value for name, value in desk.env.items() if not name.startswith("DIG_")}
        yield desk


@pytest.fixture
def key(office):
    return keys.add(office.db, "chat", "auto")


@pytest.fixture(params=FAULTS)
def broken(request):
    with broken_dig(request.param) as url:
        yield url
