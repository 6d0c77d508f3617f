"""The text of a wiki page: it cites each note, at a third of their size or less."""

from dataclasses import replace
from datetime import date
from functools import lru_cache

from afterword.learn.dream.context import DreamRun
from afterword.learn.moves.prompt import shown
from afterword.learn.moves.proposal import BadProposalError
from afterword.models.llm.prompts import as_data, read_prompt
from afterword.store.flags import BUILT_FROM, COVERS, fingerprint
from afterword.store.vault import compose
from afterword.store.vault.note import Draft, Note
from afterword.store.vault.seal import SEAL, seal_of
from afterword.text.links import linked_names, without_links
from afterword.text.plain import one_line
from afterword.text.statements import invented, statements

SUBJECT = "subject"
_MAX_BYTES = 4000
_MIN_PROSE = 200
"""With less room than this beside the links, a model could add nothing."""
_SHOWN_CHARACTERS = 60_000


def written(run: DreamRun, name: str, notes: list[Note]) -> Draft | None:
    """The page, or None if the notes are no subject, or so short that their links outweigh them."""
    if (page := _drafted(run, name, notes)) is None:
        return None
    return replace(page, extra={**page.extra, SEAL: seal_of(compose.new_text(page, "", date.today()))})


def _drafted(run: DreamRun, name: str, notes: list[Note]) -> Draft | None:
    bare = Draft(
        title=f"{name[:1].upper()}{name[1:]}: overview",
        body=_listing(notes, 0),
        type="page",
        project=notes[0].project,
        origin="agent",
        extra={
            SUBJECT: name,
            COVERS: [note.id for note in notes],
            BUILT_FROM: fingerprint(notes),
            SEAL: seal_of(""),
        },
    )
    spare = _spare_bytes(bare, notes)
    if spare < 0:
        return None
    # Headers are no content, so what is added to the links is held to a third of the text as well.
    text_third = sum(len(f"{note.title}\n{note.body}".encode()) for note in notes) // 3
    room = min(spare, text_third - len(f"{bare.title}\n{bare.body}".encode()), _MAX_BYTES)
    listing = replace(bare, body=_listing(notes, room // len(notes)))
    if not run.has_model or room < _MIN_PROSE:
        return listing
    longest = room + len(bare.body.encode())
    page = _summarised(run, bare, notes, longest)
    return listing if page and (_spare_bytes(page, notes) < 0 or len(page.body.encode()) > longest) else page


def _spare_bytes(page: Draft, notes: list[Note]) -> int:
    size = len(compose.new_text(page, compose.new_id(), date.today()).encode())
    return sum(note.path.stat().st_size for note in notes) // 3 - size


def _listing(notes: list[Note], room_each: int) -> str:
    return "\n".join(f"- {compose.wikilink(note)}{_gist(note, room_each)}" for note in notes)


def _gist(note: Note, room: int) -> str:
    """The note's description or first sentence, if all of it fits: half a sentence can say the opposite."""
    if room <= 0:
        return ""
    first = note.description or _first_sentence(note.body[:2000])
    gist = f": {' '.join(without_links(first).split())}"
    return gist if 2 < len(gist.encode()) <= min(room, 200) else ""


@lru_cache(maxsize=2000)  # a page is rebuilt as its notes come up
def _first_sentence(text: str) -> str:
    return next((statement for statement in statements(text) if "\n" not in statement), "")


def _summarised(run: DreamRun, bare: Draft, notes: list[Note], longest: int) -> Draft | None:
    from afterword.learn.dream.replies import PageText

    cut = [replace(note, body=note.body[: _SHOWN_CHARACTERS // len(notes)]) for note in notes]
    text = "".join(note.title + note.body for note in cut)
    data = {
        "subject": bare.extra[SUBJECT],
        "max_characters": int(0.85 * longest * len(text) / len(text.encode())),
        "notes": [{"name": note.path.stem, **shown(note)} for note in cut],
    }
    reply = run.ask(read_prompt("afterword.learn.dream", "page"), as_data(data), PageText)
    if not reply.is_one_subject:
        return None
    cited, names = set(linked_names(reply.body)), {note.path.stem.lower(): note for note in notes}
    evidence = "\n".join(f"{note.title}\n{note.updated}\n{note.body}" for note in notes)
    if not cited or cited - set(names) or invented(without_links(f"{reply.title}\n\n{reply.body}"), evidence):
        raise BadProposalError("The model's page does not rest on its notes, so nothing was changed.")
    rest = _listing([note for name, note in names.items() if name not in cited], 0)
    body = f"{reply.body.strip()}\n\n{rest}".strip()
    return replace(bare, title=one_line(reply.title) or bare.title, body=body)
