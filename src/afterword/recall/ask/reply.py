"""The reply that `ask` wants from a model."""

from pydantic import BaseModel, Field


class Passage(BaseModel):
    """Words copied from one numbered source."""

    source: int
    quote: str = Field(max_length=4000)


class Claim(BaseModel):
    """One part of an answer."""

    text: str = Field(max_length=10_000)
    citations: list[Passage] = Field(max_length=20)


class Claims(BaseModel):
    """An answer."""

    claims: list[Claim] = Field(max_length=100)
