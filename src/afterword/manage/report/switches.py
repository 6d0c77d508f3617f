"""The settings that make memory do less than a person may expect."""

from dataclasses import dataclass

from afterword.home import Home


@dataclass(frozen=True)
class Switch:
    """Something that is off: its setting, what that means, and the command that turns it on."""

    key: str
    effect: str
    command: str


_MOMENTS = {
    "brief": "The brief is switched off, so no session starts with one.",
    "guard": "Guards are switched off, so no command is stopped.",
    "triggers": "Triggers are switched off, so no note comes at an action.",
    "checks": "Checks are switched off, so no agent is held to one.",
    "sentinel": "The sentinel is switched off, so no failure is explained.",
}


def switched_off(home: Home) -> list[Switch]:
    """What is off now."""
    config, found = home.config, []
    if config.capture.paused:
        effect = "Capture is paused. Agents are still given notes, but nothing is learned or logged."
        found.append(Switch("capture.paused", effect, "afterword resume"))
    for name, effect in _MOMENTS.items():
        if not getattr(config.moments, name):
            found.append(Switch(f"moments.{name}", effect, f"afterword config set moments.{name} true"))
    if not config.moments.log_days:
        effect = "The recall log is switched off, so what agents are given is not recorded."
        found.append(Switch("moments.log_days", effect, "afterword config set moments.log_days 90"))
    return found
