"""Models that write: a prompt and a schema in, a validated object out, under a daily cap."""

from afterword.models.llm.calls import ask, installed_backends, is_configured, probe, problem
from afterword.models.llm.errors import (
    BadReplyError,
    CapError,
    ModelError,
    NoModelError,
    TimedOutError,
    UnavailableError,
)
from afterword.models.llm.ledger import (
    Spend,
    answered_at,
    end_wait,
    estimate_tokens,
    has_new_settings,
    ready_at,
    spend,
)

__all__ = [
    "BadReplyError",
    "CapError",
    "ModelError",
    "NoModelError",
    "Spend",
    "TimedOutError",
    "UnavailableError",
    "answered_at",
    "ask",
    "end_wait",
    "estimate_tokens",
    "has_new_settings",
    "installed_backends",
    "is_configured",
    "probe",
    "problem",
    "ready_at",
    "spend",
]
