import random
import threading
import time

import pytest

from allowlist import links
from allowlist.tools import read_many, submit_passages
from dig.evidence.notebook import Notebook
from dig.evidence.passages import Reference, SourceIndex
from dig.evidence.reading import MAX_LENGTH
from dig.formats.page import Page
from testkit.model import passages_in
from tests.site import refusal


class Readers:
    """They choose the passages that hold `word`, through the real tool."""

    def __init__(self, agent):
        self.agent, self.word, self.messages, self.stop_after, self.extra = agent, "units", [], None, []

    async def read(self, plan):
        failed = set()
        for request in plan.requests("How many?"):
            if self.must_stop():
                break
            self.messages.append(request.message)
            chosen = [name for name, words in passages_in(request.message).items() if self.word in words]
            await submit_passages.tool(request).call(self.agent.context, {"passages": chosen + self.extra})
            self.agent.notebook.spend_reading(sum(part.length for part in request.parts))
            failed |= set(request.shown) if request.chosen is None else set()
        return failed

    def must_stop(self):
        return len(self.messages) == self.stop_after

    def __call__(self, ask="the recalled units", **arguments):
        return self.agent.run(read_many.tool(self).call(self.agent.context, {"ask": ask, **arguments}))


@pytest.fixture
def readers(agent):
    set_budget(agent, pages=60)
    return Readers(agent)


def set_budget(agent, **changes):
    budget = agent.context.budget.model_copy(update=changes)
    agent.change(allowlist=agent.context.allowlist.model_copy(update={"depth": {"standard": budget}}))


def filler(seed, count=6):
    words = random.Random(seed).choices(["river", "town", "boat", "hill", "market", "winter", "bridge"], k=count * 12)
    return [f"The {' '.join(words[at : at + 12])}." for at in range(0, len(words), 12)]


def article(site, number, fact=True):
    lines = [*filler(number), *[f"Maker {number} recalls {number}00 units."] * fact, *filler(-number - 1)]
    return site.page(f"/{number:02}", f"<h1>News {number}</h1>" + "".join(f"<p>{line}</p>" for line in lines))


def listing(agent, site, count):
    urls = [article(site, number) for number in range(1, count + 1)]
    items = "".join(f"<li><a href={url}>Maker {number}</a>" for number, url in enumerate(urls, 1))
    agent.save_hit(site.page("/list", f"<main><p>{' '.join(filler(0))}</p><ul>{items}</ul></main>"))
    site.requests.clear()
    return urls


def test_the_agent_gets_what_was_chosen_and_is_told_of_the_rest(agent, site, readers):
    agent.was_given(*(urls := [article(site, 1), article(site, 2, fact=False), f"{site.url}/gone"]))
    answer = readers(urls=[*urls, f"{site.url}/made-up"])
    first, second = (agent.notebook.saved_as[key] for key in sorted(agent.notebook.saved_as))
    assert passages_in(answer) == {
        f"{first}.1": "News 1",
        f"{first}.8": "Maker 1 recalls 100 units.",
        f"{second}.1": "News 2",
    }
    assert f"Nothing was chosen in {second}." in answer
    assert "404" in answer.partition("/gone")[0].rpartition("Not saved.")[2]
    assert "gave that address" in answer.partition("/made-up")[0].rpartition("Not saved.")[2]
    assert agent.notebook.was_shown(Reference(first, 8, 8))
    assert not agent.notebook.was_shown(Reference(first, 7, 7))
    assert [line in readers.messages[0] for line in filler(1) + filler(-3)] == [True] * 12


def test_pages_are_fetched_in_digs_order_and_two_at_a_time_from_one_host(agent, site, readers):
    under_way, most, lock = [0], [0], threading.Lock()

    def slowly(page):
        def answer(_):
            with lock:
                under_way[0] += 1
                most[0] = max(most[0], under_way[0])
            time.sleep(0.02)
            with lock:
                under_way[0] -= 1
            return page

        return answer

    agent.was_given(*(urls := [article(site, number) for number in range(12)]))
    site.pages = {path: slowly(page) for path, page in site.pages.items()}
    readers(urls=urls[::-1])
    assert most[0] <= 2
    assert max(int(path[1:]) - place for place, path in enumerate(site.paths)) <= 1


def test_the_same_call_fetches_and_reads_nothing_twice_even_in_a_later_attempt(agent, site, readers):
    agent.was_given(*(urls := [*(article(site, number) for number in range(25)), f"{site.url}/gone"]))
    readers.stop_after = 1
    assert "Reading was interrupted before S" in readers(urls=urls)
    agent.notebook = Notebook.open(agent.notebook.folder)
    agent.change(notebook=agent.notebook)
    readers.stop_after = None
    assert readers(urls=urls).count("00 units.") == 25
    assert len(site.requests) == 26
    assert "".join(readers.messages).count("00 units.") == 25


def test_no_page_is_fetched_past_the_budget(agent, site, readers):
    set_budget(agent, pages=3)
    agent.was_given(*(urls := [article(site, number) for number in range(20)]))
    answer = readers(urls=urls)
    assert (len(site.requests), agent.notebook.pages) == (3, 3)
    assert "The limit of 3 saved pages is reached." in answer
    assert "and 5 more" in answer


def test_a_site_that_wants_fewer_requests_gets_no_more(agent, site, readers):
    agent.was_given(*(urls := [site.page(f"/{number}", "", status=429) for number in range(9)]))
    assert "Not tried, since its site wants fewer requests." in readers(urls=urls)
    assert len(set(site.paths)) == 2


def test_a_run_of_links_is_fetched_in_the_pages_order_and_costs_two_links_once(agent, site, readers):
    urls = listing(agent, site, 45)
    assert f"41: Maker 41 {urls[40]}" in agent.read("S1", links=True)
    for _ in range(2):
        assert readers(links={"source": "S1", "first": 2, "last": 41}).count("00 units.") == 40
    assert sorted(site.paths) == [f"/{number:02}" for number in range(2, 42)]
    assert agent.notebook.followed == ["S1", "S1"]
    readers(links={"source": "S1", "first": 42, "last": 43})
    assert "fewer left than the 2" in refusal(readers, links={"source": "S1", "first": 44, "last": 45})


def test_single_links_cost_as_they_do_with_save_page(agent, site, readers):
    assert "may follow 5 links of one source" in readers(urls=listing(agent, site, 9))
    assert len(site.requests) == 5


def test_a_private_job_follows_no_run(agent, site, readers):
    listing(agent, site, 3)
    agent.notebook.mark_private()
    assert "follows no link" in refusal(readers, links={"source": "S1", "first": 1, "last": 3})
    assert site.requests == []


def test_more_pages_give_no_wider_choice_of_links(agent):
    set_budget(agent, links=1)
    for page in range(7):
        found = [{"url": f"https://a.example/{page}/{number}", "label": ""} for number in range(1000)]
        agent.add("Text", SourceIndex(links=found))
    assert [links.left(agent.context, name) for name in ("S6", "S7")] == [1, 0]


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ({}, "Name what to read"),
        ({"urls": [f"https://a.example/{number}" for number in range(51)]}, "one call takes 50"),
        ({"links": {"source": "S1", "first": 1, "last": 10**12}}, "one call takes 50"),
        ({"links": {"source": "S1", "first": 1, "last": 4}}, "S1 has 3 links"),
        ({"sources": ["S9"]}, "There is no source S9"),
    ],
)
def test_a_call_that_cannot_be_made_changes_nothing(agent, site, readers, arguments, cause):
    listing(agent, site, 3)
    assert cause in refusal(readers, **arguments)
    assert (site.requests, agent.notebook.followed) == ([], [])


def manual(facts):
    return "\n\n".join(
        f"Step {n} needs 7 units." if n in facts else f"{line} ({n})" for n, line in enumerate(filler(1, 4000))
    )


def test_a_long_saved_source_is_read_through_in_stretches(agent, readers):
    agent.add(manual({5, 2000, 3999}), origin="file")
    assert readers(sources=["s1"]).count("needs 7 units") == 3
    assert len(readers.messages) > 4
    assert max(map(len, readers.messages)) <= MAX_LENGTH
    seen = {name for message in readers.messages for name in passages_in(message)}
    assert len(seen) == len(agent.notebook.passages("S1").numbers)


def test_past_the_allowance_short_sources_are_whole_and_the_rest_is_named_and_searched(agent, readers):
    set_budget(agent, pages=2)
    agent.add(manual({5, 3999}))
    agent.add("A short page. It counts 9 units.")
    answer = readers(sources=["S1", "S2"])
    assert 45_000 < agent.notebook.sent_to_readers <= 50_000
    assert f"-{len(agent.notebook.passages('S1').numbers)} was left unread" in answer
    assert ["9 units" in answer, "Step 5 " in answer, "Step 3999" in answer] == [True] * 3
    assert "Step 3999" not in "".join(readers.messages)


@pytest.mark.parametrize("wrong", ["S1.99", "S2.1", "all of it"])
def test_a_reader_that_names_what_it_was_not_shown_gives_way_to_keywords(agent, readers, wrong):
    agent.add("A heading\n\nNothing here.\n\nA filler.\n\nWe recalled 40 heaters.")
    agent.add("Another source.")
    readers.word, readers.extra = "Nothing", [wrong]
    answer = readers(sources=["S1"])
    assert "The reader of S1 failed" in answer
    assert list(passages_in(answer)) == ["S1.1", "S1.4"]


def test_a_reader_that_chooses_everything_cannot_flood_the_agent(agent, readers):
    agent.add(manual(set()))
    agent.add("It counts 9 units.")
    readers.word = ""
    answer = readers(sources=["S1", "S2"])
    assert len(answer) < read_many.MAX_ANSWER_LENGTH + 1000
    assert "Not all that was chosen fits, of S1." in answer
    assert "9 units" in answer
    seen, more = (set(passages_in(it)) for it in (answer, readers(sources=["S1"])))
    assert len(more - seen) > 0.9 * len(more)


def test_what_a_site_repeats_around_its_pages_is_read_once(agent, readers):
    for number in range(3):
        agent.add(f"Story {number}.\n\nSign up today.\n\nComment {number}.", SourceIndex(end=8))
    readers(sources=["S1", "S2", "S3"])
    assert [readers.messages[0].count(words) for words in ("Sign up", "Comment")] == [1, 3]


def test_a_title_around_the_main_content_is_not_sent_beside_the_sources_line(agent, readers):
    agent.add("Story.\n\nThe Daily Heron", SourceIndex(end=6), title="The Daily Heron")
    readers(sources=["S1"])
    assert readers.messages[0].count("The Daily Heron") == 1


def test_of_a_copy_only_its_own_words_are_read(agent, readers):
    text = "\n\n".join(["Headline", *filler(1), "It covers 70 units."])
    agent.add(text)
    agent.add(f"{text}\n\nUpdate: now 90 units.", copy_of="S1")
    answer = readers(sources=["S2"])
    assert readers.messages[0].count("70 units") == 1
    assert {"S1.8", "S2.9"} <= passages_in(answer).keys()


def test_a_follow_up_pays_a_link_for_each_page_of_a_run_that_it_fetches_again(agent, site, readers):
    urls = listing(agent, site, 7)
    readers(links={"source": "S1", "first": 1, "last": 7})
    agent.follow_up()
    set_budget(agent, links=2)
    site.requests.clear()

    assert "may follow 2 links" in readers(urls=urls[2:])
    assert len(site.paths) == 2


def test_a_private_follow_up_cannot_choose_among_the_pages_of_a_run(agent, site, readers):
    urls = listing(agent, site, 3)
    readers(links={"source": "S1", "first": 1, "last": 3})
    agent.follow_up()
    agent.add("My PIN is 2.", origin="note")
    site.requests.clear()

    assert "follows no link" in refusal(agent.save, urls[1])
    assert not site.paths
    assert "recalls 200 units" in agent.save_hit(urls[1])


def test_an_endless_run_and_half_a_character_are_refused_in_words(agent, site, readers):
    listing(agent, site, 1)

    assert "one call takes 50" in refusal(readers, links={"source": "S1", "first": 1, "last": 10**30})
    assert b"Not saved: 1" in readers(urls=["https://a.example/\ud800"]).encode()


def test_a_page_that_is_empty_for_a_known_cause_is_given_that_cause(agent, site, readers, monkeypatch):
    async def read(url, rules):
        return url, Page("Loading", is_empty=True, why_empty="The browser could not start.")

    monkeypatch.setattr(agent.context.fetcher, "read", read)
    agent.was_given(url := f"{site.url}/app")
    assert f"Not saved. The browser could not start.\n- {url}" in readers(urls=[url])
