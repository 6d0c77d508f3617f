"""What a command does with no terminal may be an agent's doing. It goes ahead, and the person is told."""

from collections.abc import Iterable

from afterword.home import Home
from afterword.home.notices import announce
from afterword.interfaces.cli.common import on_terminal
from afterword.store.vault.ledger import grants
from afterword.store.vault.note import Note
from afterword.text.plain import plural


def announce_unattended(home: Home, key: str, did: str, way_back: str) -> None:
    """With no terminal, say at the next session start that a program `did` something, and the `way_back`."""
    if not on_terminal():
        message = f"A program with no terminal {did}. If you did not ask for that, {way_back}."
        announce(home, f"unattended/{key}", message)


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


def _role(note: Note) -> str:
    if note.muted or note.status != "active":
        return ""
    if note.guard:
        return "held a guard"
    if note.pinned:
        return "had a pin"
    return "had your word behind it" if grants(note).keys() - {"its audience"} else ""
