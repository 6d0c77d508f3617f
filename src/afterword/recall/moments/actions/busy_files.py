"""Files that most work passes through. Touching one says little, so its notes need a second reason."""

import json
from collections import Counter

from afterword.home import Home
from afterword.home.marks import get_mark, set_mark
from afterword.home.projects import Scope
from afterword.recall.moments.actions.call import Call
from afterword.recall.moments.session import Session
from afterword.store import recall_log
from afterword.store.archive import Archive
from afterword.store.vault.note import Note
from afterword.text.patterns import lazy_pattern
from afterword.text.plain import digest

SESSIONS = 50
BUSY_FROM = 3
"""A file is busy if this many of the project's last `SESSIONS` touched it."""
_LEAST_SESSIONS = 10
_RECOUNT_AFTER = 3
_PROMPTS, _RANKS, _NEAR = 3, 2, 0.5
_IDENTIFIER = lazy_pattern(r"\b(?=\w{8,60}\b)[A-Za-z]\w*?[a-z](?:[A-Z]|_[a-z])\w*")


def count_busy_files(home: Home, project: str) -> None:
    """Count again, if the project has had a few sessions since. Only hashes of the paths are kept."""
    archive, counted = Archive(home), get_mark(home, _mark(project), {})
    sessions = [s for s in archive.sessions(Scope.of(project), limit=SESSIONS) if s.project == project]
    new = sum(session.ended > counted.get("until", "") for session in sessions)
    if len(sessions) < _LEAST_SESSIONS or new < _RECOUNT_AFTER:
        return
    counts: Counter[str] = Counter()
    for session in sessions:
        turns = (turn for turn in archive.turns(session.key) if turn.role == "tool")
        # Each spelling of a call is resolved once.
        calls = {
            (turn.files, turn.command if turn.action == "shell" else ""): turn for turn in turns
        }.values()
        counts.update({path for turn in calls for _, path in Call.of_turn(turn, session.cwd).touched})
    busy = [digest(path) for path, count in counts.items() if count >= BUSY_FROM]
    set_mark(home, _mark(project), {"until": sessions[0].ended, "files": busy})


def worth_giving(session: Session, call: Call, about: list[tuple[str, Note]]) -> list[tuple[str, Note]]:
    """The notes about the call's files, of which a busy file brings only one that bears on the work."""
    busy = set(get_mark(session.home, _mark(session.scope.project or ""), {}).get("files", ()))
    of_busy = [entry for entry in about if digest(entry[0]) in busy]
    if not of_busy:
        return about
    near, given = _near_the_prompts(session), session.shared()
    fitting = [
        (path, note)
        for path, note in of_busy
        if _key(session, note) not in given
        and (note.id in near or (("edit", path) in call.touched and _bears_on_edit(note, call)))
    ]
    fitting.sort(key=lambda entry: -near.get(entry[1].id, 0))
    session.share({_key(session, note): "given" for _, note in fitting[:1]})
    return [entry for entry in about if entry not in of_busy] + fitting[:1]


def _key(session: Session, note: Note) -> str:
    """Kept through compaction, after which the agent reads its busy files again."""
    return f"busy {session.event.subagent}:{note.id}"


def _near_the_prompts(session: Session) -> dict[str, float]:
    """The scores of the notes that the last prompts came near to."""
    entries = recall_log.entries(session.home, session=session.event.session, moment="prompt", limit=_PROMPTS)
    scores = sorted((note.score or 0, note.id) for entry in entries for note in entry.notes[:_RANKS])
    return {note_id: score for score, note_id in scores if score >= _NEAR}


def _bears_on_edit(note: Note, call: Call) -> bool:
    """Whether the note names something in the changed code, or is a trap that no command or error brings."""
    change = json.dumps(dict(call.arguments))[:50_000]
    names = set(_IDENTIFIER.findall(f"{note.title} {note.body[:2000]}"))
    paths = " ".join(path for _, path in call.touched)
    is_trap = note.type == "gotcha" and not (note.guard or note.errors)
    return is_trap or any(name in change for name in names if name not in paths)


def _mark(project: str) -> str:
    return f"moments.busy.{digest(project)}"
