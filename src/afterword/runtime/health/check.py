"""The result of testing one stage."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Check:
    """`ok` is false for a fault. A `warning` is worth reading, and breaks nothing."""

    stage: str
    ok: bool
    detail: str
    fix: str = ""
    warning: bool = False


def passed(stage: str, detail: str) -> Check:
    """The stage works."""
    return Check(stage, True, detail)


def noted(stage: str, detail: str, fix: str = "") -> Check:
    """The stage works, with something to know."""
    return Check(stage, True, detail, fix, warning=True)


def failed(stage: str, detail: str, fix: str = "") -> Check:
    """The stage is broken."""
    return Check(stage, False, detail, fix)
