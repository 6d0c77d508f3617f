"""Per-project rules: all of a project's lessons go to an audience, without each being marked."""

from afterword.home import Home
from afterword.home.config import set_config
from afterword.home.errors import ConfigError, NotFoundError
from afterword.home.marks import get_mark, set_mark
from afterword.home.projects import clones_of, normalise_remote, project_at
from afterword.team.connection import CONFIRMED_RULES, DUE
from afterword.team.protocol import audience_name

RULE_TYPES = ("gotcha", "pattern", "decision", "reference", "project")


def rules(home: Home) -> dict[str, str]:
    """The audience of each project that has a rule."""
    found = {}
    for project, value in home.config.team.rules.items():
        groups = value if isinstance(value, list) else [value]
        if not all(isinstance(group, str) for group in groups):
            raise ConfigError(
                f"team.rules has no group names for {project!r}; put quotes around the project's name "
                f"in {home.config_file}."
            )
        found[current_name(home, normalise_remote(project) or project)] = audience_name(groups)
    return {project: audience for project, audience in found.items() if audience}


def current_name(home: Home, project: str) -> str:
    """What a project is called now, which is what teammates know it by. It may have gained a remote."""
    names = {
        found.name
        for root, checkout in clones_of(home, project)
        if (found := project_at(root)) and found.checkout == checkout
    }
    return names.pop() if len(names) == 1 else project


def set_rule(home: Home, project: str, audience: str) -> str:
    """Set a project's rule, or remove it with no audience, and return the project's name."""
    project = current_name(home, normalise_remote(project) or project)
    if not audience and project not in rules(home):
        raise NotFoundError(f"{project} has no rule; `afterword team status` shows them all.")
    changed = {**rules(home), project: audience}
    set_config(home.config_file, "team.rules", {name: value for name, value in changed.items() if value})
    if not audience:
        confirmed = get_mark(home, CONFIRMED_RULES, {})
        set_mark(home, CONFIRMED_RULES, {name: value for name, value in confirmed.items() if name != project})
    set_mark(home, DUE, True)
    return project
