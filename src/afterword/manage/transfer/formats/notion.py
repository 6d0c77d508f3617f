"""Notion's "Markdown & CSV" export."""

import csv
import io
import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from unicodedata import normalize

from afterword.manage.transfer.formats.markdown import relinked
from afterword.manage.transfer.items import Item, Page, Skipped
from afterword.manage.transfer.members import UNREADABLE, Member, reason_for
from afterword.store.vault.note import Draft
from afterword.store.vault.sections import split_title
from afterword.text.plain import digest

FORMAT = "notion"
TABLE_LIMIT = 50_000_000
"""Bytes in one database's CSV file."""
_NAME = re.compile(r"(?:(?P<title>.*) )?(?P<id>[0-9a-f]{32})(?P<all>_all)?")
_CALLOUT = re.compile(r"^[ \t]*<aside>((?:(?!<aside>).){0,20000}?)</aside>", re.DOTALL | re.MULTILINE)

Row = dict[str, str]


def owns(member: Member) -> bool:
    """Whether this is a page or a database. Nothing but the id in its name marks it as Notion's."""
    name = _NAME.fullmatch(member.name.stem)
    return member.suffix in (".md", ".csv") and name is not None and name["title"] is not None


def read(members: Sequence[Member]) -> Iterator[Item]:
    """Every page, and each row of a database that came without its pages."""
    pages = [member for member in members if member.suffix == ".md"]
    titles, titles_in = {}, dict[str, set[str]]()
    for page in pages:
        with suppress(*UNREADABLE):
            title = titles[_id(page.name.stem)] = _split(page)[0]
            titles_in.setdefault(_plain(_title(page.name.parent.name)), set()).add(_plain(title))
    # `_all` has every row and column, where the other file has those of one view.
    tables = sorted(
        (member for member in members if member.suffix == ".csv"), key=lambda table: table.name.stem
    )
    for member in [*pages, *{_id(table.name.stem): table for table in tables}.values()]:
        try:
            if member.suffix == ".csv":
                yield from _rows_without_pages(member, titles_in)
                continue
            title, body = _split(member)
        except (*UNREADABLE, csv.Error) as error:
            reason = f"it is not valid CSV ({error})" if isinstance(error, csv.Error) else reason_for(error)
            yield Skipped(str(member.name), reason)
            continue
        body = relinked(_CALLOUT.sub(_as_quote, body), lambda stem: titles.get(_id(stem)))
        yield Page(FORMAT, f"{FORMAT}/{_id(member.name.stem)}", Draft(title=title, body=body))


def _rows_without_pages(table: Member, titles_in: dict[str, set[str]]) -> Iterator[Page]:
    database = _plain(_title(table.name.stem))
    # Notion shortens long names, and not always alike for the file and its folder.
    has_page = titles_in.get(database) or {
        title
        for folder, titles in titles_in.items()
        if folder and database.startswith(folder)
        for title in titles
    }
    seen: dict[str, int] = {}
    for row in _rows(table.text(TABLE_LIMIT)):
        (_, title), *properties = row.items()
        if _plain(title or "Untitled") not in has_page:
            seen[title] = seen.get(title, 0) + 1
            body = "\n".join(f"{name}: {value}" for name, value in properties if value)
            source = f"{FORMAT}/{digest(_id(table.name.stem), title, str(seen[title]))}"
            description = f"A row of the Notion database {_title(table.name.stem)}"
            yield Page(FORMAT, source, Draft(title=title or "Untitled", body=body, description=description))


def _rows(text: str) -> Iterator[Row]:
    start = re.sub(r'"[^"]*"', "", text[:20_000]).split("\n")[:20]
    delimiter = max(",;\t|", key=lambda mark: sum(mark in line for line in start))
    if declared := re.match(r"sep=(.)\n", text):  # as Excel writes
        text, delimiter = text[declared.end() :], declared[1]
    reader = csv.reader(io.StringIO(text), delimiter=delimiter, skipinitialspace=True)
    lines = [[cell.strip() for cell in line] for line in reader if any(map(str.strip, line))]
    # Every column has a name, so the header is the first full line, below any title that was added.
    filled = [sum(map(bool, line)) for line in lines[:10]]
    header, *lines = lines[filled.index(max(filled)) :] if lines else [[]]
    for line in lines:
        row: Row = {}
        for place, cell in enumerate(line):
            name = header[place] if place < len(header) else ""
            row[name if name and name not in row else f"Column {place + 1}"] = cell
        yield row


def _split(page: Member) -> tuple[str, str]:
    title, body = split_title(page.text())
    return title or _title(page.name.stem), body


def _id(stem: str) -> str:
    name = _NAME.fullmatch(stem)
    return name["id"] if name else ""


def _title(stem: str) -> str:
    name = _NAME.fullmatch(stem)
    return (name["title"] or "") if name else stem


def _plain(title: str) -> str:
    return "".join(filter(str.isalnum, normalize("NFKC", title).casefold()))


def _as_quote(callout: re.Match[str]) -> str:
    return "\n".join(f"> {line.strip()}".rstrip() for line in callout[1].strip().splitlines())
