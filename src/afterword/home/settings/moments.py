"""Settings of what is said at each moment of a session."""

from dataclasses import dataclass


@dataclass(frozen=True)
class MomentsSettings:
    """`[moments]`"""
