"""Correcting a thing's name in every note that has the old one."""

import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from datetime import date

from afterword.home.errors import ChangedError, NotFoundError, UnwritableError
from afterword.home.projects import Scope
from afterword.store.flags import outranks
from afterword.store.store import Store
from afterword.store.vault import compose
from afterword.store.vault.changes import Change, Outcome, Rewrite, SetFields
from afterword.store.vault.header import read_fields, set_fields, split_header
from afterword.store.vault.note import Draft, Note
from afterword.store.vault.sections import history_span
from afterword.text.patterns import lazy_pattern
from afterword.text.sentences import sentences

ACTOR = "renames"
_FIELDS = ("title", "description", "rule", "asked_as", "guard", "triggers", "checks", "errors", "files")
_COMMAND_FIELDS = ("guard", "triggers", "checks", "files")
_CODE = lazy_pattern(r"(`+)[^`]+\1")
_NAME = r"`[^`\n]{2,100}`|[\w@.][\w@./:-]{0,100}\w"
_OLD = rf"(?:(?:the|our) (?:[a-z]+ )??)?(?P<old>(?![a-z]+ )(?:{_NAME}))(?: [a-z]+)??"
_NEW = rf"(?P<new>{_NAME})"
_WAYS_TO_TELL = [
    lazy_pattern(pattern)
    for pattern in (
        rf"\b[Rr]enamed {_OLD} (?:to|as|->|→) {_NEW}",
        rf"\b[Rr]enamed (?:[\w-]+ ){{0,4}}from {_OLD} to {_NEW}",
        rf"(?<![\w./-]){_OLD} (?:(?:was|got|has been|is) renamed(?: to| as)?|is now (?:called|named)) {_NEW}",
    )
]
_NOT_DONE = lazy_pattern(
    r"(?i)\?|\b(?:if|should|could|would|might|once|when|not|never|wish|suppose)\b|n['’]t\b"
)


@dataclass(frozen=True)
class Rename:
    """A name, and the one that has taken its place."""

    old: str
    new: str

    @property
    def is_usable(self) -> bool:
        """Whether both are short names on one line."""
        names = (self.old, self.new)
        return self.old != self.new and all(re.fullmatch(r"[^\n`]{2,100}", name) for name in names)

    def applied(self, text: str, *, is_code: bool = False) -> str:
        """The text with the new name. A name that is a plain word is replaced only in code."""
        if _is_plain_word(self.old) and not is_code:
            return _CODE.sub(lambda span: self.applied(span[0], is_code=True), text)
        # The new name comes first, since it may hold the old one.
        names = "|".join(map(re.escape, sorted((self.new, self.old), key=len, reverse=True)))
        return re.sub(rf"(?<![\w-])(?<!\w\.)(?:{names})(?![\w-]|\.\w)", lambda _: self.new, text)


def renames_in(said: str) -> Iterator[tuple[Rename, str]]:
    """The renames that a person reports as done, in English, each with its sentence."""
    for sentence in sentences(said) if "named" in said or "called" in said else ():
        for way in () if _NOT_DONE.search(sentence) else _WAYS_TO_TELL:
            found = way.search(sentence[:1000])
            if found and not any(map(_is_plain_word, (found["old"], found["new"]))):
                yield Rename(found["old"].strip("`"), found["new"].strip("`")), sentence
                break


def rename_everywhere(store: Store, rename: Rename, news: Draft, scope: Scope, batch: str) -> list[Outcome]:
    """Correct the notes in scope. `news` has the origin and source. A note that outranks it is flagged."""
    scope = scope if scope.admits(news.project) else Scope.of(news.project)
    outcomes = []
    for indexed in store.index.notes(scope, places=["vault"]) if news.origin != "external" else ():
        # `make test` may have changed in this project alone.
        is_local = news.project and not indexed.project and " " in rename.old
        if indexed.type != "page" and not is_local and rename.old in _all_text(indexed):
            with suppress(ChangedError, NotFoundError, UnwritableError):
                if change := _correction(store, store.vault.get(indexed.id), rename, news):
                    reason = f"{rename.old} is now {rename.new}"
                    outcomes.append(store.write(change, actor=ACTOR, batch=batch, reason=reason))
    return outcomes


def _correction(store: Store, note: Note, rename: Rename, news: Draft) -> Change | None:
    text = store.vault.text(note.id)
    rest = split_header(text)[1]
    span = history_span(rest)
    cut = span[0].start if span else len(rest)
    renamed = text[: len(text) - len(rest)] + rename.applied(rest[:cut]) + rest[cut:]
    renamed = set_fields(renamed, dict(_renamed_fields(text, rename)))
    tells_of_it = Rename(rename.new, "\0").applied(_all_text(note), is_code=True) != _all_text(note)
    if renamed == text or (tells_of_it and rename.new not in rename.old):
        return None
    if outranks(note, news):
        doubt = {"stale": f"{rename.old} seems to be {rename.new} now"}
        return None if note.stale else SetFields(note.id, doubt, "flag", note.revision)
    source = Draft(title="", body="", origin="external", sources=news.sources, day=news.day)
    return Rewrite(note.id, compose.confirmed(renamed, source, date.today()), note.revision, "rename")


def _renamed_fields(text: str, rename: Rename) -> Iterator[tuple[str, object]]:
    for key, value in read_fields(text).items():
        if key in _FIELDS and isinstance(value, str | list):
            lines = [value] if isinstance(value, str) else list(map(str, value))
            renamed = [rename.applied(line, is_code=key in _COMMAND_FIELDS) for line in lines]
            if renamed != lines:
                yield key, renamed[0] if isinstance(value, str) else renamed


def _all_text(note: Note) -> str:
    values = (getattr(note, key) for key in (*_FIELDS, "body"))
    return "\n".join(value if isinstance(value, str) else "\n".join(value) for value in values)


def _is_plain_word(name: str) -> bool:
    return (name.isalpha() and name.islower()) or name in ("It", "This", "That", "The")
