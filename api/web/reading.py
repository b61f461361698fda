"""The pages of finished research: the library, a report and the saved pages that it quotes."""

from starlette.responses import Response

from api import operations
from api.web import prose
from api.web.view import page
from api.web.visit import Visit
from records.library import terms, unreadable
from records.library.passages import Passage

PAGE = 20


def library(visit: Visit) -> Response:
    query = visit.request.query_params
    given = operations.SEARCH.input.model_validate({"q": query.get("q", ""), "offset": query.get("offset", 0)})
    found = visit.perform(operations.SEARCH, q=given.q, offset=given.offset, limit=PAGE + 1)
    return page(
        visit,
        "library",
        q=given.q,
        hits=found.reports[:PAGE],
        unreadable={file.path: unreadable.say(visit.language, file.cause) for file in found.unreadable},
        earlier=max(0, given.offset - PAGE) if given.offset else None,
        later=given.offset + PAGE if found.reports[PAGE:] else None,
        split_at_words=terms.finder(terms.words(given.q) + terms.parts(given.q)).split,
    )


def report(visit: Visit) -> Response:
    """With `at`, the saved page stands beside it from the start: that is how a citation works without scripts."""
    name = visit.request.path_params["id"]
    found = visit.perform(operations.READ, id=name)
    beside = _passage(visit) if "at" in visit.request.query_params else None
    return page(visit, "report", name=name, report=found, body=prose.render(found, visit.language), passage=beside)


def passage(visit: Visit) -> Response:
    return page(visit, "passage", passage=_passage(visit))


def _passage(visit: Visit) -> Passage:
    name, query = visit.request.path_params["id"], visit.request.query_params
    return visit.perform(operations.PASSAGE, id=name, at=query.get("at"), start=query.get("start"))
