"""What a search or a recall gives."""

from dataclasses import dataclass, field
from typing import Any, Literal

from afterword.store.vault.note import Note

Verdict = Literal["injected", "trivial", "nothing_close", "already_told", "no_notes"]


@dataclass(frozen=True)
class Hit:
    """A note that was found, with the part of it that matched."""

    note: Note
    score: float
    """From 0 to 1: how likely the note is to help. For one method alone, that method's own score."""
    excerpt: str
    reason: str = ""
    """Why the note was or was not injected."""
    similarity: float | None = None
    """The centred cosine of its closest passage, near 0 for unrelated text. None without a vector."""
    signals: dict[str, float] = field(default_factory=dict, hash=False)
    """What the ranker saw."""
    mark: str = ""
    """`helpful` or `wrong`, if a person marked the note so for a prompt like this one."""

    def to_json(self) -> dict[str, Any]:
        """The hit as `search --json` prints it."""
        note = self.note
        return {
            "id": note.id,
            "path": str(note.path),
            "title": note.title,
            "type": note.type,
            "score": round(self.score, 4),
            "excerpt": self.excerpt,
            **({"possibly_stale": note.stale} if note.stale else {}),
        }


@dataclass(frozen=True)
class Recall:
    """The notes to inject for a prompt, and the closest of those that were not chosen."""

    hits: list[Hit]
    verdict: Verdict
    reason: str = ""
    """Why there are no hits, as a sentence."""
    passed_over: list[Hit] = field(default_factory=list)
