"""The report's figures in words, the same in the terminal and on the page. All are counts, never shares."""

from datetime import date
from typing import NamedTuple

from afterword.manage.report.build import Report
from afterword.manage.report.lessons import Lesson
from afterword.manage.report.steps import Action
from afterword.manage.report.totals import Named
from afterword.text.plain import plural

ACTIONS: dict[Action, str] = {
    "mend": "Mend",
    "write": "Write a note",
    "add_to_repository": "Add to the repository",
    "retire": "Retire",
}


class Total(NamedTuple):
    """One of the four figures, with what it is made of and the notes behind it."""

    name: str
    figure: str
    details: list[str]
    notes: list[Named]


def period(report: Report) -> str:
    """What the totals cover."""
    start = f"since {date.fromtimestamp(report.since)}" if report.since else "in all"
    return f"{plural(report.sessions, 'session')} {start}" + (
        f", in {report.project}" if report.project else ""
    )


def four_totals(report: Report) -> list[Total]:
    """Learned, given, stopped and spent."""
    learned, given, stopped, spent = report.learned, report.given, report.stopped, report.spent
    learning = {
        "{} changed": (learned.changed, "older note"),
        "{} confirmed": (learned.confirmed, "older note"),
    }
    giving = {
        "{}": (given.briefs, "brief"),
        f"{given.at_prompts:,} of {{}}": (given.prompts, "prompt"),
        "{} at an action or failure": (given.at_actions, "hint"),
        "{} marked helpful": (given.marked_helpful, "note"),
        "{} marked wrong": (given.marked_wrong, "note"),
    }
    stopping = {
        "{} stopped before it ran" if stopped.calls == 1 else "{} stopped before they ran": (
            stopped.calls,
            "call",
        ),
        "{} sent back to work": (stopped.sent_back, "turn"),
        "you were asked {}": (stopped.asked, "time"),
    }
    text = [f"{spent.injected_bytes / 1000:,.1f} KB of text given to agents"] if spent.injected_bytes else []
    tokens = _phrases({"{} in all projects" if report.project else "{}": (spent.tokens, "token")})
    return [
        Total("Learned", plural(learned.new, "new note"), _phrases(learning), learned.notes),
        Total("Given", plural(given.times, "time"), _phrases(giving), given.notes),
        Total(
            "Stopped", plural(stopped.calls + stopped.sent_back, "time"), _phrases(stopping), stopped.notes
        ),
        Total("Spent", plural(spent.model_calls, "model call"), tokens + text, []),
    ]


def before_and_since(lesson: Lesson) -> str:
    """How often it happened."""
    before, since = lesson.before, lesson.since
    after = f"{since.happened:,} of {since.sessions:,} since" if since.sessions else "no session since"
    return f"{before.happened:,} of {plural(before.sessions, 'session')} before, {after}"


def _phrases(counts: dict[str, tuple[int, str]]) -> list[str]:
    return [phrase.format(plural(count, noun)) for phrase, (count, noun) in counts.items() if count]
