"""Measuring recall on the user's own vault."""

from afterword.manage.evals.daily import history, run_due

__all__ = ["history", "run_due"]
