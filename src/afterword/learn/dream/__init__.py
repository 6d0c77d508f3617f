"""The offline pass that checks notes against transcripts, merges them and writes pages."""

from afterword.learn.dream.schedule import run_due

__all__ = ["run_due"]
