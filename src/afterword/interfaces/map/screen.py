"""Which notes may lend their words to a map that leaves the machine."""

import re
import unicodedata
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path

from afterword.store.vault.note import Note
from afterword.text.plain import visible
from afterword.text.secrets import REDACTED, has_secret

KEYWORDS = ("confidential", "do not share", "do not distribute", "internal only", "under nda", "salary")
"""Always screened for, beside the words that the user gives."""


@dataclass(frozen=True)
class HeldBack:
    """A note that the screen stopped, and why."""

    id: str
    path: Path
    reason: str


def screen(notes: Iterable[Note], keywords: Sequence[str] = ()) -> list[HeldBack]:
    """The notes that hold a secret, held one, or mention a keyword in any case or spacing."""
    # The user's own words match inside others too: `falcon` must stop `ProjectFalcon`.
    wanted = {_plain(word).strip(): word for word in (*keywords, *KEYWORDS) if _plain(word).strip()}
    held = []
    for note in notes:
        text = visible(
            "\n".join([note.title, note.description, *note.asked_as, *note.tags, note.type, note.body])
        )
        plain = _plain(text)
        if keyword := next((word for folded, word in wanted.items() if folded in plain), None):
            held.append(HeldBack(note.id, note.path, f'mentions "{keyword}"'))
        elif REDACTED in text or has_secret(text):
            held.append(HeldBack(note.id, note.path, "holds a secret, or held one that was redacted"))
    return held


def _plain(text: str) -> str:
    return re.sub(r"[\s_*`-]+", " ", unicodedata.normalize("NFKC", text).casefold())
