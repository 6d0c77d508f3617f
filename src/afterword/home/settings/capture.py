"""Settings of capture, the archive and the writing model."""

from dataclasses import dataclass


@dataclass(frozen=True)
class LlmSettings:
    """`[llm]`"""


@dataclass(frozen=True)
class CaptureSettings:
    """`[capture]`"""


@dataclass(frozen=True)
class ArchiveSettings:
    """`[archive]`"""
