"""A command that the person refuses, and that the agent then leaves alone. The reason may be in any words."""

from collections.abc import Iterator, Sequence

from afterword.learn.recurrences.commands import as_launched, name_of, workers_of
from afterword.learn.recurrences.kinds.words import is_errand
from afterword.learn.recurrences.requests import content, is_about_now, is_forbidding, overlap
from afterword.learn.recurrences.stretch import Stretch
from afterword.learn.recurrences.wording import Wording, as_said, code, worded
from afterword.store.incidents import Incident
from afterword.text.patterns import lazy_pattern
from afterword.text.plain import one_line
from afterword.text.secrets import REDACTED

_LONGEST_REASON = 200
_ALIKE = 0.25
_THEIR_OWN_JOB = lazy_pattern(
    r"(?i)\b(?:myself|my own|manually|selbst|selber|yo mism[oa]|lo hago yo|eu mesm[oa]|moi-même|сама?)\b"
    r"|\balready\b.*\brunning|läuft (?:schon|bereits)|ya está corriendo"
    r"|自分で|こちらで|手動|起動済|自己|我来|已经在|직접"
)


def find(stretch: Stretch, position: int) -> Iterator[Incident]:
    """The command whose refusal a short prompt explains, unless the agent was let run it after all."""
    reason, before = stretch.typed(position), stretch.calls_before(position)
    if not (0 < len(reason) <= _LONGEST_REASON and before and before[-1].refused) or REDACTED in reason:
        return
    later = (turn for turn in stretch.calls_after(position) if turn.action == "shell" and not turn.refused)
    run_later = {name_of(step) for turn in later for step in workers_of(turn.command)}
    for step in workers_of(before[-1].command)[-1:] if before[-1].action == "shell" else ():
        if name_of(step) not in run_later:
            yield Incident(
                kind="refusal",
                key=name_of(step),
                turn=stretch.turns[position].number,
                subject=as_launched(step),
                detail=one_line(reason, _LONGEST_REASON),
                example=" ".join(word for word in step.core[:5] if word.isalpha()),
            )


def word(incidents: Sequence[Incident]) -> Wording | None:
    """Two refusals whose reasons are about the command. A refusal is also a way to get a word in."""
    reasons = [each.detail for each in incidents if _is_about_it(each, incidents)]
    if len(reasons) < 2 or 2 * len(reasons) <= len(incidents):
        return None
    lesson = f"Do not run {code(incidents[0].subject)} unasked: the user keeps refusing it"
    fullest_first = sorted(reasons, key=lambda reason: -len(content(reason)))
    return worded(*(f"{lesson} (“{reason}”)" for reason in fullest_first), lesson, details=[as_said(reasons)])


def _is_about_it(refusal: Incident, incidents: Sequence[Incident]) -> bool:
    """Whether the reason claims the job, forbids the command, or is much like another and no new errand."""
    reason, words = refusal.detail, set(content(refusal.detail))
    if is_about_now(reason) or reason.endswith(("?", "？")):
        return False
    if _THEIR_OWN_JOB.search(reason) or (is_forbidding(reason) and words & {*content(refusal.example)}):
        return True
    others = (each.detail for each in incidents if each is not refusal)
    return not (is_errand(reason) or "commit" in words) and any(
        len("".join(words & {*content(other)})) > 4 and overlap(reason, other) >= _ALIKE for other in others
    )
