"""Working out what forgetting would erase, so that a person can see it first. Nothing is erased here."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass, field, replace

from afterword.home import Home
from afterword.home.errors import InputError, LimitError, NotFoundError
from afterword.learn.dream.provenance import find_even_if_gone
from afterword.manage.forget.turns import turns_telling
from afterword.store import recall_log
from afterword.store.flags import COVERS, MERGED, ids_in
from afterword.store.part import Target
from afterword.store.store import Store
from afterword.store.traces import Traces
from afterword.store.vault import journal, ledger
from afterword.store.vault.copy_names import original_of
from afterword.store.vault.header import split_header
from afterword.store.vault.note import Note
from afterword.store.vault.parse import id_from_path, parse_note
from afterword.store.vault.plan import text_at
from afterword.text.links import without_links
from afterword.text.plain import well_formed


@dataclass(frozen=True)
class Plan:
    """What will go. It holds the notes' text, so it is never stored."""

    notes: list[Note]
    """The last version of each note, those that were merged into it included."""
    pages: list[Note] = field(default_factory=list)
    """Pages that cite one of the notes, or once did. The next dream writes them again without it."""
    turns: dict[str, list[int]] = field(default_factory=dict)
    session: str | None = None
    trimmed: list[Note] = field(default_factory=list)
    """Notes that cite the session among others, and lose only what it gave them."""
    leftover: str | None = None
    """The id of a note that is already forgotten. Forgetting it again finishes an interrupted run."""
    mentions: list[str] = field(default_factory=list)
    """Unrelated sessions that have one of the notes' codes. They stay, and the person is told."""
    traces: Traces = field(default_factory=lambda: Traces([]))

    @property
    def target(self) -> Target:
        """The plan as the parts of the home see it."""
        ids = [*(note.id for note in (*self.notes, *self.pages)), *filter(None, [self.leftover])]
        return Target(ids, self.session, self.turns, self.traces)


def plan_note(store: Store, name: str) -> Plan:
    """What forgetting a note comes to."""
    home = store.home
    store.refresh()
    if ledger.tombstones(home).get(name) == "forgotten" and not ledger.known(home, name):
        return Plan([], leftover=name)
    note, _ = find_even_if_gone(store, name)
    if note.place == "folder":
        raise InputError(
            f"{note.path} is in a folder, which Afterword never writes to; "
            "delete the file and run `afterword index --rebuild`."
        )
    if note.place == "repository":
        raise InputError(
            f"{note.path} is the repository's; take it out with `afterword repo remove {note.id}`, then run "
            "`afterword repo rules`. Git's history keeps whatever was committed."
        )
    return plan_notes(store, [note])


def plan_session(store: Store, name: str) -> Plan:
    """What forgetting a session comes to."""
    name = well_formed(name).strip()
    store.refresh()
    try:
        key = store.archive.session(name).key
    except NotFoundError:
        if not _citing(store, name):  # its transcript may have expired, and its notes not
            raise
        key = name
    return plan_session_key(store, key)


def plan_session_key(store: Store, key: str) -> Plan:
    """As `plan_session`, for the session with exactly this key, whatever is left of it."""
    home, citing = store.home, _citing(store, key)
    alone = [note for note in citing if _rests_alone_on(home, note, key)]
    plan = plan_notes(store, alone)
    erased = {note.id for note in plan.notes}
    trimmed = [note for note in citing if note.id not in erased]
    return replace(
        plan,
        session=key,
        turns={session: numbers for session, numbers in plan.turns.items() if session != key},
        trimmed=trimmed,
        pages=pages_citing(store, [*plan.notes, *trimmed]),
        mentions=[session for session in plan.mentions if session != key],
    )


def versions(home: Home, notes: Iterable[Note]) -> list[Note]:
    """The notes, and each text that the journal has of them, the earliest last."""
    found = []
    for note in notes:
        texts = {
            text: home.vault / (entry.path or "")
            for entry in reversed(journal.entries(home, note=note.id))
            for text in (entry.before, entry.after)
            if text
        }
        found += [
            note,
            *(replace(parse_note(text, path), id=note.id) for text, path in reversed(texts.items())),
        ]
    return found


def pages_citing(store: Store, notes: Iterable[Note]) -> list[Note]:
    """The pages that cover one of the notes, or once did."""
    home, ids = store.home, {note.id for note in notes}
    found = {page for note_id in ids for page in journal.notes_that_held(home, note_id, f"\n{COVERS}:")}
    pages = filter(None, (_last(store, page) for page in sorted(found - ids)))
    return [
        page for page in pages if any(ids.intersection(ids_in(v, COVERS)) for v in versions(home, [page]))
    ]


def plan_notes(store: Store, asked: list[Note]) -> Plan:
    """What forgetting these notes comes to. They need not have files."""
    home, notes = store.home, {note.id: note for note in asked}
    merged = (note_id for note in versions(home, asked) for note_id in ids_in(note, MERGED))
    notes |= _removed(store, merged) | _conflicted_copies(store, asked)
    pages, every_version = pages_citing(store, notes.values()), versions(home, notes.values())
    traces = Traces(every_version, _other_texts(home, {*notes, *(page.id for page in pages)}))
    turns: dict[str, list[int]] = defaultdict(list)
    mentions: dict[str, None] = {}
    for session, number, is_sure in turns_telling(store.archive, traces, _sessions_near(home, every_version)):
        if is_sure:
            turns[session].append(number)
        else:
            mentions[session] = None
    return Plan([*notes.values()], pages, dict(turns), mentions=[*mentions], traces=traces)


def _other_texts(home: Home, erased: set[str]) -> Iterator[str]:
    for note_id, path in ledger.paths(home).items():
        with suppress(OSError, LimitError):
            if note_id not in erased:
                yield without_links(split_header(text_at(path) or "")[1])


def _sessions_near(home: Home, notes: list[Note]) -> dict[str, set[int]]:
    """The sessions that wrote the notes or were given them, each with its cited turns."""
    given = (recall_log.entries(home, note_id=note_id, limit=None) for note_id in {note.id for note in notes})
    near: dict[str, set[int]] = {entry.session: set() for entries in given for entry in entries}
    for source in {source for note in notes for source in note.sources}:
        if source.turn is not None:
            near.setdefault(source.session, set()).add(source.turn)
    return near


def _rests_alone_on(home: Home, note: Note, session: str) -> bool:
    """A note that was there before the session rests on more, even if it names no source."""
    first = versions(home, [note])[-1]
    reasons = (entry.reason for entry in journal.entries(home, note=note.id))
    was_taught = bool(first.sources) or journal.OF_FORGOTTEN_SESSION in reasons
    return was_taught and {source.session for source in (*first.sources, *note.sources)} == {session}


def _citing(store: Store, session: str) -> list[Note]:
    """The notes that cite a session, or once did."""
    home = store.home
    ids = sorted(ledger.citing(home, session) | journal.notes_that_held(home, session))
    notes = filter(None, (_last(store, note_id) for note_id in ids))
    return [
        note
        for note in notes
        if any(source.session == session for version in versions(home, [note]) for source in version.sources)
    ]


def _removed(store: Store, ids: Iterable[str]) -> dict[str, Note]:
    """Those of these notes that have no file. One that was brought back stands by itself."""
    notes = (_last(store, note_id) for note_id in ids if not ledger.known(store.home, note_id))
    return {note.id: note for note in notes if note}


def _conflicted_copies(store: Store, notes: list[Note]) -> dict[str, Note]:
    """A sync tool's copies of the notes, which would take their place. One with its own id is no copy."""
    paths = {note.path for note in notes}
    ids = [note_id for note_id, path in ledger.paths(store.home).items() if original_of(path) in paths]
    copies = filter(None, (_last(store, note_id) for note_id in ids))
    return {copy.id: copy for copy in copies if copy.id == id_from_path(copy.path)}


def _last(store: Store, note_id: str) -> Note | None:
    if ledger.known(store.home, note_id):
        with suppress(NotFoundError):
            return store.vault.get(note_id)
    return store.vault.last_version(note_id)
