"""What a model is told when it is asked for a move."""

import json
from collections.abc import Sequence
from importlib.resources import files

from afterword.home.secrets import redact
from afterword.home.text import visible
from afterword.vault.note import Draft, Note

MAX_SHOWN = 12_000
"""Characters of one note in a prompt. A model cannot rewrite a note that it saw only the start of."""


def moves_guide() -> str:
    """The explanation of the six moves, for every prompt that asks for one."""
    return read_prompt("afterword.compound", "moves").strip()


def read_prompt(package: str, name: str) -> str:
    """The prompt file `prompts/<name>.md` of a package, with `{moves}` filled in."""
    text = (files(package) / "prompts" / f"{name}.md").read_text(encoding="utf-8")
    return text.replace("{moves}", moves_guide()) if "{moves}" in text else text


def decision_prompt(draft: Draft, candidates: Sequence[Note]) -> str:
    """The incoming note and the stored ones, oldest first."""
    in_order = sorted(candidates, key=lambda note: (note.updated or note.created, note.id))
    notes = [{"id": note.id, **shown(note)} for note in in_order]
    return as_data({"notes": notes, "incoming": shown(draft)})


def shown(draft: Draft) -> dict[str, str]:
    """The fields of a note that a model needs in order to judge it."""
    body = draft.body if len(draft.body) <= MAX_SHOWN else draft.body[:MAX_SHOWN] + "\n[cut]"
    fields = {
        "type": draft.type,
        "origin": draft.origin,
        "date": (draft.updated or draft.created) if isinstance(draft, Note) else "",
        "project": draft.project,
        "title": draft.title,
        "body": body,
    }
    return {key: redact(visible(value)) for key, value in fields.items() if value}


def as_data(value: object) -> str:
    """JSON for a prompt. Quoting is what stops a note from posing as part of the instructions."""
    return json.dumps(value, ensure_ascii=False, indent=1)
