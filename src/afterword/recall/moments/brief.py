"""The brief: what an agent should know before the first prompt, whatever that prompt is."""

from collections import Counter
from collections.abc import Collection, Iterable
from dataclasses import dataclass

from afterword.home import Home
from afterword.home.marks import get_mark
from afterword.home.projects import Scope
from afterword.hosts.registry import HOSTS
from afterword.recall.moments.authority import PLACES, has_authority, may_be_listed
from afterword.recall.moments.fitting import clipped, size
from afterword.recall.moments.lines import rule_line, statement, words
from afterword.recall.moments.need import Need, sessions_of
from afterword.recall.ranking.render import wrap
from afterword.store.store import Store
from afterword.store.vault.note import Note

MAX_BYTES = 4_000
PRELOAD = "dream.preload"
"""The mark in which a dream leaves the ids of the notes that have been of most use."""
_CANDIDATES = 400
_PIN_BYTES = 600
_FIRST_FEW = 3
_MOST_LEADS = 6

_PINNED = "## Pinned by the user"
_USER = "## Who the user is"
_RULES = "## The user's standing rules: apply them unasked"
_PROJECT = "## This project's decisions and state"
_MISTAKES = "## Mistakes that agents keep making (observations, not the user's word)"
_LEADS = "## Other notes: leads, not facts"
_HEADINGS = (_PINNED, _USER, _RULES, _PROJECT, _MISTAKES, _LEADS)
_OPENING = "Memory from earlier sessions."
_FOOT = (
    "`afterword search WORDS` gives whole notes. `afterword scratch TEXT` keeps a jotting through compaction."
)
_MORE = "More did not fit."


@dataclass(frozen=True)
class Brief:
    """The text that an agent gets, and the notes in it."""

    text: str = ""
    stated: tuple[Note, ...] = ()
    """Given as standing facts."""
    observed: tuple[Note, ...] = ()
    """Given as recurring mistakes."""
    listed: tuple[Note, ...] = ()
    """Only named."""
    complete: tuple[Note, ...] = ()
    """Those whose whole text is there."""


def build_brief(
    store: Store,
    scope: Scope,
    *,
    host: str = "",
    cwd: str = "",
    budget: int = MAX_BYTES,
    known: Collection[str] | None = None,
    last_session: str = "",
) -> Brief:
    """The brief for a place. With `host`, what that host loads by itself in `cwd` is left out.

    An agent that is already at work passes the ids that it has been told as `known`, and gets no leads.
    `last_session` is a line on the session before, which makes a brief even where there are no notes.
    """
    store.follow(scope.worktree)
    preload = get_mark(store.home, PRELOAD, [])[:_CANDIDATES]
    notes = [note for note in _candidates(store, scope, preload) if note.id not in (known or ())]
    headings = {note.id: heading for note in notes if (heading := _heading(store.home, note))}
    notes = [note for note in notes if note.id in headings]
    if host and notes:
        notes = _unknown_to_host(notes, headings, host, cwd)
    page = _Page(last_session, budget)
    need = Need(store.home, scope, notes)
    notes.sort(key=lambda note: -_weight(note, headings[note.id], need.of(note), note.id in preload))
    facts = _first_few_first([note for note in notes if headings[note.id] != _LEADS], headings)
    given = [note for note in facts if page.put(headings[note.id], note, rule_line(note))]
    page.has_more = len(given) < len(facts)
    # Every note gets a short line before a pin gets a long one.
    for note in given:
        if note.pinned and not note.rule:
            page.put(_PINNED, note, statement(note, _PIN_BYTES))
    leads = [note for note in notes if headings[note.id] == _LEADS and known is None and not page.has_more]
    listed = [note for note in leads[:_MOST_LEADS] if page.put(_LEADS, note, clipped(note.title, 140))]
    if not (given or listed or last_session):
        return Brief()
    return Brief(
        page.text(),
        stated=tuple(note for note in given if headings[note.id] != _MISTAKES),
        observed=tuple(note for note in given if headings[note.id] == _MISTAKES),
        listed=tuple(listed),
        complete=tuple(n for n in given if " ".join(n.body.split()) in page.sections[headings[n.id]][n.id]),
    )


def _candidates(store: Store, scope: Scope, preload: list[str]) -> list[Note]:
    """The notes that could be in the brief, newest first. The work is bounded at any vault size."""
    index = store.index
    notes = index.notes(scope, places=PLACES, pinned=True, limit=_CANDIDATES)
    for types in (("user",), ("feedback",), ("gotcha",), ("decision", "project"), None):
        notes += index.notes(scope, places=PLACES, types=types, limit=_CANDIDATES if types else 50)
    notes += [note for note_id in preload if (note := index.get(note_id, scope))]
    # Of a large folder that applies everywhere, a few arbitrary titles would be noise.
    notes += index.in_project_folders(scope, 50)
    return list({note.id: note for note in notes}.values())


def _heading(home: Home, note: Note) -> str:
    """The note's section, or "" if the brief leaves it out."""
    if not has_authority(home, note):
        return _LEADS if note.place == "folder" and may_be_listed(home, note) else ""
    if note.pinned:
        return _PINNED
    recurs = "recurrence" in note.extra or len(sessions_of(note)) > 1
    if note.type == "gotcha" and (recurs or note.rule):
        return _MISTAKES
    # A file's trigger comes in time. A rule that had to be said again has shown that it does not.
    at_files = any(trigger.startswith(("read ", "edit ")) for trigger in note.triggers)
    if (at_files and not recurs) or (note.files and note.type not in ("user", "feedback")):
        return ""
    if not note.vouched:
        return _LEADS
    if note.project and note.type in ("decision", "project"):
        return _PROJECT
    return {"user": _USER, "feedback": _RULES}.get(note.type, _RULES if note.rule else _LEADS)


def _weight(note: Note, heading: str, need: float, is_in_use: bool) -> float:
    """The note's claim to a line."""
    need += is_in_use / 2
    if heading in (_USER, _RULES):
        # What a person laid down never fades altogether, unless its command brings it.
        return need if note.triggers or note.guard else need + 1
    if heading == _LEADS:
        return need * (1 + note.vouched + bool(note.project)) / (1 if note.place in PLACES else 4)
    return need / 2 if heading == _PROJECT else need


def _first_few_first(notes: list[Note], headings: dict[str, str]) -> list[Note]:
    """Pins, then the first few of every section, then the rest: no section can crowd out another."""
    counts: Counter[str] = Counter()
    turns = {}
    for note in notes:
        heading = headings[note.id]
        counts[heading] += 1
        turns[note.id] = 0 if heading == _PINNED else min(counts[heading], _FIRST_FEW + 1)
    return sorted(notes, key=lambda note: turns[note.id])


def _unknown_to_host(notes: Iterable[Note], headings: dict[str, str], host: str, cwd: str) -> list[Note]:
    text, folder = HOSTS[host].loaded_text(cwd), HOSTS[host].memory_folder(cwd)
    loaded = words(text)

    def is_loaded(note: Note) -> bool:
        if note.place == "folder" and folder and note.path.is_relative_to(folder):
            return True
        if headings[note.id] == _LEADS and f"({note.path.name})" in text:
            return True
        if f"\n- {rule_line(note)}\n" in text.replace("\r", ""):
            return True
        sayings = map(words, (note.body[:2000] or note.title, rule_line(note))) if text else ()
        return any(len(said) > 12 and said in loaded for said in sayings)

    return [note for note in notes if not is_loaded(note)]


class _Page:
    """Sections of one-line items that never outgrow a budget."""

    def __init__(self, last_session: str, budget: int) -> None:
        self.last_session = last_session
        self.sections: dict[str, dict[str, str]] = {heading: {} for heading in _HEADINGS}
        self.has_more = True  # until we know, so that there is room to say so
        self.bytes_left = budget - size(self.text()) - len(_FOOT) - 1

    def put(self, heading: str, note: Note, text: str) -> bool:
        """Add or replace the note's line if it fits, and say whether it did."""
        section = self.sections[heading]
        line = f"- {text}{' (may be out of date)' if note.stale else ''}"
        cost = _cost(line) + (0 if section else _cost(heading))
        cost -= _cost(section[note.id]) if note.id in section else 0
        if cost > self.bytes_left:
            return False
        section[note.id] = line
        self.bytes_left -= cost
        return True

    def text(self) -> str:
        lines = [_OPENING, self.last_session]
        for heading, section in self.sections.items():
            lines += [heading, *section.values()] if section else []
        foot = [_MORE if self.has_more else "", _FOOT if any(self.sections.values()) else ""]
        return wrap("\n".join(filter(None, [*lines, " ".join(foot).strip()])))


def _cost(line: str) -> int:
    return size(wrap(f"-\n{line}")) - size(wrap("-"))  # defusing a tag can lengthen a line
