"""The brief: what an agent should know before the first prompt, whatever that prompt is."""

import re
from collections import Counter
from collections.abc import Collection, Iterable
from dataclasses import dataclass
from pathlib import Path

from afterword.home import Home
from afterword.home.marks import get_mark
from afterword.home.projects import Scope
from afterword.hosts.registry import HOSTS
from afterword.recall.moments.fitting import clipped, size
from afterword.recall.ranking.muting import is_muted
from afterword.recall.ranking.render import wrap
from afterword.store.store import Store
from afterword.store.vault.note import Note

MAX_BYTES = 6_000
MAX_LINES = 200
PRELOAD = "dream.preload"
"""The mark in which a dream leaves the ids of the notes that are most worth listing."""
_CANDIDATES = 200
_SHORT_BYTES = 180
_FULL_BYTES = 600
_INDEX_SHARE = 0.2
_FIRST_FEW = 4

_PINNED = "## Pinned by the user"
_USER = "## Who the user is"
_PREFERENCES = "## Standing preferences: apply these without being asked"
_PROJECT = "## This project's decisions and state"
_INDEX = "## Other notes: leads, not facts. Read the file before relying on one"
_HEADINGS = (_PINNED, _USER, _PREFERENCES, _PROJECT, _INDEX)
_FOOT = (
    "`afterword search WORDS` finds more. `afterword scratch TEXT` keeps a working note through compaction."
)
_MORE = "More standing facts did not fit. ABOUT.md has the preferences, and MEMORY.md the rest."


@dataclass(frozen=True)
class Brief:
    """The text that an agent gets, and the notes in it."""

    text: str = ""
    stated: tuple[Note, ...] = ()
    """Given as standing facts."""
    listed: tuple[Note, ...] = ()
    """Only named in the index."""
    complete: tuple[Note, ...] = ()
    """Those of `stated` whose whole text is there."""


def build_brief(
    store: Store,
    scope: Scope,
    *,
    host: str = "",
    cwd: str = "",
    budget: int = MAX_BYTES,
    known: Collection[str] | None = None,
) -> Brief:
    """The brief for a place. With `host`, what that host loads by itself in `cwd` is left out.

    A resumed session passes the ids that it has been told as `known`, and gets only new standing facts.
    """
    notes = [note for note in _candidates(store, scope) if note.id not in (known or ())]
    if host and notes:
        notes = _unknown_to_host(notes, host, cwd)
    vault = store.home.vault
    standing = _interleaved([note for note in notes if _heading(note)])
    page = _Page(f"Memory from earlier sessions. File names are relative to {vault}.", budget)
    # Every fact gets a short line before any gets a long one, so that a wordy note cannot crowd out another.
    stated = [
        note for note in standing if page.put(_heading(note), note, fact_line(note, vault, _SHORT_BYTES))
    ]
    page.has_more = len(stated) < len(standing)
    for note in stated:
        page.put(_heading(note), note, fact_line(note, vault, _FULL_BYTES), spare=int(budget * _INDEX_SHARE))
    others = [] if known is not None else [note for note in notes if not _heading(note)]
    listed = [note for note in others if page.put(_INDEX, note, _index_line(note, vault))]
    if not stated and not listed:
        return Brief()
    complete = [
        note for note in stated if " ".join(note.body.split()) in page.sections[_heading(note)][note.id]
    ]
    return Brief(page.text(), tuple(stated), tuple(listed), tuple(complete))


def is_standing(note: Note) -> bool:
    """Whether the note may be stated as a fact, unasked: it is the vault's, and a person stands behind it."""
    return note.place == "vault" and note.vouched and not note.muted


def statement(note: Note, limit: int) -> str:
    """What the note says, in one line of at most `limit` bytes."""
    title, body = clipped(note.title, 120), clipped(note.body, 4 * limit)
    if size(body) > limit and note.description:
        summary = clipped(note.description, limit)
        body = summary if limit <= _SHORT_BYTES or _words(summary) in _words(body) else f"{summary} {body}"
    is_repeated = _words(title) in _words(body)
    # The title gives way first: the text is what the person said.
    if body and (is_repeated or size(f"{title}: {body}") > limit):
        return clipped(body, limit)
    return f"{title}: {body}" if body else title


def fact_line(note: Note, vault: Path, limit: int) -> str:
    """A standing fact as a list item, with its file."""
    warning = "; may be out of date" if note.stale else ""
    return f"- {statement(note, limit)} ({_file_name(note, vault)}{warning})"


def _index_line(note: Note, vault: Path) -> str:
    warning = "; may be out of date" if note.stale else ""
    return f"- [{clipped(note.type, 20)}] {clipped(note.title, 110)} ({_file_name(note, vault)}{warning})"


def _file_name(note: Note, vault: Path) -> str:
    return clipped(str(note.path.relative_to(vault) if note.path.is_relative_to(vault) else note.path), 1000)


def _heading(note: Note) -> str:
    """The section in which the note is stated as a fact, or "" if it is not."""
    if not is_standing(note):
        return ""
    if note.pinned:
        return _PINNED
    if note.project and note.type in ("decision", "project"):
        return _PROJECT
    return {"user": _USER, "feedback": _PREFERENCES}.get(note.type, "")


def _interleaved(standing: list[Note]) -> list[Note]:
    """Pins, then the first few of every section, then the rest: no section can crowd out another."""
    counts: Counter[str] = Counter()
    ranks = {}
    for note in standing:
        heading = _heading(note)
        counts[heading] += 1
        ranks[note.id] = (heading != _PINNED and counts[heading] > _FIRST_FEW, _HEADINGS.index(heading))
    return sorted(standing, key=lambda note: ranks[note.id])


def _candidates(store: Store, scope: Scope) -> list[Note]:
    """The notes that could be in the brief, most deserving first. The work is bounded at any vault size."""
    index = store.index
    ids = get_mark(store.home, PRELOAD, [])[:_CANDIDATES]
    preload = [note for note_id in ids if (note := index.get(note_id, scope))]
    notes = [*index.notes(scope, places=("vault",), pinned=True, limit=_CANDIDATES), *preload]
    for types in (("user",), ("feedback",), ("decision", "project"), None):
        notes += index.notes(scope, places=("vault",), types=types, limit=_CANDIDATES * (2 if types else 1))
    # Of a large folder that applies everywhere, a few arbitrary titles would be noise.
    notes += [note for note in index.notes(scope, places=("folder",), limit=_CANDIDATES) if note.project]
    chosen = {note.id for note in preload}
    unique = {n.id: n for n in notes if may_be_listed(store.home, n)}
    return sorted(
        unique.values(),
        key=lambda note: (note.id not in chosen, note.place != "vault", not note.vouched, not note.project),
    )


def may_be_listed(home: Home, note: Note) -> bool:
    """Whether the note may be named unasked. A teammate's note or outside text needs a person's approval."""
    return note.place != "team" and (note.origin != "external" or note.vouched) and not is_muted(home, note)


def _unknown_to_host(notes: Iterable[Note], host: str, cwd: str) -> list[Note]:
    text, folder = HOSTS[host].loaded_text(cwd), HOSTS[host].memory_folder(cwd)
    loaded = _words(text)

    def is_loaded(note: Note) -> bool:
        if note.place == "folder" and folder and note.path.is_relative_to(folder):
            return True
        if not _heading(note) and f"({note.path.name})" in text:
            return True
        said = _words(note.body[:2000] or note.title) if text else ""
        return len(said) > 12 and said in loaded

    return [note for note in notes if not is_loaded(note)]


def _words(text: str) -> str:
    """The text without case, punctuation or markup, for telling whether two say the same."""
    return " ".join(re.findall(r"\w+", text.casefold()))


class _Page:
    """Sections of one-line items that never outgrow the brief's limits."""

    def __init__(self, lead: str, budget: int) -> None:
        self.lead = lead
        self.sections: dict[str, dict[str, str]] = {heading: {} for heading in _HEADINGS}
        self.has_more = True  # until we know, so that there is room to say so
        self.bytes_left = budget - size(self.text())
        self.lines_left = MAX_LINES - len(self.text().splitlines())

    def put(self, heading: str, note: Note, line: str, spare: int = 0) -> bool:
        """Add or replace the note's line if that leaves `spare` bytes, and say whether it did."""
        section = self.sections[heading]
        added = [line] if section else [heading, line]
        removed = [section[note.id]] if note.id in section else []
        cost = sum(map(_cost, added)) - sum(map(_cost, removed))
        lines = len(added) - len(removed)
        if cost > self.bytes_left - spare or lines > self.lines_left:
            return False
        section[note.id] = line
        self.bytes_left -= cost
        self.lines_left -= lines
        return True

    def text(self) -> str:
        lines = [self.lead]
        for heading, section in self.sections.items():
            lines += [heading, *section.values()] if section else []
        return wrap("\n".join([*lines, *([_MORE] if self.has_more else []), _FOOT]))


def _cost(line: str) -> int:
    return size(wrap(f"-\n{line}")) - size(wrap("-"))  # defusing a tag can lengthen a line
