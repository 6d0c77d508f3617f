"""Working out what has to be sent. This is the only place that decides what may leave the laptop."""

import re
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from functools import cache, partial

from afterword.home import Home
from afterword.home.marks import get_mark
from afterword.store.skills import library
from afterword.store.vault import ledger, mount
from afterword.store.vault.note import Note, is_opted_out
from afterword.store.vault.store import Vault
from afterword.team.connection import CONFIRMED_RULES, CONSENTED
from afterword.team.markdown import content_of
from afterword.team.project_audiences import RULE_TYPES, current_name, rules
from afterword.team.protocol import (
    ME,
    Content,
    File,
    Identity,
    Push,
    audience_name,
    covers,
    refusal,
)
from afterword.text.links import WIKILINK, name_in

SKILL = "skill:"
"""What the id of a skill starts with."""


@dataclass(frozen=True)
class Outgoing:
    """A note that has an audience, as it would be sent."""

    push: Push
    confirmed: bool
    by_rule: bool = False
    revision: str = ""
    problem: str = ""

    @property
    def audience(self) -> str:
        """Its audience, spelt in the one way."""
        return ",".join(self.push.audience)


@dataclass(frozen=True)
class Held:
    """A note that has an audience and is not sent."""

    id: str
    title: str
    reason: str


@dataclass
class Outbox:
    """The difference between the vault and what the server was last told."""

    ready: list[Outgoing] = field(default_factory=list)
    unconfirmed: list[Outgoing] = field(default_factory=list)
    unchanged: list[Outgoing] = field(default_factory=list)
    held: list[Held] = field(default_factory=list)
    withdraw: list[str] = field(default_factory=list)


def plan(home: Home, identity: Identity) -> Outbox:
    """Read the vault and say what would be sent. Nothing is."""
    vault = Vault(home)
    vault.reconcile()
    notes = _by_id(home, vault)
    wanted = {item.push.id: item for item in (*_notes(home, notes), *_skills(home))}
    rows = home.db.execute("SELECT * FROM team_sent WHERE audience != ''")
    sent = {row["note"]: (row["audience"], row["digest"]) for row in rows}
    outbox, consented = Outbox(), get_mark(home, CONSENTED, False)
    for note_id, item in wanted.items():
        audience, digest = sent.get(note_id, ("", ""))
        if (audience, digest) == (item.audience, item.push.content.digest()):
            outbox.unchanged.append(item)
            continue
        if reason := item.problem or refusal(item.push, identity):
            outbox.held.append(Held(note_id, item.push.content.title, reason))
        elif item.confirmed and consented:
            outbox.ready.append(item)
            continue
        else:
            outbox.unconfirmed.append(item)
        # Widening waits for an answer. Narrowing never does.
        is_personal = item.push.content.is_personal()
        if audience and (not covers(item.audience, audience) or (is_personal and audience != ME)):
            outbox.withdraw.append(note_id)
    outbox.withdraw += [
        i for i in sent if i not in wanted and (i in notes or not _is_unreadable_now(home, i))
    ]
    return outbox


def _is_unreadable_now(home: Home, note_id: str) -> bool:
    """Whether the note's file or disk cannot be read just now, which must not withdraw it."""
    if note_id.startswith(SKILL):
        return not home.vault.is_dir() or mount.is_away(home) or not any(home.vault.iterdir())
    return ledger.known(home, note_id) is not None


def _by_id(home: Home, vault: Vault) -> dict[str, Note]:
    notes: dict[str, Note] = {}
    name_of = cache(partial(current_name, home))
    for note in vault.notes():
        # A copied file carries its original's id, and must not be sent in its place.
        known = ledger.known(home, note.id)
        if known and home.vault / known["path"] == note.path:
            notes[note.id] = replace(note, project=note.project and name_of(note.project))
    return notes


def _notes(home: Home, notes: dict[str, Note]) -> Iterator[Outgoing]:
    by_project, confirmed_rules = rules(home), get_mark(home, CONFIRMED_RULES, {})
    audiences = {note.id: _audience(note, by_project) for note in notes.values()}
    by_name = defaultdict(list)
    for note in notes.values():
        for name in (note.id, note.path.stem, note.title, *note.aliases):
            by_name[name.casefold()].append(audiences[note.id])
    for note in notes.values():
        if not (audience := audiences[note.id]):
            continue
        if note.audience:
            confirmed = audience_name(ledger.confirmed_audience(home, note.id))
        else:
            confirmed = confirmed_rules.get(note.project, "")
        texts = {name: _unlinked(getattr(note, name), audience, by_name) for name in ("body", "description")}
        standing = {} if audience == ME else {"pinned": False, "approved": False}
        push = _push(note.id, audience, content_of(note).model_copy(update=texts | standing).cleaned())
        yield Outgoing(push, covers(confirmed, audience), not note.audience, note.revision)


def _audience(note: Note, by_project: dict[str, str]) -> str:
    if note.status != "active":
        return ""
    if note.audience:
        return audience_name(note.audience)
    return (
        by_project.get(note.project or "", "") if note.type in RULE_TYPES and not is_opted_out(note) else ""
    )


def _unlinked(text: str, audience: str, by_name: dict[str, list[str]]) -> str:
    """The text without the names of notes that some of its readers may not see."""

    def keep_or_hide(link: re.Match[str]) -> str:
        name = name_in(link).casefold()
        if audience == ME or all(covers(other, audience) for other in by_name.get(name, ())):
            return link[0]
        return link["alias"] or "(a note that is not shared)"

    return WIKILINK.sub(keep_or_hide, text)


def _skills(home: Home) -> Iterator[Outgoing]:
    for entry in library.entries(home):
        if not entry.skill or not (audience := audience_name([entry.skill.metadata.get("audience", "")])):
            continue
        problem = "" if entry.status == "approved" else "you have not approved it as it is now"
        try:
            files = [
                File(path=f.path, text=f.data.decode(), executable=f.executable) for f in entry.skill.files
            ]
        except UnicodeDecodeError:
            files, problem = [], "it has a file that is not text"
        content = Content(
            title=entry.name, description=entry.skill.description, type="skill", body="", skill=tuple(files)
        ).cleaned()
        yield Outgoing(_push(SKILL + entry.name, audience, content), confirmed=True, problem=problem)


def _push(note_id: str, audience: str, content: Content) -> Push:
    return Push(id=note_id, audience=tuple(group[:200] for group in audience.split(",")), content=content)
