"""Warning readers of the notes and pages that a change has called into question."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from contextlib import suppress
from datetime import date
from pathlib import Path
from typing import TYPE_CHECKING

from afterword.home import Home
from afterword.home.errors import LimitError, NotFoundError
from afterword.home.marks import get_mark, set_mark
from afterword.store.index.index import Index
from afterword.store.vault import journal, ledger
from afterword.store.vault.changes import Change, Conflict, Outcome, SetFields
from afterword.store.vault.journal import Entry
from afterword.store.vault.note import ORIGINS, Draft, Note
from afterword.text.plain import digest

if TYPE_CHECKING:
    from afterword.store.vault.store import Vault

ACTOR = "pages"
"""How the journal names a flag on a page, which nobody asked for."""
COVERS = "covers"
"""The header field of a page that lists the notes it was written from."""
BUILT_FROM = "built_from"
"""The header field of a page that holds the `fingerprint` of those notes."""
MERGED = "merged"
"""The header field that lists the notes which were folded into this one."""
DOUBTED_BY = "doubted_by"
"""The header field that names a later note which seems to contradict this one."""
OUTDATED = "a note that it cites has changed"
NO_DOUBT = {"stale": None, DOUBTED_BY: None}
RETIRED = {"status": "superseded", **NO_DOUBT}
_CHECKED = "store.pages_checked"
_ONLY_ADDING = ("add", "conflict", "confirm", "extend", "pin", "unpin", "share", "flag", "unflag")


def doubt(note_id: str, later_id: str) -> SetFields:
    """The change that tells readers of a note that a later one seems to contradict it."""
    fields = {"stale": f"the later note {later_id} seems to say otherwise", DOUBTED_BY: later_id}
    return SetFields(note_id, fields, "flag")


def outranks(note: Note, draft: Draft) -> bool:
    """Whether a note is trusted more than a draft. Every note outranks text from outside."""
    standing = ORIGINS.index("user" if note.vouched else note.origin)
    return draft.origin == "external" or standing > ORIGINS.index(draft.origin)


def ids_in(note: Note, field: str) -> list[str]:
    """The note ids that a header field lists."""
    value = note.extra.get(field) or []
    return [str(note_id) for note_id in (value if isinstance(value, list) else [value])]


def substance(note: Note) -> str:
    """The part of a note whose change is news. A further source or a flag is not."""
    return f"{note.project}\n{note.title}\n{note.body}"


def may_be_summarised(note: Note) -> bool:
    """Whether a note may be merged or put on a page. Summarising is one way to launder untrusted text."""
    return note.place == "vault" and note.type != "page" and note.origin != "external" and not note.muted


def in_page_order(notes: Iterable[Note]) -> list[Note]:
    """The notes as a page lists them."""
    return sorted(notes, key=lambda note: (note.title.casefold(), note.id))


def fingerprint(notes: Iterable[Note]) -> str:
    """A hash of all that a page takes from its notes."""
    return digest("\n".join(f"{note.path.stem}\n{substance(note)}" for note in in_page_order(notes)))


def after_conflict(vault: Vault, change: Change, outcome: Outcome) -> Iterator[SetFields]:
    """The flag for a note that a new proposal contradicts, unless the note is trusted more."""
    if isinstance(change, Conflict) and outcome.move == "conflict" and outcome.id:
        rival = vault.get(change.target)
        if not outranks(rival, change.draft):
            yield doubt(rival.id, outcome.id)


def corrected_outside(home: Home, index: Index) -> Iterator[SetFields]:
    """The end of the warning on each stale note whose text a person has just changed in another program."""
    for note in index.notes(places=["vault"], having="stale"):
        for edit in journal.entries(home, note=note.id, limit=1):
            is_by_hand = (edit.actor, edit.move) == (journal.OUTSIDE, "edit")
            if is_by_hand and note.type != "page" and _is_correction(edit):
                fields = {**NO_DOUBT, "updated": date.today()}
                yield SetFields(note.id, fields, "unflag", note.revision)


def _is_correction(edit: Entry) -> bool:
    """Not a new layout, nor what a sync tool brings from another machine: a flag, or a session's addition."""
    from afterword.store.vault.parse import parse_note  # loads YAML, which a hook has no time for

    old, new = (parse_note(text or "", Path(edit.path or "")) for text in (edit.before, edit.after))
    is_reworded = f"{old.title} {old.body}".split() != f"{new.title} {new.body}".split()
    return is_reworded and (old.stale, old.sources) == (new.stale, new.sources)


def outdated_pages(vault: Vault, index: Index) -> Iterator[tuple[SetFields, Entry]]:
    """A flag, with its cause, for each page that rests on a note which was edited since the last call.

    Until the next dream rebuilds it, such a page would go on stating what was taken back. The journal is
    read because it has every edit, whichever program made it and whichever process noticed.
    """
    home = vault.home
    checked, last = get_mark(home, _CHECKED, 0), journal.last_id(home)
    if last == checked:
        return
    edits = journal.last_edits(home, checked, except_moves=_ONLY_ADDING)
    for page in index.notes(places=["vault"], types=["page"]) if edits else ():
        covered = ids_in(page, COVERS)
        cause = max(edits.get(note_id, 0) for note_id in [*covered, ""])
        if not cause or page.stale == OUTDATED:
            continue
        if fingerprint(_current(vault, covered)) != page.extra.get(BUILT_FROM):
            yield SetFields(page.id, {"stale": OUTDATED, "muted": True}, "flag"), journal.entry(home, cause)
    set_mark(home, _CHECKED, last)


def _current(vault: Vault, ids: Iterable[str]) -> Iterator[Note]:
    """From the files, since another process may not have indexed its edit yet."""
    for note_id in ids:
        with suppress(NotFoundError, LimitError, OSError):
            note = vault.get(note_id) if ledger.known(vault.home, note_id) else None
            if note and note.status == "active" and may_be_summarised(note):
                yield note
