"""The "X fails… It worked after…" notes that earlier releases made of one failed command."""

import re
from collections.abc import Iterator

from afterword.store import incidents, recall_log
from afterword.store.archive import catalogue
from afterword.store.store import Store
from afterword.store.vault import journal
from afterword.store.vault.changes import Change, Confirm, Remove
from afterword.store.vault.note import Draft, Note

_BODY = re.compile(r"`.+` failed with `.+`\.\n\n(?:It worked after:|This worked: )")


def is_old_fix(note: Note) -> bool:
    """Whether the note has the form that the old rule wrote."""
    return note.type == "gotcha" and "recurrence" not in note.extra and bool(_BODY.match(note.body))


def retirements(store: Store) -> Iterator[Change]:
    """Remove those that nobody has edited, pinned, shared or found helpful.

    One whose failure now has a note of its own gives that its sources first.
    """
    old = [note for note in store.index.notes(types=["gotcha"]) if note.place == "vault" and is_old_fix(note)]
    uses = recall_log.use_counts(store.home, 0) if old else {}
    for note in old:
        is_wanted = note.vouched or note.audience or (note.id in uses and uses[note.id].helpful)
        if is_wanted or journal.edited_by_person(store.home, note.id) or not _is_judged(store, note):
            continue
        heir = _heir(store, note)
        if heir:
            sources = tuple(
                s for s in note.sources if s.session not in {each.session for each in heir.sources}
            )
            yield from [Confirm(heir.id, Draft(title=heir.title, body="", sources=sources))] * bool(sources)
        yield Remove(note.id, "merge" if heir else "retire", note.revision)


def _is_judged(store: Store, note: Note) -> bool:
    """Whether today's rules have read its sessions. If several confirmed it and all have gone, it stays."""
    sessions = {source.session for source in note.sources}
    archived = [key for key in sessions if catalogue.find(store.home, key)]
    return all(incidents.scanned(store.home, key) for key in archived) and (
        bool(archived) or len(sessions) < 2
    )


def _heir(store: Store, note: Note) -> Note | None:
    for source in note.sources:
        for incident, recurrence in incidents.of_session(store.home, source.session):
            if (
                incident.turn == source.turn
                and recurrence.note
                and (heir := store.index.get(recurrence.note))
            ):
                return heir
    return None
