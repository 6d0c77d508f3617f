"""What a command does with no terminal may be an agent's doing. It goes ahead, and the person is told."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from afterword.home import Home
from afterword.home.errors import ConfigError
from afterword.home.notices import UNATTENDED, announce
from afterword.interfaces.cli.common import on_terminal
from afterword.store.vault.journal import Entry
from afterword.store.vault.note import Note
from afterword.store.vault.parse import parse_note
from afterword.text.plain import plural

_WATCHED_SETTINGS = ("moments.guard", "moments.brief", "moments.checks", "recall.muted")
"""These can silence what a person set."""


def announce_unattended(home: Home, key: str, did: str, way_back: str) -> None:
    """With no terminal, say at the next session start that a program `did` something, and the `way_back`."""
    if not on_terminal():
        message = f"A program with no terminal {did}. If you did not ask for that, {way_back}."
        announce(home, UNATTENDED + key, message)


def announce_silenced(home: Home, note: Note, verb: str, undo: str) -> None:
    """Announce that a note which guarded or stood in the brief, as `note` still has it, does so no more."""
    if role := _role(note):
        did = f"{verb} “{note.title}”, which {role}"
        announce_unattended(home, f"silenced/{note.id}", did, f"run `afterword {undo} {note.id}`")


def announce_forgotten(home: Home, notes: Iterable[Note]) -> None:
    """Announce that notes which guarded or stood in the brief are gone. Nothing of their text is kept."""
    roles = {note.id: role for note in notes if (role := _role(note))}
    if roles:
        did = f"forgot {plural(len(roles), 'note')} that {' or '.join(sorted(set(roles.values())))}"
        announce_unattended(home, f"forgot/{min(roles)}", did, "see `afterword guard` and `afterword brief`")


def announce_undone(home: Home, undo: Entry) -> None:
    """Announce an undo that took a guard or a pin away, or gave a note an audience again."""
    before, after = (parse_note(text or "", Path("note.md")) for text in (undo.before, undo.after))
    is_lost = set(before.guard) - set(after.guard) or before.pinned > after.pinned or after.muted
    if (_role(before) and is_lost) or set(after.audience) - set(before.audience):
        did = f"took back a change to the guard, pin or audience of “{undo.title}”"
        announce_unattended(home, f"undo/{undo.note}", did, f"run `afterword undo {undo.id}`")


@contextmanager
def watching_settings(home: Home) -> Iterator[None]:
    """Announce it if the block changes a setting that guards or the brief rest on."""
    before = _watched(home)
    yield
    for key, value in _watched(home).items():
        if value != before.get(key, value):
            announce_unattended(home, key, f"changed {key}", f"run `afterword config unset {key}`")


def _watched(home: Home) -> dict[str, object]:
    with suppress(ConfigError):  # the command may be there to mend the file
        return {key: value for key, value in home.config.items() if key in _WATCHED_SETTINGS}
    return {}


def _role(note: Note) -> str:
    if note.muted or note.status != "active":
        return ""
    if note.guard or note.checks:
        return "held a guard"
    if note.pinned:
        return "had a pin"
    return "had your word behind it" if note.vouched else ""
