"""Credentials that were stored before redaction knew their form: finding them, and taking them out."""

import os
import re
import time
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from afterword.home import Home
from afterword.home.errors import AfterwordError, LimitError
from afterword.home.marks import get_mark, set_mark
from afterword.manage import leftovers
from afterword.manage.parts import PARTS
from afterword.store import map_cache
from afterword.store.archive import catalogue, files, search
from afterword.store.part import Target
from afterword.store.store import Store
from afterword.store.vault.changes import Rewrite
from afterword.store.vault.compose import slug
from afterword.store.vault.files import Root, note_files
from afterword.store.vault.parse import parse_note
from afterword.store.vault.plan import text_at
from afterword.text.plain import digest
from afterword.text.secrets import REDACTED, redact, secrets_in

_CHECKED = "store.secrets.1"
"""How far the files have been read. Raise the number when redaction learns new forms."""
_ACTOR = "doctor"
Scrub = Callable[[str], str]


@dataclass
class Found:
    """The files that hold a credential, and how many there was no time to read."""

    notes: list[Path] = field(default_factory=list)
    sessions: list[Path] = field(default_factory=list)
    secrets: set[str] = field(default_factory=set, repr=False)
    unread: int = 0


def find(home: Home, seconds: float = float("inf")) -> Found:
    """Read the notes and sessions that have changed since they were last found clean."""
    started, found = time.time(), Found()
    since, holders = get_mark(home, _CHECKED, [0, []])
    since, holders = since if since <= started else 0, set(holders)
    paths = (*note_files(Root(home.vault, "vault")), *home.archive.glob("*/*.jsonl.gz"))
    due = sorted((at, path) for path in paths if (at := _changed(path)) >= since or _name(path) in holders)
    reached = started - 1  # a file's clock is coarser than ours
    for changed, path in due:
        if changed >= since and time.time() - started > seconds:
            reached, found.unread = min(reached, changed), found.unread + 1
        elif secrets := {secret for text in _texts(path) for secret in secrets_in(text)}:
            (found.sessions if path.suffix == ".gz" else found.notes).append(path)
            found.secrets |= secrets
    set_mark(home, _CHECKED, [reached, [_name(path) for path in (*found.notes, *found.sessions)]])
    return found


def clean(store: Store) -> tuple[Found, list[str]]:
    """Redact them in every store, earlier versions included. Also returns what could not be changed."""
    home = store.home
    store.refresh([home.vault])
    found, left = find(home), []
    names = {path.stem: name for path in found.notes if (name := _clean_name(path, found.secrets))}
    replace_known = _replacer(found.secrets, names)
    with store.batch():
        changed = []
        for note in list(store.vault.notes()):
            try:
                changed += _clean_note(store, note.path, replace_known, names)
            except AfterwordError as error:
                left.append(str(error))
    for path in home.archive.glob("*/*.jsonl.gz") if found.secrets else ():
        _clean_session(home, path, replace_known, holds_one=path in found.sessions)
    _clean_state(home, replace_known)
    search.discard(home)
    store.refresh()
    store.index.purge()
    for erase in (map_cache.erase, leftovers.latent_vectors, leftovers.logs) if found.secrets else ():
        for erasure in erase(home, Target(changed)):
            erasure.run()
    find(home)
    if home.db.execute("PRAGMA wal_checkpoint(TRUNCATE)").fetchone()[0]:
        left.append("Another process kept state.db's log from being emptied; run `afterword stop`.")
    return found, left


def _changed(path: Path) -> float:
    with suppress(OSError):
        return path.stat().st_ctime
    return 0


def _name(path: Path) -> str:
    return digest(os.fsencode(path).hex())  # the name itself may be made of the secret


def _texts(path: Path) -> Iterator[str]:
    if path.suffix == ".gz":
        for line in files.read_lines(path):
            yield from (text for name in ("title", "text", "command") if (text := line.get(name)))
        return
    with suppress(OSError, LimitError):
        note = parse_note(text := text_at(path) or "", path)
        # The header may fold a line between a name and its value.
        yield from (text, note.description, *(source.quote for source in note.sources))


def _clean_name(path: Path, secrets: set[str]) -> str:
    """A new name for a file that was named after a title with a secret in it."""
    title = parse_note(text_at(path) or "", path).title
    if not any(slug(secret)[:6] in path.stem for secret in secrets if secret[:6] in title):
        return ""
    return f"{slug(redact(title))}-{_name(path)[:4]}"


def _replacer(secrets: set[str], names: dict[str, str]) -> Scrub:
    """Replaces each secret wherever it was repeated, also with no name beside it, and the files' names."""
    unmistakable = (secret for secret in secrets if len(secret) >= 8 and not re.fullmatch("[a-z]+", secret))
    new = dict.fromkeys(unmistakable, REDACTED) | names
    known = re.compile("|".join(map(re.escape, sorted(new, key=len, reverse=True))) or "(?!)")
    return lambda text: known.sub(lambda match: new[match[0]], text)


def _clean_note(store: Store, path: Path, replace_known: Scrub, names: dict[str, str]) -> list[str]:
    text = text_at(path) or ""
    cleaned = redact(replace_known(text))
    if cleaned == text and path.stem not in names:
        return []
    note = store.vault.get(str(path))
    store.write(Rewrite(note.id, cleaned, note.revision, "redact"), actor=_ACTOR)
    if path.stem in names:
        store.refresh([path, path.rename(path.with_stem(names[path.stem]))])
    return [note.id]


def _clean_session(home: Home, path: Path, replace_known: Scrub, *, holds_one: bool) -> None:
    def scrub(value: Any) -> Any:
        if isinstance(value, list):
            return list(map(scrub, value))
        return redact(replace_known(value)) if isinstance(value, str) else value

    if not holds_one and all(replace_known(text) == text for text in _texts(path)):
        return
    with home.lock("archive"):
        session = catalogue.checked(home, next(files.read_lines(path), {}).get("key", ""))
        if session:
            lines = files.read_lines(path)
            files.rewrite(path, ({name: scrub(value) for name, value in line.items()} for line in lines))
            catalogue.save(home, replace(session, title=scrub(session.title)))


def _clean_state(home: Home, replace_known: Scrub) -> None:
    """Every table that holds words of notes or sessions: the journal, the recall log, the scratch pad…"""

    def scrub(value: Any) -> Any:
        if not isinstance(value, str):
            return value
        # Redaction could take a quote out of JSON.
        return replace_known(value) if value.startswith(("{", "[")) else redact(replace_known(value))

    tables = [table for part in PARTS if part.erase or "archive" in part.files for table in part.tables]
    with home.transaction() as db:
        db.create_function("scrub", 1, scrub, deterministic=True)
        for table in tables:
            for (column,) in db.execute("SELECT name FROM pragma_table_info(?)", (table,)).fetchall():
                db.execute(
                    f'UPDATE OR REPLACE {table} SET "{column}" = scrub("{column}") '
                    f'WHERE typeof("{column}") = \'text\' AND "{column}" != scrub("{column}")'
                )
