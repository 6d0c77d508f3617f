"""What a dream did."""

from collections import Counter
from dataclasses import asdict, dataclass, field, replace

from afterword.home import Home
from afterword.home.marks import get_mark, set_mark
from afterword.store.vault import journal
from afterword.store.vault.journal import Entry
from afterword.text.plain import plural

_MARK = "dream.report"
_DEEDS = {
    "revise": "revised {}",
    "merge": "merged {} into others",
    "conflict": "sent {} to the inbox",
    "flag": "flagged {}",
    "unflag": "cleared the flag of {}",
    "relink": "repointed links in {}",
    "retire": "retired {}",
    "expire": "removed {} that nobody reviewed",
}


@dataclass
class Report:
    """One dream. `afterword undo <batch>` takes it back."""

    batch: str
    time: float
    dry_run: bool = False
    notes: int = 0
    """New or changed notes that were looked at."""
    sessions: int = 0
    calls: int = 0
    refused: int = 0
    """Model replies that failed a check and changed nothing."""
    waiting: int = 0
    """Work left for the next dream."""
    stopped: str = ""
    """Why the model was not asked about everything."""
    changes: list[Entry] = field(default_factory=list)

    def summary(self) -> str:
        """The report in a sentence or two."""
        counts = Counter(move for move, _ in {(entry.move, entry.note) for entry in self.changes})
        deeds = [text.format(plural(counts[move], "note")) for move, text in _DEEDS.items() if counts[move]]
        if pages := sum((entry.path or "").startswith("pages/") for entry in self.changes if _is_page(entry)):
            deeds.append(f"updated {plural(pages, 'page')}")
        if not (deeds or self.changes or self.notes or self.sessions):
            return "Nothing is new since the last dream." if not self.waiting else "Nothing could be done."
        read = f"Looked at {plural(self.notes, 'note')}"
        read += f" and reread {plural(self.sessions, 'session')}" if self.sessions else ""
        done = ", ".join(deeds) or "nothing needed changing"
        return f"{read}{', and would have' if self.dry_run and deeds else ':'} {done}."


def save_report(home: Home, report: Report) -> None:
    """Keep the counts. The changes are in the journal, where forgetting reaches them."""
    set_mark(home, _MARK, asdict(replace(report, changes=[])))


def last_report(home: Home) -> Report | None:
    """The report of the latest dream that had something to do."""
    stored = get_mark(home, _MARK)
    if not stored:
        return None
    return Report(**{**stored, "changes": journal.entries(home, batch=stored["batch"])[::-1]})


def _is_page(entry: Entry) -> bool:
    return entry.move in ("add", "rebuild", "remove")
