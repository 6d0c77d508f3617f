"""Settings of sharing with a team."""

from dataclasses import dataclass


@dataclass(frozen=True)
class TeamSettings:
    """`[team]`"""
