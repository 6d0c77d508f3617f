"""Commands for latent memory. Importing torch takes seconds, so each checks its input before that."""

import os
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from itertools import islice
from pathlib import Path
from random import Random
from typing import Annotated, Any, Literal

import typer

from afterword.home import Home
from afterword.home.errors import InputError, needs_extra
from afterword.home.projects import Scope, scope_at
from afterword.interfaces.cli.common import JsonFlag, print_json, print_table, progress, say, warn
from afterword.latent.checkpoint import Record, default_checkpoint, plan_to_start, read_usable_record
from afterword.latent.exams import Exam, folder_exam
from afterword.latent.facts import Arm
from afterword.latent.folder import MAX_QUESTIONS, Folder
from afterword.latent.gathering import checked_question, gather_chunks, readable_notes
from afterword.latent.plan import Choices
from afterword.latent.reports import (
    arms_table,
    describe_answer,
    describe_training,
    describe_verdict,
    doubt_about,
    speed_table,
)
from afterword.recall.opening import open_recaller
from afterword.recall.ranking.recaller import Recaller
from afterword.text.plain import plural

app = typer.Typer()

Checkpoint = Annotated[
    Path | None, typer.Option(help="The checkpoint. Default: latent/memory.safetensors in the home.")
]
MovedModel = Annotated[str | None, typer.Option(help="Where the checkpoint's model is now, if it has moved.")]
_SECONDS_BETWEEN_LINES = 30


@app.command()
def train(
    minutes: Annotated[
        float | None, typer.Option(help="The time budget, with loading and embedding.")
    ] = None,
    steps: Annotated[
        int | None, typer.Option(min=1, help="Count steps instead, so that a run repeats exactly.")
    ] = None,
    seed: Annotated[int | None, typer.Option(min=0, max=2**32, help="Seeds the data and weights.")] = None,
    notes: Annotated[bool, typer.Option("--notes", help="Also train on the notes that apply here.")] = False,
    folder: Annotated[Path | None, typer.Option(help="Also train on the Markdown files in it.")] = None,
    preset: Annotated[Literal["cpu", "gpu"] | None, typer.Option(help="Models and sizes.")] = None,
    model: Annotated[str | None, typer.Option(help="A causal model: a Hugging Face name or folder.")] = None,
    encoder: Annotated[str | None, typer.Option(help="An encoder other than the one for search.")] = None,
    pooling: Annotated[Literal["cls", "mean", "last"] | None, typer.Option(help="That encoder's.")] = None,
    pointer: Annotated[str | None, typer.Option(help="The cross-encoder that learns to point.")] = None,
    without: Annotated[
        list[str] | None, typer.Option(metavar="ADDITION", help="Switch an addition off, or `all` of them.")
    ] = None,
    lora: Annotated[int | None, typer.Option(min=0, max=256, help="Adapt the model, at this rank.")] = None,
    replace: Annotated[bool, typer.Option("--replace", help="Start again, over the checkpoint.")] = False,
    checkpoint: Checkpoint = None,
    as_json: JsonFlag = False,
) -> None:
    """Train the memory module on synthetic facts and real notes, or go on with a run that was stopped."""
    home, path = _locate(checkpoint)
    choices = Choices(
        preset=preset,
        minutes=minutes,
        steps=steps,
        seed=seed,
        notes=notes or None,
        folder=str(folder) if folder else None,
        model=model,
        pointer=pointer,
        encoder=encoder,
        pooling=pooling,
        without=tuple(without or ()),
        lora=lora,
    )
    plan, resuming = plan_to_start(home, path, choices, replace=replace)
    personal = []
    if plan.notes:
        recaller, scope = _vault_here(home)
        personal = readable_notes(recaller.store, scope)
    if plan.folder:
        personal += islice(Folder(home, plan.folder).notes(plan.seed), plan.facts)
    with needs_extra("latent"):
        from afterword.latent.training import train as run

    budget = f"{plan.steps:,} steps" if plan.steps else f"{plan.minutes:g} minutes"
    warn(
        f"{'Resuming' if resuming else 'Starting'} a run of {budget}. After Ctrl-C, the same command goes on."
    )
    with _stages() as report:
        record = run(home, path, None if resuming else plan, personal, report)
    if os.environ.get("RANK", "0") != "0":  # under `accelerate launch`, one process speaks
        return
    if as_json:
        print_json({"checkpoint": path, **record.model_dump(exclude={"identity", "verdict"})})
    else:
        say(describe_training(record, path))


@app.command()
def ask(
    question: Annotated[str, typer.Argument(metavar="QUESTION")],
    pure: Annotated[bool, typer.Option("--pure", help="Use the vectors alone, with no excerpts.")] = False,
    arm: Annotated[Arm | None, typer.Option(help="Vectors, excerpts, or both. Default: the best.")] = None,
    chunks: Annotated[int, typer.Option(min=1, max=100_000, help="The most chunks to read.")] = 4096,
    model: MovedModel = None,
    checkpoint: Checkpoint = None,
    as_json: JsonFlag = False,
) -> None:
    """Answer from the notes that apply here, and show which of them the answer rests on."""
    home, path = _locate(checkpoint)
    if pure and arm not in (None, "pure"):
        raise InputError(f"--pure and --arm {arm} ask for different prompts; give one of them.")
    question, record = checked_question(question), read_usable_record(home, path)
    recaller, scope = _vault_here(home)
    store = gather_chunks(recaller, question, scope, chunks, sentences=record.plan.design.sentences)
    with needs_extra("latent"):
        from afterword.latent import answering, system

    if doubt := doubt_about(record):
        warn(doubt)
    with _stages() as report:
        result = answering.answer(
            system.LatentMemory.load(home, path, report, model=model), question, store, pure=pure, arm=arm
        )
    if as_json:
        print_json(result)
    else:
        say(describe_answer(result))


@app.command("eval")
def evaluate(
    folder: Annotated[Path | None, typer.Option(help="Ask about the Markdown files in it.")] = None,
    questions_file: Annotated[
        Path | None, typer.Option(help="JSON Lines of question, answer and note, a path within the folder.")
    ] = None,
    questions: Annotated[
        int | None,
        typer.Option(min=10, max=MAX_QUESTIONS, help="How many to ask. Default: 300, or the file's."),
    ] = None,
    chunks: Annotated[int, typer.Option(min=1, max=4096, help="Chunks in each store.")] = 256,
    seed: Annotated[int, typer.Option(help="Seeds the questions and stores.")] = 0,
    arm: Annotated[list[str] | None, typer.Option(help="Run only this arm, with right and wrong.")] = None,
    speed: Annotated[bool, typer.Option(help="Time an answer against full context.")] = True,
    model: MovedModel = None,
    checkpoint: Checkpoint = None,
    as_json: JsonFlag = False,
) -> None:
    """Measure what the vectors carry, against a wrong store, no memory and plain text."""
    home, path = _locate(checkpoint)
    if (folder is None) != (questions_file is None):
        raise InputError(
            "--folder and --questions-file go together; give both, or neither for synthetic facts."
        )
    record, real = read_usable_record(home, path), None
    if folder and questions_file:
        real = _real_exam(Folder(home, folder), questions_file.expanduser(), record, questions, chunks, seed)
    with needs_extra("latent"):
        from afterword.latent import arms, evaluation, system
        from afterword.latent.speed import measure_speed

    chosen = arms.chosen_arms(arm or ())
    with _stages() as report:
        memory = system.LatentMemory.load(home, path, report, model=model)
        results: dict[str, Any] = evaluation.evaluate(
            memory,
            questions=questions or 300,
            chunks=chunks,
            seed=seed,
            arms=chosen,
            progress=report,
            real=real,
        )
        if not memory.save_verdict(path):
            warn(f"The verdict is not stored, because {path} is read-only or has been trained further.")
        results["speed"] = measure_speed(memory, progress=report) if speed else []
    if as_json:
        print_json(results)
        return
    print_table(*arms_table(results))
    if speed:
        say()
        print_table(*speed_table(results))
    say(f"\n{describe_verdict(results)}")


def _real_exam(folder: Folder, file: Path, record: Record, count: int | None, chunks: int, seed: int) -> Exam:
    asked = folder.questions(file)
    if count and count < len(asked):
        asked = Random(seed).sample(asked, count)
    if seen := {question.note.id for question in asked} & set(record.note_ids):
        warn(f"The checkpoint was trained on {plural(len(seen), 'note')} that the questions are about.")
    return folder_exam(asked, folder.notes(seed), chunks, seed, sentences=record.plan.design.sentences)


def _locate(checkpoint: Path | None) -> tuple[Home, Path]:
    home = Home()
    return home, Path(os.path.abspath(checkpoint.expanduser())) if checkpoint else default_checkpoint(home)


def _vault_here(home: Home) -> tuple[Recaller, Scope]:
    recaller = open_recaller(home)
    recaller.store.refresh()
    return recaller, scope_at(home, Path.cwd())


@contextmanager
def _stages() -> Iterator[Callable[[str, int, int], None]]:
    """A bar for each stage in turn. Without a terminal, as in a batch job, a line now and then."""
    bars = ExitStack()
    shown: dict[str, Callable[[int, int], None]] = {}
    spoke = time.monotonic()

    def report(stage: str, done: int, total: int) -> None:
        nonlocal spoke
        if stage not in shown:
            bars.close()
            shown.clear()
            shown[stage] = bars.enter_context(progress(stage))
        shown[stage](done, total)
        if not sys.stderr.isatty() and time.monotonic() - spoke > _SECONDS_BETWEEN_LINES:
            spoke = time.monotonic()
            warn(f"{stage}: {done / total:.0%}")

    with bars:
        yield report
