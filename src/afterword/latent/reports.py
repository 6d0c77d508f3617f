"""Results as a person reads them."""

from __future__ import annotations

from collections.abc import Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Any

from afterword.latent.checkpoint import Record
from afterword.text.plain import one_line, plural

if TYPE_CHECKING:
    from afterword.latent.answering import Answer

Table = tuple[list[str], list[list[str]]]
_NOT_FROZEN = " The model is not frozen: it has an adapter."


def describe_training(record: Record, path: Path) -> str:
    """What a finished run did, and the next step."""
    data = (
        f"synthetic facts and {plural(len(record.note_ids), 'note')}"
        if record.note_ids
        else "synthetic facts"
    )
    return (
        f"Trained for {plural(record.step, 'step')} on {data}, in {record.seconds / 60:.1f} minutes "
        f"({record.cpu_seconds / 60:.1f} of CPU time).{_NOT_FROZEN if record.plan.design.lora else ''}\n"
        f"Saved {path}\nNext: `afterword latent eval` measures whether it carries information."
    )


def doubt_about(record: Record) -> str | None:
    """A reason not to trust this checkpoint's answers, if there is one."""
    if not record.finished:
        return f"This checkpoint is {record.progress:.0%} trained; `afterword latent train` finishes it."
    if record.verdict and not record.verdict.carries_information:
        return "This checkpoint did no better with the right notes than with wrong ones; train it for longer."
    return None


def describe_answer(result: Answer) -> str:
    """The answer, then warnings, then its sources."""
    lines = [result.answer or "(no answer)", ""]
    if result.unsupported:
        lines.append(f"In no cited note: {', '.join(result.unsupported)}")
    if not result.clear_source:
        lines.append("No clear source: attention was spread out, or found nothing that fits.")
    for number, source in enumerate(result.sources, 1):
        lines += [
            f"{number}. {one_line(source.title, 80)} [{source.id}]",
            f"   {one_line(source.excerpt)}",
            f"   attention {source.attention:.1%} (even: {source.uniform:.1%}), "
            f"influence {source.influence:+.2f}, cosine rank {source.cosine_rank}",
        ]
    lines.append(
        f"Read {plural(result.chunks, 'chunk')} of {plural(result.notes, 'note')} into a prompt of "
        f"{result.prompt_tokens} tokens ({result.arm}). Attention on nothing: {result.null_attention:.1%}."
    )
    return "\n".join(lines)


def arms_table(results: Mapping[str, Any]) -> Table:
    """A row for each arm. The columns named for groups of values hold accuracy."""
    header = ["arm", "accuracy", *results["groups"], "exact", "4-way", "abstains", "log-loss", "tokens", "ms"]
    rows = [
        [
            name,
            _percent(arm["accuracy"]),
            *(f"{100 * group['accuracy']['mean']:.1f}" for group in arm["groups"].values()),
            *(f"{100 * arm[measure]:.1f}" for measure in ("exact", "choice", "abstained")),
            f"{arm['log_loss']:.2f}",
            f"{arm['prompt_tokens']:.0f}",
            f"{1000 * arm['seconds']:.0f}",
        ]
        for name, arm in results["arms"].items()
    ]
    return header, rows


def speed_table(results: Mapping[str, Any]) -> Table:
    """A row for each size of store."""

    def cell(arm: Mapping[str, float]) -> str:
        speedup = f", {arm['speedup']}×" if "speedup" in arm else ""
        return f"{arm['prompt_tokens']:,} tokens, {arm['seconds']:.2f} s{speedup}"

    rows = [
        [str(row["notes"]), str(row["full_context"]["notes"])]
        + [cell(row[name]) for name in ("full_context", "pure", "hybrid")]
        for row in results["speed"]
    ]
    return ["notes", "that fit", "full context", "vectors", "hybrid"], rows


def describe_verdict(results: Mapping[str, Any]) -> str:
    """The figure that counts, and what it allows us to say."""
    claim = "carry information" if results["carries_information"] else "are not shown to carry information"
    right, wrong = (100 * results["arms"][arm]["abstained"] for arm in ("right", "wrong"))
    return (
        f"Right minus wrong store: {_percent(results['right_minus_wrong'])} points of accuracy, on "
        f"{results['questions']} questions with {plural(results['chunks'], 'chunk')} stored.\n"
        f"The right note is the first source in {_percent(results['gold_first'])} percent of cases; "
        f"by similarity alone, {_percent(results['gold_first_by_similarity'])}.\n"
        f"Vectors alone abstain on {right:.1f} percent of the questions, and on {wrong:.1f} with the wrong "
        f"store. `latent ask` uses the {results['default_arm']} arm.\n"
        f"The vectors {claim}.{'' if results['model_frozen'] else _NOT_FROZEN}"
    )


def _percent(interval: Mapping[str, float]) -> str:
    return f"{100 * interval['mean']:.1f} ({100 * interval['low']:.1f} to {100 * interval['high']:.1f})"
