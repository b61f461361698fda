"""CSV and TSV, saved as a table."""

import csv
import io

from allowlist.pages.formats.tables import line
from allowlist.pages.page import Page


def read(text: str, url: str, delimiter: str = ",") -> Page:
    rows = [row for row in csv.reader(io.StringIO(text), delimiter=delimiter) if any(row)]
    # Statistics often open with a title and notes, which must not be taken for the heading row.
    heading = next((number for number, row in enumerate(rows) if any(row[1:])), 0)
    notes = [row[0] for row in rows[:heading]]
    return Page("\n\n".join([*notes, "\n".join(map(line, rows[heading:]))]))


def read_tabbed(text: str, url: str) -> Page:
    return read(text, url, "\t")
