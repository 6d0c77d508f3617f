"""Commands that measure recall on this vault."""

import math
from dataclasses import asdict
from pathlib import Path
from typing import Annotated

import typer

from afterword.home.errors import InputError
from afterword.interfaces.cli.common import (
    JsonFlag,
    YesFlag,
    confirm,
    print_json,
    print_table,
    progress,
    say,
    warn,
)
from afterword.interfaces.cli.opening import open_memory
from afterword.manage.evals.answers import calls_needed, compare_answers, sample_cases
from afterword.manage.evals.daily import record
from afterword.manage.evals.live import usage
from afterword.manage.evals.make import NOTES_PER_CALL, sample_notes, write_questions
from afterword.manage.evals.measure import Result, measure
from afterword.manage.evals.question_file import read_questions
from afterword.manage.evals.questions import add_questions, load_questions
from afterword.manage.evals.tune import tune as tune_ranker
from afterword.models import llm
from afterword.recall.ranking.weights import reset_weights
from afterword.store.store import Store
from afterword.text.plain import plural

app = typer.Typer()
eval_app = typer.Typer(help="Measure recall on your own notes.", no_args_is_help=True)
app.add_typer(eval_app, name="eval")

Seed = Annotated[int, typer.Option(help="Chooses the sample.")]


@eval_app.command()
def make(
    file: Annotated[Path | None, typer.Argument(help="JSON Lines or CSV with `prompt` and `note`.")] = None,
    count: Annotated[int, typer.Option("--count", "-n", min=1, help="Notes to sample.")] = 60,
    seed: Seed = 0,
    as_json: JsonFlag = False,
) -> None:
    """Have the model write questions about sampled notes, or take them from a file."""
    recaller = open_memory()
    if file:
        added = add_questions(recaller.home, read_questions(recaller.store, file))
    else:
        notes = sample_notes(recaller.store, count, seed)
        _require_calls(recaller.store, math.ceil(len(notes) / NOTES_PER_CALL), "give a file of questions")
        with progress("Writing questions") as advance:
            added = write_questions(recaller.store, notes, advance)
    halves = [question.half for question in load_questions(recaller.home)]
    tuning, held_back = halves.count("tuning"), halves.count("held-back")
    if as_json:
        print_json({"added": added, "tuning": tuning, "held_back": held_back})
    elif halves:
        say(f"Added {plural(added, 'question')}; {tuning} are for tuning and {held_back} are held back.")
        say("Next: `afterword eval run`.")
    else:
        say(f"Added {plural(added, 'prompt')}, and none that names a note; add notes first.")


@eval_app.command()
def run(
    held_back: Annotated[bool, typer.Option("--held-back", help="Only questions never tuned on.")] = False,
    accept: Annotated[bool, typer.Option("--accept", help="Take this result as the new level.")] = False,
    as_json: JsonFlag = False,
) -> None:
    """Ask every question and score the notes that come back. Calls no model."""
    recaller = open_memory()
    if recaller.index.pending() and recaller.home.config.encoder.model != "none":
        warn("Some notes have no vectors yet, which lowers these figures; `afterword index` adds them.")
    with progress("Asking") as advance:
        result = measure(recaller, "held-back" if held_back else None, advance)
    fault = (
        "" if held_back or not recaller.home.is_writable() else record(recaller.home, result, accept=accept)
    )
    if as_json:
        print_json(_public(result))
        return
    _print_result(result)
    if fault or result.misses:
        say(f"\n{fault or '`afterword eval run --json` lists each miss with its cause.'}")


@eval_app.command()
def tune(
    reset: Annotated[bool, typer.Option("--reset", help="Go back to the shipped ranker.")] = False,
    as_json: JsonFlag = False,
) -> None:
    """Fit the ranker on half of the questions, and keep it if the other half improves."""
    recaller = open_memory()
    if reset:
        reset_weights(recaller.home)
        print_json({"reset": True}) if as_json else say("Recall uses the shipped ranker again.")
        return
    tuned = tune_ranker(recaller)
    if as_json:
        print_json({"kept": tuned.kept, "before": _public(tuned.before), "after": _public(tuned.after)})
        return
    results = {"now": tuned.before, "tuned": tuned.after}
    say(f"On the {tuned.after.questions} held-back questions, with 95% intervals:\n")
    rows = [(name, r.methods["whole"].top4, r.injected, r.wrong) for name, r in results.items()]
    print_table(("RANKER", "TOP 4", "INJECTED", "WRONG"), rows)
    say("\nKept; `--reset` takes it back." if tuned.kept else "\nNot clearly better, so nothing was changed.")


@eval_app.command()
def answers(
    count: Annotated[int, typer.Option("--count", "-n", min=1, help="Questions to answer.")] = 20,
    seed: Seed = 0,
    yes: YesFlag = False,
    as_json: JsonFlag = False,
) -> None:
    """Have a judge compare answers with and without recall, blind."""
    recaller = open_memory()
    cases = sample_cases(recaller.store, count, seed)
    _require_calls(recaller.store, calls_needed(cases), "use `afterword eval run`")
    confirm(f"Make {calls_needed(cases)} model calls for {len(cases)} questions?", yes=yes)
    with progress("Answering and judging") as advance:
        arms = compare_answers(recaller, cases, seed, advance)
    if as_json:
        print_json(arms)
        return
    rows = [(arm, c.wins, c.ties, c.losses, c.preference) for arm, c in arms.items()]
    print_table(("AGAINST NO NOTES", "WINS", "TIES", "LOSSES", "PREFERRED"), rows)
    helps = arms["recall"].preference.low > max(0.5, arms["unrelated"].preference.mean)
    say(f"\nRecall {'makes answers better' if helps else 'has not been shown to help'} on these questions.")


@eval_app.command()
def live(
    days: Annotated[float, typer.Option(min=0, help="How far to look back.")] = 30, as_json: JsonFlag = False
) -> None:
    """Report how often agents opened or used the notes that they were given."""
    found = usage(open_memory().store, days)
    if as_json:
        print_json(found)
    elif not found.used.count:
        say(f"No note was injected in an archived session in the last {days:g} days.")
    else:
        rows = [("opened", found.opened), ("used", found.used), ("control: near misses", found.control)]
        print_table(("NOTES", "SHARE", "OF"), [(name, share, share.count) for name, share in rows])
        say(f"\nMarked helpful: {found.helpful}. Marked wrong: {found.wrong}.")


def _require_calls(store: Store, calls: int, otherwise: str) -> None:
    home = store.home
    if not llm.is_configured(home):
        raise InputError(f"This needs a writing model; set llm.backend, or {otherwise}.")
    left = home.config.llm.daily_calls - llm.spend(home)[0].calls
    if calls > left:
        raise InputError(f"This needs {calls} model calls and today's cap leaves {left}; lower --count.")


def _public(result: Result) -> dict[str, object]:
    return {key: value for key, value in asdict(result).items() if key != "in_top4"}


def _print_result(result: Result) -> None:
    say(f"{plural(result.questions, 'question')}, with 95% intervals:\n")
    rows = [
        (
            name,
            scores.top4,
            scores.first,
            f"{scores.mrr.mean:.2f} ({scores.mrr.low:.2f}–{scores.mrr.high:.2f})",
            *(f"{ms.mean:.1f} ({ms.low:.1f}–{ms.high:.1f})" for ms in (scores.p50_ms, scores.p95_ms)),
        )
        for name, scores in result.methods.items()
    ]
    print_table(("METHOD", "TOP 4", "FIRST", "MRR", "P50 MS", "P95 MS"), rows)
    say(f"\nRight note injected:            {result.injected}")
    say(f"Only other notes injected:      {result.misled}")
    say(f"Unrelated prompts with a note:  {result.wrong}")
    if result.marked_wrong.count:
        say(f"Marked wrong, injected again:   {result.marked_wrong}")
