"""What `setup` asks a person at a terminal."""

from dataclasses import replace

import typer

from afterword.home import Home
from afterword.home.marks import set_mark
from afterword.home.settings.capture import BACKENDS
from afterword.hosts.wiring import plan_setup
from afterword.interfaces.cli.common import warn
from afterword.interfaces.cli.install.obsidian import unindexed_vaults
from afterword.interfaces.cli.install.plan import (
    OFFERED_VAULTS,
    REFUSED_RULES,
    Choices,
    Plan,
    configured_backend,
)
from afterword.models import llm
from afterword.text.plain import plural


def ask_choices(home: Home, plan: Plan, choices: Choices) -> Plan:
    """The plan as the person wants it, where no flag has said."""
    if not (choices.backend or configured_backend(home)) and (installed := llm.installed_backends()):
        question = f"Which model should turn sessions into notes? ({', '.join([*installed, 'none'])})"
        while (answer := typer.prompt(question, default=plan.backend, err=True).strip()) not in BACKENDS:
            warn(f"Choose one of {', '.join(BACKENDS)}.")
        plan = replace(plan, backend=answer, is_backend_chosen=True)
    if plan.transcripts and not choices.past_sessions:
        question = (
            f"Make the {plural(len(plan.transcripts), 'past session')} here searchable? It costs nothing."
        )
        if not typer.confirm(question, default=True, err=True):
            plan = replace(plan, transcripts=[])
    if choices.allow_reading is None and plan.allow_reading:
        plan = _ask_about_rules(home, plan)
    question = "Let your agents recall from the Obsidian vault {}? It is indexed in place, and never changed."
    vaults = [path for path in plan.offered_vaults if typer.confirm(question.format(path), err=True)]
    return replace(plan, vaults=plan.vaults + vaults, offered_vaults=[])


def note_answers(home: Home, plan: Plan, *, asked: bool) -> None:
    """Keep what was turned down, so that a later run does not offer it again."""
    set_mark(home, REFUSED_RULES, not plan.allow_reading)
    if asked:
        set_mark(home, OFFERED_VAULTS, [str(path) for path in unindexed_vaults(home)])


def _ask_about_rules(home: Home, plan: Plan) -> Plan:
    without = plan_setup(home, plan.clients)
    question = "Let your agents search memory and read its notes without asking you each time?"
    has_rules = [edit.diff for edit in without] != [edit.diff for edit in plan.edits]
    if has_rules and not typer.confirm(question, default=True, err=True):
        return replace(plan, edits=without, allow_reading=False)
    return plan
