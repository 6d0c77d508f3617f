"""Per-project rules: all of a project's lessons go to an audience, without each being marked."""

from collections.abc import Sequence

from afterword.home import Home
from afterword.home.config import set_config
from afterword.home.errors import ConfigError
from afterword.home.marks import get_mark, set_mark
from afterword.home.projects import normalise_remote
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
        found[normalise_remote(project) or project] = audience_name(groups)
    return {project: audience for project, audience in found.items() if audience}


def set_rule(home: Home, project: str, groups: Sequence[str]) -> None:
    """Set a project's rule, or remove it with no groups. The next sync shows what it covers, and asks."""
    changed = {**rules(home), project: audience_name(groups)}
    set_config(home.config_file, "team.rules", {name: value for name, value in changed.items() if value})
    if not groups:
        confirmed = get_mark(home, CONFIRMED_RULES, {})
        set_mark(home, CONFIRMED_RULES, {name: value for name, value in confirmed.items() if name != project})
    set_mark(home, DUE, True)
