"""Shortening an agent's message history to fit a budget."""

from afterword.recall.compaction.shorten import compact

__all__ = ["compact"]
