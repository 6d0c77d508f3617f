"""Settings of the encoder and of recall."""

from dataclasses import dataclass


@dataclass(frozen=True)
class EncoderSettings:
    """`[encoder]`"""


@dataclass(frozen=True)
class RecallSettings:
    """`[recall]`"""
