"""What forgetting takes from the parts that know nothing of notes: logs, notices, caches, working copies."""

import re
import shutil
from collections.abc import Iterator
from contextlib import suppress
from functools import partial
from pathlib import Path

from afterword.home import Home
from afterword.home.errors import BusyError
from afterword.home.notices import UNATTENDED, announce, messages, withdraw
from afterword.store.part import Erasure, Target
from afterword.store.vault import journal
from afterword.text.plain import one_line, plural

_FORGOTTEN_KEY = f"{UNATTENDED}forgotten"
_CHANGED_AND_FORGOTTEN = (
    "A program with no terminal changed or shared a note that has since been forgotten. "
    "If you did not ask for that, see `afterword guard` and `afterword brief`."
)


def skipped_lessons(home: Home, target: Target) -> Iterator[Erasure]:
    """The journal's reasons for not keeping lessons of the session."""
    entries = journal.entries(home, batch=target.session) if target.session else []
    if ids := [entry.id for entry in entries if entry.move == "skip"]:
        yield Erasure(
            f"{plural(len(ids), 'skipped lesson')} in the journal", partial(journal.erase, home, ids)
        )


def notices(home: Home, target: Target) -> Iterator[Erasure]:
    """The faults and announcements that name the notes or the session, or tell what the notes said."""
    names = [*target.notes, *filter(None, [target.session])]
    for key, message in messages(home).items():
        is_named = any(re.search(rf"\b{re.escape(name)}\b", f"{key} {message}") for name in names)
        if key != _FORGOTTEN_KEY and (is_named or target.traces.is_restated_in(message)):
            yield Erasure(f"the notice “{one_line(message, 80)}”", partial(_withdraw, home, key))


def _withdraw(home: Home, key: str) -> None:
    """A program that mutes a guard and then forgets it must not thereby go unannounced."""
    withdraw(home, key)
    if key.startswith(UNATTENDED):
        announce(home, _FORGOTTEN_KEY, _CHANGED_AND_FORGOTTEN)


def logs(home: Home, target: Target) -> Iterator[Erasure]:
    """Every log file, since an error may quote anything."""
    for path in sorted(filter(Path.is_file, home.logs.glob("*"))):
        yield Erasure(f"the log {path.name}", partial(path.unlink, missing_ok=True))


def latent_vectors(home: Home, target: Target) -> Iterator[Erasure]:
    """The cached vectors of every note's sentences."""
    if (folder := home.index / "latent").exists():
        yield Erasure("the latent memory's cache", partial(shutil.rmtree, folder, ignore_errors=True))


def unpacked(home: Home, target: Target) -> Iterator[Erasure]:
    """What a killed import or restore had unpacked."""
    for folder in (*home.run.glob("import"), *home.run.glob("restore-*")):
        yield Erasure(f"the working folder {folder.name}", partial(_remove_unless_in_use, home, folder))


def _remove_unless_in_use(home: Home, folder: Path) -> None:
    with suppress(BusyError), home.lock("import", timeout=0):  # one that is running cleans up by itself
        shutil.rmtree(folder, ignore_errors=True)
