"""Why a note is not injected, however close it is."""

from afterword.home import Home
from afterword.recall.ranking.candidate import Candidate
from afterword.recall.ranking.muting import is_muted
from afterword.store.vault.note import Note
from afterword.text.links import WIKILINK

_QUOTED = 0.5
"""The share of a recurring mistake's title, or of an entry of its `asked_as`, that a prompt must hold."""


def why_held_back(home: Home, candidate: Candidate, note: Note) -> str:
    """One sentence, or "" if nothing stands in the note's way."""
    if is_muted(home, note):
        return "It is muted."
    if candidate.mark == "wrong":
        return "You marked it wrong for a prompt like this one."
    if candidate.called_for:
        return ""
    if candidate.is_page and _is_only_links(note.body):
        return "The page only lists other notes."
    # A model words a failure so that it can be asked for. A linter's rule shares words with any prompt.
    kind = note.extra.get("recurrence")
    is_terse = kind == "rule" or (kind and "worded" not in note.extra)
    if note.type == "gotcha" and is_terse and candidate.signals["quoted"] < _QUOTED:
        return "A recurring mistake comes with the brief or at its action, unless the prompt describes it."
    return ""


def _is_only_links(body: str) -> bool:
    lines = (line.lstrip("-*+ \t") for line in body.splitlines() if not line.startswith("#"))
    return all(WIKILINK.match(line) for line in lines if line)
