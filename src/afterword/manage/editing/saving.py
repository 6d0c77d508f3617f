"""Checking an edit and completing it. The web app and `afterword edit` share this."""

from dataclasses import dataclass, replace
from datetime import date
from pathlib import Path

from afterword.home.errors import InputError
from afterword.manage.editing.checks import check_actions, check_header
from afterword.manage.editing.fields import Fields, with_fields
from afterword.manage.editing.summaries import outdated_summaries
from afterword.store.flags import NO_DOUBT
from afterword.store.projects import project_named
from afterword.store.store import Store
from afterword.store.vault.header import set_fields
from afterword.store.vault.note import Draft, Note, Source
from afterword.store.vault.parse import parse_note
from afterword.text.sentences import first_sentence


@dataclass(frozen=True)
class Edit:
    """The file to save, and a sentence for each change in it that the person did not make."""

    text: str
    remarks: list[str]


def completed(store: Store, note: Note, before: str, after: str, here: str | None = None) -> Edit:
    """An edit of a note's file with all that follows from it. `here` is the project that the person is in.

    Raises `InputError` if it would switch something off unnoticed.
    """
    if not after.strip():
        raise InputError("A note cannot be empty; to be rid of it, retire or forget it.")
    check_header(before, after)
    edited, remarks = parse_note(after, note.path), []
    check_actions(note, edited)
    if edited.project and edited.project != note.project:
        project = full_name(store, edited.project, here)
        if project != edited.project:
            after = set_fields(after, {"project": project})
            remarks.append(f"The project's full name is `{project}`.")
    if summaries := outdated_summaries(note, edited):
        after = with_fields(after, replace(Fields.of(parse_note(after, note.path)), **summaries), note.path)
        remarks += [
            f"The {name} followed the text, and is now “{wording}”."
            if wording
            else f"The {name} spoke of the old text, so it was removed."
            for name, wording in summaries.items()
        ]
    if edited.title != note.title == first_sentence(edited.body):
        remarks.append("The text still opens with the old title, and agents are told the text.")
    # A page is muted with its flag, and the next dream sees to both.
    if note.stale and note.type != "page" and (edited.title, edited.body) != (note.title, note.body):
        after = set_fields(after, {**NO_DOUBT, "updated": date.today()})
        remarks.append("It is no longer marked as stale.")
    return Edit(after, remarks)


def new_draft(store: Store, fields: Fields, channel: str, here: str | None = None) -> Draft:
    """A note that a person wrote in a form."""
    if not (fields.title.strip() or fields.text()):
        raise InputError("The note is empty; give it some text.")
    fields = replace(fields, title=fields.title.strip() or first_sentence(fields.text()))
    note = parse_note(with_fields("", fields, Path()), Path())
    check_actions(None, note)
    same = ("title", "type", "description", "rule", "guard", "triggers", "checks")
    return Draft(
        **{name: getattr(note, name) for name in same},
        body=fields.text(),
        project=full_name(store, note.project, here) if note.project else None,
        origin="user",
        sources=(Source(channel),),
        extra={"tags": list(note.tags)} if note.tags else {},
    )


def full_name(store: Store, project: str, here: str | None) -> str | None:
    """The name of a project that is known. A note of any other would reach no agent."""
    store.refresh([store.home.vault])
    return project_named(store, project, [here]).project
