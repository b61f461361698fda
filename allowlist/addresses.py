"""The agent cannot invent an address: which ones it may save, and where they may lead."""

from collections.abc import Collection, Iterator
from dataclasses import dataclass, field, replace
from difflib import get_close_matches
from itertools import islice
from urllib.parse import urljoin

from allowlist import links
from allowlist.context import JobContext
from allowlist.rules import Hosts, SiteFilter
from allowlist.tool import NotSaved
from dig.evidence.passages import Reference
from dig.fetching.routes.router import RouteRules
from dig.formats.page import Unreadable
from dig.formats.urls import BadUrl, Url, parsed, typed_in
from dig.reports.manifest import Source
from dig.text.fence import fence

PRIVATE_TEXT = "This job holds the owner's private text, so it follows no link and composes no address."


@dataclass(frozen=True)
class Address:
    """An address that may be fetched."""

    url: Url
    composed: bool = False  # the agent chose its words, so the page there may echo them
    linked_from: tuple[str, ...] = field(default=(), compare=False)  # the sources, if nothing but their links gave it
    is_paid: bool = field(default=False, compare=False)  # as a part of a run of links

    def costs_link(self, hosts: Hosts) -> bool:
        """Whether it uses up a link. One to an open host is free, since the agent could have composed it."""
        return bool(self.linked_from) and not self.is_paid and not self.url.is_under(hosts.open_hosts)

    def must_stay_open(self, hosts: Hosts) -> bool:
        """Whether only an open host allowed it, so that a redirect elsewhere would get around the rules."""
        return self.composed or (bool(self.linked_from) and self.url.is_under(hosts.open_hosts))


def permit(context: JobContext, text: str) -> Address:
    """The address as it was given, not as the agent spelled it: a choice of spellings could carry a message."""
    url = _parse(text)
    _check_site(context, url)
    address = _given(context, url)
    if context.notebook.holds_private_text and (not address or address.linked_from):
        raise NotSaved(PRIVATE_TEXT, links.SEARCH_INSTEAD)
    if address:
        return address
    if found := list(_links_to(context, url)):
        return Address(found[0][1], linked_from=tuple(dict(found)))
    if url.is_under(context.allowlist.pages.open_hosts):
        return Address(url, composed=True)
    raise _not_given(context, url)


def run_of_links(context: JobContext, run: Reference) -> dict[str, Address | None]:
    """An unbroken run of a source's links, in its order. One that may not be followed has no address."""
    notebook, hosts = context.notebook, context.allowlist.pages
    if notebook.holds_private_text:
        raise NotSaved(PRIVATE_TEXT, links.SEARCH_INSTEAD)
    if run.last > len(found := notebook.links(source := notebook.sources[run.source])):
        raise NotSaved(f"{run.source} has {len(found)} links.", "read_source with `links` numbers them.")

    def address(link: str) -> Address | None:
        if not may_follow(context, source, link):
            return None
        if (url := Url.parse(link)).is_under(hosts.open_hosts):
            return permit(context, link)
        return Address(url, linked_from=(source.id,), is_paid=True)

    return {link.url: address(link.url) for link in found[run.first - 1 : run.last]}


def permit_again(hosts: Hosts, sites: SiteFilter, text: str, composed: bool) -> Address:
    """The address of a page that a watch saved before. Raise Unreadable if today's rules no longer allow it."""
    url = Url.parse(text)
    if url.is_under(hosts.blocked_hosts) or not sites.allows(url):
        raise Unreadable("Its host is blocked.")
    if composed and not url.is_under(hosts.open_hosts):
        raise Unreadable("The agent composed its address, and its host is no longer open.")
    return Address(url, composed)


def site_allowed(context: JobContext, url: str) -> bool:
    """Whether this is a web address that neither the owner's blocked hosts nor the brief's sites rule out."""
    blocked, sites = context.allowlist.pages.blocked_hosts, SiteFilter.of(context.brief)
    return any(sites.allows(it) and not it.is_under(blocked) for it in parsed([url]))


def linkable(context: JobContext, url: str) -> bool:
    """Whether the user's words, a search hit or a saved source gave this address. An open host is not enough."""
    return site_allowed(context, url) and any(
        _given(context, it) or any(_links_to(context, it)) for it in parsed([url])
    )


def may_follow(context: JobContext, source: Source, link: str) -> bool:
    """Whether `permit` would let the agent save this link of a web page."""
    hosts = context.allowlist.pages
    return site_allowed(context, link) and any(
        it.is_under(hosts.open_hosts) or links.gives(hosts, source, it) for it in parsed([link])
    )


@dataclass(frozen=True)
class RedirectRules:
    """Where the fetch of one permitted address may lead."""

    hosts: Hosts
    address: Address
    sites: SiteFilter = field(default_factory=SiteFilter)

    def is_private(self, url: Url) -> bool:
        return self.hosts.is_private(url)

    def follow(self, here: Url, location: str) -> Url:
        try:
            there = Url.parse(urljoin(str(here), location))
        except ValueError:
            raise Unreadable("It redirects to something other than a plain http or https address.") from None
        if there.is_under(self.hosts.blocked_hosts):
            raise Unreadable("It redirects to a host that the owner has blocked.")
        if not self.sites.allows(there):
            raise Unreadable("It redirects to a site that the brief rules out.")
        if self.hosts.leads_into_private_host(here, there):
            raise Unreadable("It redirects to a private host, to which no other host may lead.")
        if self.address.must_stay_open(self.hosts) and not there.is_under(self.hosts.open_hosts):
            raise Unreadable(
                "It redirects away from the open hosts, which only a search hit or the user's address may."
            )
        return there


def permitted_routes(context: JobContext, address: Address) -> RouteRules:
    """A route tells a third party which page Dig wanted, so nothing that may be private takes one.

    A query may hold a secret, unless a search hit or a page without a query has made it public.
    """
    hosts, notebook, url = context.allowlist.pages, context.notebook, address.url
    linkers = list(parsed(notebook.sources[name].url for name in address.linked_from))
    is_users = url.key in {it.key for it in parsed(typed_in(context.users_words))}
    is_hit = url.key in {it.key for it in _on(url.host, list(notebook.search_hit_urls))}
    is_public = not is_users and (is_hit or any("?" not in it.target for it in linkers))
    is_private = context.is_private or notebook.holds_private_text or any(map(hosts.is_private, linkers))
    routes = set() if is_private or ("?" in url.target and not is_public) else set(hosts.routes)
    if address.composed or context.is_scheduled:  # a schedule asks how things stand now
        routes.discard("archive")
    return replace(route_rules(hosts, SiteFilter.of(context.brief), address, routes), is_public=is_public)


def route_rules(hosts: Hosts, sites: SiteFilter, address: Address, routes: Collection[str | None]) -> RouteRules:
    """Make the rules for these routes. A service need not be among `only_sites`, but `never_sites` holds for it."""
    return RouteRules(
        routes=[] if hosts.is_private(address.url) else [it for it in hosts.routes if it in routes],
        page=RedirectRules(hosts, address, sites),
        services=RedirectRules(hosts, Address(address.url), SiteFilter(never=sites.never)),
        composed=address.composed,
    )


def _parse(text: str) -> Url:
    try:
        return Url.parse(text)
    except BadUrl as error:
        why = f"That address cannot be saved: {error}."
        raise NotSaved(why, "Use one from a search hit or a saved source.") from None


def _check_site(context: JobContext, url: Url) -> None:
    sites = SiteFilter.of(context.brief)
    if url.is_under(context.allowlist.pages.blocked_hosts):
        raise NotSaved(f"The owner has blocked {url.host}.", "Use a source on another host.")
    if not sites.allows(url):
        advice = f"Use a source on {', '.join(sites.only or ['another site'])}."
        raise NotSaved(f"The brief rules out {url.host}.", advice)


def _given(context: JobContext, url: Url) -> Address | None:
    return next((address for address in _given_on(context, url.host) if address.url.key == url.key), None)


def _given_on(context: JobContext, host: str) -> Iterator[Address]:
    """The search hits, the user's addresses, the sources' own addresses and the last report's, on one host."""
    notebook = context.notebook
    yield from map(Address, _on(host, [*notebook.search_hit_urls, *typed_in(context.users_words)]))
    for source in _web_sources(context):
        for url in _on(host, [source.url]):
            # Nothing records whether the parent job's agent composed an address, so assume that it did if it could.
            is_open = url.is_under(context.allowlist.pages.open_hosts)
            composed = source.composed is not None or (is_open and source.id in notebook.inherited)
            if is_open or not composed:  # a stranger's run of links must not become a free choice in a follow-up
                yield Address(url, composed, (source.id,) if source.linked and not is_open else ())
    for text, was_composed in notebook.earlier_pages.items():
        for url in _on(host, [text]):
            if (is_open := url.is_under(context.allowlist.pages.open_hosts)) or not was_composed:
                yield Address(url, composed=is_open)


def _links_to(context: JobContext, url: Url) -> Iterator[tuple[str, Url]]:
    return ((source, link) for source, link in _links_on(context, url.host) if link.key == url.key)


def _links_on(context: JobContext, host: str) -> Iterator[tuple[str, Url]]:
    """Each link to one host, after the id of the source that gives it."""
    if context.notebook.holds_private_text:
        return
    for source in _web_sources(context):
        found = _on(host, [link.url for link in context.notebook.links(source)])
        yield from ((source.id, link) for link in found if links.gives(context.allowlist.pages, source, link))


def _web_sources(context: JobContext) -> Iterator[Source]:
    return (source for source in context.notebook.sources.values() if source.origin == "web")


def _on(host: str, texts: list[str]) -> Iterator[Url]:
    likely = (text for text in texts if host in text.lower() or not text.isascii())  # parsing every link is slow
    return (url for url in parsed(likely) if url.host == host)


def _not_given(context: JobContext, url: Url) -> NotSaved:
    advice = "Search for the page, or look for a link to it with read_source's `links`."
    if open_hosts := context.allowlist.pages.open_hosts:
        advice += f" You may compose addresses only on {', '.join(open_hosts)}."
    known = [it.url for it in _given_on(context, url.host)]
    known += [it for _, it in islice(_links_on(context, url.host), 500)]
    neighbours = [str(it) for it in known if len(it.target) < 300]
    if nearest := get_close_matches(str(url)[:400], neighbours, n=1, cutoff=0.85):
        advice += f" The nearest address that was given:\n{fence(nearest[0])}"
    return NotSaved("Neither the user, a search hit nor a saved source gave that address.", advice)
