"""Reading a shell command's result: whether it failed, how, and whether trying again can help."""

from afterword.recall.moments.sentinel.diagnosis import Diagnosis, diagnose

__all__ = ["Diagnosis", "diagnose"]
