"""What a model is told when it is asked for a move."""

from collections.abc import Sequence

from afterword.models.llm.prompts import as_data, read_prompt
from afterword.store.vault.note import Draft, Note
from afterword.text.plain import visible
from afterword.text.secrets import redact

MAX_SHOWN = 12_000
"""Characters of one note in a prompt. A model cannot rewrite a note that it saw only the start of."""


def with_moves(prompt: str) -> str:
    """A prompt with its `{moves}` replaced by the explanation of the six moves."""
    return prompt.replace("{moves}", read_prompt("afterword.learn.moves", "moves").strip())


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
        "description": draft.description,
        "rule": draft.rule,
        "body": body,
    }
    return {key: redact(visible(value)) for key, value in fields.items() if value}
