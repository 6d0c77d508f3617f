"""`report`."""

import math
from collections.abc import Sequence
from typing import Annotated

import typer

from afterword.home import Home
from afterword.home.projects import EVERYWHERE
from afterword.interfaces.cli.common import JsonFlag, SinceOption, print_json, say, since_time
from afterword.manage.report import wording
from afterword.manage.report.build import USUAL_PERIOD, Report, build_report
from afterword.manage.report.lessons import Lesson, Stretch
from afterword.recall.opening import open_store
from afterword.store.projects import project_named
from afterword.text.plain import one_line, plural

app = typer.Typer()

_HEIGHTS = "·▂▃▄▅▆▇█"
_TITLE = 110
_FEW = 3


@app.command()
def report(
    since: SinceOption = USUAL_PERIOD,
    project: Annotated[str | None, typer.Option(metavar="NAME", help="Only this project.")] = None,
    limit: Annotated[int, typer.Option("--limit", "-n", min=1, help="Lines in each list. JSON has all.")] = 5,
    as_json: JsonFlag = False,
) -> None:
    """Show what memory learned, gave, stopped and cost, what keeps recurring, and what to do next."""
    start, store = since_time(since or USUAL_PERIOD), open_store(Home())
    store.refresh([store.home.vault])
    found = build_report(store, start, project_named(store, project) if project else EVERYWHERE)
    if as_json:
        print_json(found)
        return
    for switch in found.switched_off:
        say(f"{switch.effect} `{switch.command}` ends that.\n")
    if not (found.archived or found.sessions or found.learned.new):
        say("No session yet: `afterword setup` starts capture, and `afterword import` reads earlier ones.")
        return
    _show_totals(found, min(limit, _FEW))
    _show_recurring(found, limit)
    _show_lessons(found, limit)
    _show_next(found)


def _show_totals(found: Report, limit: int) -> None:
    say(f"{wording.period(found)}\n")
    for total in wording.four_totals(found):
        say(f"{total.name:9}{total.figure}{': ' if total.details else ''}{', '.join(total.details)}")
        for note in total.notes[:limit]:
            say(f"{'':11}{f'{note.times}× ' if note.times > 1 else ''}{one_line(note.title, _TITLE - 10)}")
    if found.log_days:
        say(f"\nWhat was given and stopped is kept for {found.log_days:g} days only.")


def _show_recurring(found: Report, limit: int) -> None:
    say("\nKeeps recurring" if found.recurring else "\nNothing has happened in more than one session yet.")
    for each in found.recurring[:limit]:
        latest = ", ".join(str(seen["session"])[:20] for seen in each.seen_in[:_FEW])
        say(f"  {each.sessions:3} sessions  {one_line(each.title, _TITLE)}")
        note = f"note {each.note}" if each.note else "not learned"
        say(f"{'':16}{note}; last on {each.last[:10]}; in {latest}{', …' * (each.sessions > _FEW)}")
    _say_rest(found.recurring, limit)


def _show_lessons(found: Report, limit: int) -> None:
    if found.lessons:
        say("\nBefore and since each lesson (sessions in order; | is where it was learned)")
    for lesson in found.lessons[:limit]:
        say(f"  {one_line(lesson.title, _TITLE)}")
        chart = f"{_chart(lesson, lesson.before)}|{_chart(lesson, lesson.since)}"
        say(f"    {chart}  {wording.before_and_since(lesson)}")
    _say_rest(found.lessons, limit)


def _show_next(found: Report) -> None:
    say("\nNext" if found.next or found.waiting else "\nNothing needs you.")
    if found.waiting:
        say(f"  Answer {plural(found.waiting, 'question')}\n    afterword review")
    for step in found.next:
        say(f"  {wording.ACTIONS[step.action]}: {one_line(step.title, _TITLE - 20)}")
        say(f"    {step.reason}\n    {step.command}")


def _chart(lesson: Lesson, side: Stretch) -> str:
    return "".join(_HEIGHTS[math.ceil(lesson.height(bar) * (len(_HEIGHTS) - 1))] for bar in side.bars)


def _say_rest(items: Sequence[object], limit: int) -> None:
    if len(items) > limit:
        say(f"  and {len(items) - limit:,} more; -n {len(items)} shows all")
