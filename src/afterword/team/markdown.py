"""Shared content as the text of a note file, and back."""

from typing import Any

import yaml

from afterword.store.vault.note import Note
from afterword.store.vault.sections import closed
from afterword.team.protocol import Content, TeamNote
from afterword.text.plain import one_line

NOT_NOTE_FIELDS = {"skill", "recurrence"}
"""The fields of `Content` that a `Note` lacks."""
_DUMPER = getattr(yaml, "CSafeDumper", yaml.SafeDumper)
_NOT_IN_HEADER = {"title", "body", "skill"}


def content_of(note: Note) -> Content:
    """The fields of a note that may be shared."""
    fields = {name: getattr(note, name) for name in Content.model_fields.keys() - NOT_NOTE_FIELDS}
    is_repeated = note.type == "gotcha" and len({s.session for s in note.sources if s.turn is not None}) > 1
    return Content(
        **fields, recurrence=str(note.extra.get("recurrence") or ("failure" if is_repeated else ""))
    )


def to_markdown(content: Content, note_id: str, history: str = "", **more: Any) -> str:
    """A note file. The vault's own writer keeps comments, which makes it too slow for a whole mirror."""
    fields = {"id": note_id, **content.model_dump(mode="json", exclude=_NOT_IN_HEADER), **more}
    header = yaml.dump(
        {name: value for name, value in fields.items() if value},
        Dumper=_DUMPER,
        allow_unicode=True,
        default_flow_style=False,
        sort_keys=False,
        width=1_000_000,
    )
    sections = (
        f"# {one_line(content.title, 300)}",
        closed(content.body),
        history and f"## History\n{history}",
    )
    return f"---\n{header}---\n" + "\n\n".join(filter(None, sections)) + "\n"


def team_markdown(note: TeamNote, note_id: str, **more: Any) -> str:
    """The file of a team note. Its links resolve in a folder whose files are named by key."""
    return to_markdown(
        note.content,
        note_id,
        note.history,
        author=note.authors,
        shared_with=note.audience,
        muted=note.muted,
        conflicts_with=", ".join(note.conflicts_with),
        related=[f"[[{key}]]" for key in note.related],
        **more,
    )
