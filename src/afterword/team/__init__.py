"""Sharing notes with a team: the laptop's side. It works without the `server` extra."""

from afterword.team.schedule import run_due

__all__ = ["run_due"]
