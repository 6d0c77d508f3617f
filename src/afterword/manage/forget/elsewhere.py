"""Forgetting here what was forgotten in another home, or before a restore brought it back."""

from collections.abc import Collection, Iterator

from afterword.home import Home
from afterword.home.errors import NotFoundError
from afterword.home.notices import announce
from afterword.manage.forget.erase import carry_out
from afterword.manage.forget.plan import Plan, plan_notes, plan_session_key
from afterword.store import recall_log
from afterword.store.archive import catalogue, refusals
from afterword.store.archive.erase import refuse_session
from afterword.store.store import Store
from afterword.store.vault import forgotten, journal, ledger
from afterword.store.vault.note import Note
from afterword.store.vault.parse import id_from_path
from afterword.text.patterns import lazy_pattern
from afterword.text.plain import plural

_SOURCE = lazy_pattern(r"""session: ["']?([^\s,}"']+)""")


def catch_up(store: Store) -> None:
    """Carry out the vault's records of forgetting that this home has not. Refresh the store first."""
    home = store.home
    records = list(forgotten.records(home))
    if not records or not home.is_writable():
        return
    ids = {note_id for record in records for note_id in _ids_here(home, record)}
    ids -= {note_id for note_id, kind in ledger.tombstones(home).items() if kind == "forgotten"}
    hashes = {
        name for record in records for name in record.sessions if None not in refusals.erased(home, name)
    }
    count = sum(_forget_note(store, note_id) for note_id in sorted(ids))
    count += _forget_sessions(store, hashes)
    if count:
        message = f"Erased {plural(count, 'item')} here that the vault lists as forgotten on another machine."
        announce(home, "forgotten elsewhere", message)


def forget_again(store: Store, notes: list[Note]) -> None:
    """Erase what a restore brought back of these forgotten notes, and of any forgotten session."""
    if notes:
        carry_out(store, plan_notes(store, notes), record=False)
    for key in _sessions_named(store):
        if catalogue.is_forgotten(store.home, key):
            carry_out(store, plan_session_key(store, key), record=False)
    catch_up(store)


def _ids_here(home: Home, record: forgotten.Record) -> Iterator[str]:
    for note_id in record.notes:
        known = ledger.known(home, note_id)
        if not known or note_id != id_from_path(home.vault / known["path"]):  # else a new file of that name
            yield note_id
    for revision in record.revisions:
        yield from ledger.gone_with_revision(home, revision)


def _forget_note(store: Store, note_id: str) -> bool:
    """Returns whether this home had the note."""
    note = store.vault.last_version(note_id)
    if ledger.known(store.home, note_id):
        try:
            note = store.vault.get(note_id)
        except NotFoundError:
            return False  # the sync tool is removing it just now; the next run finds it gone
    if note:
        carry_out(store, plan_notes(store, [note]), record=False)
    elif journal.entries(store.home, note=note_id, limit=1):
        carry_out(store, Plan([], leftover=note_id), record=False)
        journal.erase(store.home, [entry.id for entry in journal.entries(store.home, note=note_id)])
    ledger.untrack(store.home, note_id, "forgotten")
    return note is not None


def _forget_sessions(store: Store, hashes: Collection[str]) -> int:
    keys = [key for key in _sessions_named(store) if catalogue.key_hash(key) in hashes] if hashes else []
    for key in keys:
        carry_out(store, plan_session_key(store, key), record=False)
    for name in hashes:
        refuse_session(store.home, name)
    return len(keys)


def _sessions_named(store: Store) -> set[str]:
    """Every session that the archive, the recall log or any version of a note has."""
    texts = (f"{entry.before}\n{entry.after}" for entry in journal.scan(store.home))
    return {
        *(session.key for session in store.archive.sessions()),
        *(entry.session for entry in recall_log.entries(store.home, limit=None)),
        *(key for text in texts for key in _SOURCE.findall(text)),
        *ledger.cited_sessions(store.home),
    }
