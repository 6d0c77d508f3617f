"""What a check makes of each call. The hooks and the trial on past sessions share this."""

from fnmatch import fnmatchcase
from typing import Literal

from afterword.recall.moments.actions.call import Call
from afterword.recall.moments.actions.paths import matches
from afterword.recall.moments.command_words import has_word, run_by
from afterword.store.vault.triggers import Check

Step = Literal["", "owed", "done"]
"""Where a session stands with a check's step: not run, needed since an edit, or run since the last one."""
_PROSE = (".md", ".mdx", ".rst", ".txt", ".adoc")


def step_after(check: Check, step: Step, call: Call) -> Step:
    """Where the step stands once the call has run."""
    if not check.steps:
        return step
    if run_by(call.commands, check.steps):
        return "done"
    return "owed" if any(how == "edit" and _counts(check, path) for how, path in call.touched) else step


def verdict(check: Check, step: Step, call: Call) -> Literal["", "kept", "broken"]:
    """Whether the call keeps or breaks the check; "" if the check is not about it."""
    if check.when.kind == "tool" and call.uses(check.when.target):
        is_kept = step == "done" or any(_has_argument(call, word) for word in check.words)
        return "kept" if is_kept else "broken"
    found: Literal["", "kept"] = ""
    for command in call.commands if check.when.kind == "run" else ():
        if run_by([command], check.steps):
            step = "done"
        if run_by([command], [check.when.target]):
            if step != "done" and not any(has_word(command, word) for word in check.words):
                return "broken"
            found = "kept"
    return found


def is_unfinished(check: Check, step: Step, last_words: str) -> bool:
    """Whether a turn that ends so breaks the check. An agent that asks a question has not finished."""
    return (
        check.when.kind == "finish"
        and step == "owed"
        and not last_words.rstrip("*_ \n").endswith(("?", "？"))
    )


def _counts(check: Check, path: str) -> bool:
    """Whether an edit calls for the step again. Prose and files outside the project do only by name."""
    if check.when.kind == "finish" and check.when.target != "*":
        return matches(check.when.target, path) and path.startswith("/") == check.when.target.startswith(
            ("/", "~")
        )
    return not path.startswith("/") and not path.lower().endswith(_PROSE)


def _has_argument(call: Call, word: str) -> bool:
    name, _, wanted = word.lstrip("-").partition("=")
    value = call.arguments.get(name)
    if not wanted:
        return bool(value)
    return value is not None and fnmatchcase(str(value).lower(), wanted.lower())
