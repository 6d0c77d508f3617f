"""Wiki pages: one where five or more notes cover a subject, citing each, at a third of their size."""

from dataclasses import replace
from datetime import date

from afterword.compound.commit import COVERS, OUTDATED, ids_in
from afterword.compound.links import linked_names, without_links
from afterword.compound.prompt import as_data, read_prompt, shown
from afterword.compound.proposal import BadProposalError
from afterword.compound.statements import invented, statements
from afterword.dream.backlog import substance
from afterword.dream.neighbours import takes_part
from afterword.dream.night import Night
from afterword.dream.subjects import MAX_NOTES, MIN_NOTES, Subject, subject_of
from afterword.home.text import one_line
from afterword.vault import compose, journal, ledger
from afterword.vault.changes import Add, Remove, Rewrite, SetFields
from afterword.vault.note import Draft, Note, Source
from afterword.vault.parse import revision_of

FOLDER = "pages"
_SUBJECT = "subject"
_BUILT_FROM = "built_from"
_MAX_CHARACTERS = 4000
_MIN_PROSE = 200
"""With less room than this beside the links, a model could add nothing."""
_SHOWN_CHARACTERS = 3000


def queue_outdated_pages(night: Night, changed: set[str]) -> None:
    """Queue each page that rests on a changed note, or on one that is gone."""
    pages = _pages(night)
    sources = {note_id for page in pages for note_id in ids_in(page, COVERS)}
    changed = changed | {note_id for note_id in sources if not _is_active(night, note_id)}
    outdated = (p for p in pages if p.stale == OUTDATED or changed.intersection(ids_in(p, COVERS)))
    night.backlog.add("page", [page.id for page in outdated])


def update_page(night: Night, note_id: str) -> None:
    """Rebuild a page, or give a note the page of its subject."""
    note = night.note(note_id)
    if note and ids_in(note, COVERS) and note.type == "page":
        _rebuild(night, note, [])
    elif note and takes_part(note) and night.home.config.dream.pages:
        if subject := subject_of(night, note):
            _cover(night, subject, note.project)


def _is_active(night: Night, note_id: str) -> bool:
    return night.recaller.index.get(note_id) is not None


def _pages(night: Night) -> list[Note]:
    pages = night.recaller.index.notes(places=["vault"], types=["page"])
    return [page for page in pages if ids_in(page, COVERS)]


def _cover(night: Night, subject: Subject, project: str | None) -> None:
    key = f"{project}\n{subject.stem}"
    page_id = night.backlog.page_for(key)
    ids = {note.id for note in subject.notes}
    for page in _pages(night):
        if page.id == page_id or 2 * len(ids.intersection(ids_in(page, COVERS))) > len(ids):
            if current := night.note(page.id):
                _rebuild(night, current, subject.notes)
            return
    if page_id and (night.report.dry_run or ledger.is_deleted(night.home, page_id)):
        return
    notes = _current(night, [note.id for note in subject.notes])
    if len(notes) < MIN_NOTES or night.backlog.has_seen("", f"{key}\n{len(notes) // MIN_NOTES}"):
        return
    if draft := _written(night, subject.name, notes):
        entry = night.apply(Add(draft, FOLDER))
        night.backlog.set_page(key, entry.note or "")
    else:  # look again when the subject has grown by another five
        night.backlog.see("", f"{key}\n{len(notes) // MIN_NOTES}")


def _rebuild(night: Night, page: Note, more: list[Note]) -> None:
    notes = _current(night, [*ids_in(page, COVERS), *(note.id for note in more)])
    if _fingerprint(notes) == page.extra.get(_BUILT_FROM):
        if page.stale == OUTDATED:  # the change was undone
            night.apply(SetFields(page.id, {"stale": None, "muted": None}, "unflag", page.revision))
    elif journal.edited_by_person(night.home, page.id):
        flag = SetFields(page.id, {"stale": f"it was edited by hand, and {OUTDATED}"}, "flag", page.revision)
        if not more:
            night.flag(replace(page, stale="") if page.stale == OUTDATED else page, flag)
    elif len(notes) >= MIN_NOTES and (draft := _written(night, str(page.extra.get(_SUBJECT)), notes)):
        kept = {"created": page.created, "muted": page.muted and page.stale != OUTDATED}
        text = compose.new_text(draft, page.id, date.today(), **kept)
        night.apply(Rewrite(page.id, text, page.revision, "rebuild"))
    elif not more:
        night.apply(Remove(page.id, "remove", page.revision), "too few notes are left for a page")


def _current(night: Night, ids: list[str]) -> list[Note]:
    notes = [note for note in map(night.note, dict.fromkeys(ids)) if note and takes_part(note)]
    return sorted(notes[:MAX_NOTES], key=lambda note: (note.title.casefold(), note.id))


def _fingerprint(notes: list[Note]) -> str:
    return revision_of("\n".join(f"{note.path.stem}\n{substance(note)}" for note in notes))


def _written(night: Night, name: str, notes: list[Note]) -> Draft | None:
    """The page, or None if the notes are no subject, or so short that their links outweigh them."""
    draft = Draft(
        title=f"{name[0].upper()}{name[1:]}: overview",
        body=_listing(notes, 0),
        type="page",
        project=notes[0].project,
        origin="agent",
        sources=(Source("dream"),),
        extra={_SUBJECT: name, COVERS: [note.id for note in notes], _BUILT_FROM: _fingerprint(notes)},
    )
    room = _room(draft, notes)
    if room < 0:
        return None
    # Headers are no content, so a summary is held to a third of the text as well.
    text_room = sum(len(f"{note.title}\n{note.body}".encode()) for note in notes) // 3 - len(draft.body)
    room = min(room, text_room - len(draft.title), _MAX_CHARACTERS)
    if night.has_model and room >= _MIN_PROSE:
        return _summarised(night, draft, notes, room)
    return replace(draft, body=_listing(notes, room // len(notes)))


def _room(page: Draft, notes: list[Note]) -> int:
    """The bytes by which a page's file may yet grow."""
    size = len(compose.new_text(page, compose.new_id(), date.today()).encode())
    return sum(note.path.stat().st_size for note in notes) // 3 - size


def _listing(notes: list[Note], room_each: int) -> str:
    lines = []
    for note in notes:
        gist = note.description or next((s for s in statements(note.body) if "\n" not in s), "")
        gist = one_line(without_links(gist), 200)
        fits = gist and len(gist.encode()) + 2 <= room_each  # half a sentence can say the opposite
        lines.append(f"- {compose.wikilink(note)}{f': {gist}' if fits else ''}")
    return "\n".join(lines)


def _summarised(night: Night, listing: Draft, notes: list[Note], room: int) -> Draft | None:
    from afterword.dream.replies import PageText

    cut = [replace(note, body=note.body[:_SHOWN_CHARACTERS]) for note in notes]
    text = "".join(note.body for note in cut)
    bytes_each = len(text.encode()) / (len(text) or 1)
    data = {
        "subject": listing.extra[_SUBJECT],
        "max_characters": int(0.8 * room / max(bytes_each, 1)) + len(listing.body),
        "notes": [{"name": note.path.stem, **shown(note)} for note in cut],
    }
    reply = night.ask(read_prompt("afterword.dream", "page"), as_data(data), PageText)
    if not reply.is_one_subject:
        return None
    cited, names = set(linked_names(reply.body)), {note.path.stem.lower(): note for note in notes}
    evidence = "\n".join(f"{note.title}\n{note.updated}\n{note.body}" for note in notes)
    if not cited or cited - set(names) or invented(without_links(f"{reply.title}\n\n{reply.body}"), evidence):
        raise BadProposalError("The model's page does not rest on its notes, so nothing was changed.")
    rest = _listing([note for name, note in names.items() if name not in cited], 0)
    body = f"{reply.body.strip()}\n\n{rest}".strip()
    page = replace(listing, title=one_line(reply.title) or listing.title, body=body)
    is_short = _room(page, notes) >= 0 and len(body.encode()) <= room + len(listing.body.encode())
    return page if is_short else replace(listing, body=_listing(notes, room // len(notes)))
