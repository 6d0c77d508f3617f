"""Settings of dreaming and review."""

from dataclasses import dataclass


@dataclass(frozen=True)
class DreamSettings:
    """`[dream]`"""
