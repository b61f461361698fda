"""Reads what the agent writes: Markdown with citations, and plain text that travels on into notices and chats."""

import re
import unicodedata
from collections.abc import Iterator
from urllib.parse import unquote

from dig.reports import parsing
from dig.reports.parsing import Block, Piece
from dig.reports.rendering import say
from dig.text.fence import INVISIBLE
from dig.text.language import Language
from dig.text.markup import ADDRESS, one_line

OWN = "own"  # stands where a citation would

# Citations, in the ways that models write them. An id that is no passage's is read too, so that it can be refused.
DASH, POINT = "[-–—~〜～－]", "[.．:]"
ID = rf"(?:\^?[QqSsＱＳ]\d{{1,6}}(?:{POINT}\d{{1,8}})?|(?i:{OWN}))"
IDS = rf"{ID}(?:(?: ?(?:[,;、，；・/&]|,? ?and|{DASH}) ?| )(?:{ID}|\d{{1,8}}(?:{POINT}\d{{1,8}})?))*"
CITATION = re.compile(
    rf"(?:\[\[?|[［【〔]) ?(?P<ids>{IDS})(?P<more>[,:、：†][^\[\]［］【】\n]{{0,200}})? ?(?:\]\]?|[］】〕])"
)
BARE_IDS = re.compile(IDS)
NAME = re.compile(
    rf"""
      (?P<own>OWN)
    | (?: S?(?P<source>\d+){POINT} )? (?P<letter>[QS])? (?P<first>\d+)
      (?: [ ]?{DASH}[ ]? \^? (?: S?(?P<other>\d+){POINT} )? (?P<last>\d+) )?
    """,
    re.VERBOSE,
)
# A chat may render plain text as Markdown, and in a link or a tag an address can be spelt with entities.
TAG = re.compile(r"<(?=[A-Za-z/!?])")
LINK = re.compile(r"\](?=[(:\[])|(?<=!)(?=\[)")


class References(dict[str, object]):
    """Link definitions, less those that would turn a citation into a link."""

    def __setitem__(self, label: str, target: object) -> None:
        if not BARE_IDS.fullmatch(label):
            super().__setitem__(label, target)


def read(markdown: str) -> list[Block]:
    """Parse a report's body. It then holds no image, and no link to a fragment, which could pass for Dig's mark."""
    blocks = parsing.parse(INVISIBLE.sub("", markdown), footnotes=False, references=References())
    for block in parsing.walk(blocks):
        block.pieces = _with_citations(parsing.joined(it for piece in block.pieces for it in _unlinked(piece)))
    return blocks


def read_plain(text: str, language: Language) -> list[Block]:
    """Read text as one paragraph a line, with citations but no markup and no address. Numbers and signs stay."""
    lines = (one_line(_words(line)) for line in INVISIBLE.sub("", text).splitlines())
    blocks = [parsing.paragraph(_with_citations([Piece("text", line)])) for line in lines]
    for block in blocks:
        if without_addresses(block.text, language) != block.text:  # one may lie on both sides of a citation
            cited = [piece for piece in block.pieces if piece.kind == "citation"]
            block.pieces = [Piece("text", without_addresses(block.text, language)), *cited]
    return [block for block in blocks if block.text.strip()]


def plain(text: str, language: Language) -> str:
    return "\n".join(as_plain(block, language) for block in read_plain(text, language))


def as_plain(block: Block, language: Language) -> str:
    """A paragraph of `read_plain` as text. The agent's own sentences say so, since a notice has no other marks."""
    own = Piece("citation", OWN)
    return "".join(say(language, "own_in_text") if it == own else it.visible for it in block.pieces).strip()


def without_addresses(text: str, language: Language) -> str:
    def replacement(address: re.Match[str]) -> str:
        # A bare host is often a name, as in "Amazon.co.jp", so it stays readable.
        return address[0].replace(".", "[.]") if address["host"] else say(language, "no_address")

    return LINK.sub(r"\g<0> ", TAG.sub("‹", ADDRESS.sub(replacement, text)))


def names(written: str) -> list[str]:
    """The citations in a text such as "S3.2-4, 7, S5.9", each written out in full. What names no passage stays."""
    found, source = [], None
    for name in NAME.finditer(unicodedata.normalize("NFKC", written).upper()):
        source = None if name["letter"] else name["source"] or source
        if name["own"]:
            found.append(OWN)
        elif not source or name["other"] not in (None, source):
            found.append(name[0])
        else:
            last = f"-{int(name['last'])}" if name["last"] and name["last"] != name["first"] else ""
            found.append(f"S{int(source)}.{int(name['first'])}{last}")
    return found


def _words(line: str) -> str:
    """Return the words as text. The tildes around struck-out ones stay, or those would read as true."""
    pieces = (it for piece in parsing.parse_line(line) for it in _unlinked(piece))
    return _tidy("".join(piece.text for piece in pieces if piece.kind != "style" or piece.text == "~~"))


def _unlinked(piece: Piece) -> Iterator[Piece]:
    """Turn an image into a link, and a link whose label is a citation into that citation."""
    label, url = piece.text, piece.target
    if piece.kind not in ("link", "image"):
        yield piece
    elif BARE_IDS.fullmatch(label.strip("[]")):
        remark = "" if re.match(r"\w+:|#|sources/|$", url) else f"({unquote(url)})"
        yield Piece("text", f"[{label.strip('[]')}]{remark}")
    elif url and not url.startswith("#"):
        words = _tidy(CITATION.sub("", label)).strip()
        yield Piece("link", "" if unquote(words) == unquote(url) else words, url)
        yield from (Piece("text", citation[0]) for citation in CITATION.finditer(label))
    else:
        yield Piece("text", label)


def _with_citations(pieces: list[Piece]) -> list[Piece]:
    return [it for piece in pieces for it in (_split(_tidy(piece.text)) if piece.kind == "text" else [piece])]


def _split(text: str) -> Iterator[Piece]:
    at = 0
    for citation in CITATION.finditer(text):
        if before := text[at : citation.start()].rstrip():
            yield Piece("text", before)
        cited = [citation["ids"] + citation["more"]] if citation["more"] else names(citation["ids"])
        yield from (Piece("citation", name) for name in cited)
        at = citation.end()
    if text[at:]:
        yield Piece("text", text[at:])


def _tidy(text: str) -> str:
    """Clean a text again, since an entity may have stood for any character. Models break a table's line with `<br>`."""
    return re.sub(r"(?:[^\S\u3000\u00a0]|<br ?/?>)+", " ", INVISIBLE.sub("", text))
