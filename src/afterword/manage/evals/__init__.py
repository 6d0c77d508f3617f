"""Measuring recall on the user's own vault."""

from afterword.manage.evals.daily import history, run_due
from afterword.manage.evals.questions import erase_note

__all__ = ["erase_note", "history", "run_due"]
