"""The PATH and the writing model's variables, as the person agreed to keep them for background calls."""

import json
import os
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from afterword.home.files import write_atomic
from afterword.home.paths import Home


class Kept(NamedTuple):
    """What `setup` recorded. The variables count only while `backend` is the one in use."""

    path: str = ""
    backend: str = ""
    variables: dict[str, str] | None = None
    declined: tuple[str, ...] = ()

    def variables_for(self, backend: str) -> dict[str, str]:
        """Those that this back end may have."""
        return (self.variables or {}) if backend == self.backend else {}


def kept_file(home: Home) -> Path:
    """Where it is recorded."""
    return home.root / "environment.json"


def kept(home: Home) -> Kept:
    """What is recorded. A damaged file reads as none."""
    with suppress(OSError, ValueError, KeyError, TypeError, AttributeError):
        stored = json.loads(kept_file(home).read_bytes())
        variables = {name: str(value) for name, value in (stored["variables"] or {}).items()}
        return Kept(str(stored["path"]), str(stored["backend"]), variables, tuple(stored["declined"]))
    return Kept()


def keep(home: Home, wanted: Kept) -> None:
    """Record it. The next worker has it."""
    write_atomic(kept_file(home), json.dumps(wanted._asdict()), mode=0o600)


def current_path() -> str:
    """This process's PATH, without the entries that depend on the folder."""
    return os.pathsep.join(filter(os.path.isabs, os.get_exec_path()))
