import pytest

from tests.harness import Dig
from tests.office import Office


@pytest.fixture
def dig(tmp_path):
    """Nothing runs until the test calls `serve`."""
    with Dig(tmp_path) as dig:
        yield dig


@pytest.fixture(params=["alone", "with Redis"])
def served(dig, request):
    return dig.serve() if request.param == "alone" else dig.serve_as_on_a_nas()


@pytest.fixture
def office(tmp_path):
    with Office(tmp_path) as office:
        yield office
