"""The part of `setup` that lets background calls reach the same model as the person's own shell."""

from collections.abc import Callable, Iterator
from dataclasses import replace

import typer

from afterword.home import Home
from afterword.home.kept_environment import Kept, current_path, keep, kept, kept_file
from afterword.interfaces.cli.common import progress, warn
from afterword.interfaces.cli.install.plan import Plan
from afterword.models import llm
from afterword.runtime import control, environment
from afterword.runtime.health.trial import try_model


def plan_environment(home: Home, plan: Plan, *, asking: bool) -> tuple[Plan, Kept]:
    """What the worker is to run with. A variable that this shell lacks stays as it was kept."""
    backend, old = plan.backend, kept(home)
    old = old if old.backend == backend else Kept()
    found, new = environment.noticed(home, backend), environment.unanswered(home, backend)
    declined = old.declined
    question = (
        f"{backend} signs in or chooses its provider with {', '.join(new)}. "
        f"Keep a copy for background calls, in {kept_file(home)}?"
    )
    if new and asking and not typer.confirm(question, default=True, err=True):
        declined += tuple(new)
        if not typer.confirm(f"Send sessions to {backend} on its own login instead?", err=True):
            return replace(plan, backend="none", is_backend_chosen=True), Kept(current_path())
    variables = (old.variables or {}) | {name: found[name] for name in found if name not in declined}
    return plan, Kept(current_path(), backend, variables, declined)


def describe_environment(home: Home, wanted: Kept) -> Iterator[str]:
    """The variables that would be kept or updated, by name."""
    old = kept(home).variables or {}
    if names := [name for name, value in (wanted.variables or {}).items() if old.get(name) != value]:
        where = kept_file(home)
        yield f"For background calls, {', '.join(names)} will be kept in {where}, which only you can read."


def keep_and_try(home: Home, wanted: Kept, tell: Callable[[str], None]) -> None:
    """Record the environment and, if it is new, make one call with it."""
    old = kept(home)
    if wanted == old:
        return
    keep(home, wanted)
    if not llm.is_configured(home) or llm.problem(home.config.llm, environment.background_environment(home)):
        return
    control.stop(home)  # a running worker has the old one
    llm.end_wait(home)
    with progress("Trying the model"):
        problem = try_model(home)
    if problem:
        warn(f"A test call, made as the background worker makes them, failed. {problem}")
    else:
        tell(f"The {wanted.backend} model answered a test call, made as the background worker makes them.")
