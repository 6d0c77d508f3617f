"""What a person says through a tool: the reason for refusing a call, and the answer to a question."""

from collections.abc import Iterable
from dataclasses import replace

from afterword.hosts.transcripts.records import Record, records, string
from afterword.hosts.transcripts.turn import REFUSED, Turn
from afterword.text.plain import one_line

_LONGEST_DESCRIPTION = 140


def refused(call: Turn) -> Turn:
    """The turn for a call that the person turned down. It never ran, so nothing came from outside."""
    return replace(call, text=REFUSED, failed=True, origin="agent")


def questions_in(arguments: Record) -> str:
    """The questions of a call that asks the person, each with its options."""
    lines = []
    for asked in records(arguments.get("questions")):
        lines.append(string(asked, "question"))
        for option in records(asked.get("options")):
            description = one_line(string(option, "description"), _LONGEST_DESCRIPTION)
            lines.append(f"- {string(option, 'label')}: {description}")
    return "\n".join(lines)


def typed_answers(call: Turn, answers: Iterable[object]) -> str:
    """The answers that the person wrote. An option that they picked is in the agent's words."""
    typed = []
    for answer in answers:
        if isinstance(answer, str) and answer not in call.command:
            parts = answer.split(", ")  # several picks are joined so, with any typed text last
            while parts and f"\n- {parts[0]}: " in f"{call.command} ":
                del parts[0]
            typed.append(", ".join(parts))
    return "\n".join(filter(None, typed))
