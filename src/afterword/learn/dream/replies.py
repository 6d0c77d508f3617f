"""The replies that dreaming wants from a model."""

from pydantic import BaseModel, Field


class Quote(BaseModel):
    """Words copied from one turn."""

    turn: int | None = None
    quote: str = Field(max_length=4000)


class Correction(BaseModel):
    """A note as it should now read, and the words that show it."""

    target: str = Field(max_length=500)
    evidence: list[Quote] = Field(max_length=20)
    title: str = Field("", max_length=300)
    description: str = Field("", max_length=1000)
    body: str = Field(max_length=40_000)
    history: str = Field("", max_length=20_000)


class Corrections(BaseModel):
    """What one session contradicts."""

    corrections: list[Correction] = Field(max_length=20)


class PageText(BaseModel):
    """One wiki page."""

    is_one_subject: bool
    title: str = Field("", max_length=300)
    body: str = Field("", max_length=40_000)
