"""PDF, with a form feed between pages."""

import pypdfium2  # type: ignore[import-untyped]

from allowlist.pages.formats import plain
from allowlist.pages.page import Page, Unreadable


def read(body: bytes) -> Page:
    with pypdfium2.PdfDocument(body) as document:
        texts = [plain.clean(page.get_textpage().get_text_range().replace("\ufffe", "-\n")) for page in document]
    if not "".join(texts).strip():
        raise Unreadable("It is a scan.")
    return Page("\f".join(texts))
