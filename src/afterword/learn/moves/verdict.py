"""The reply that the decider asks a model for. Apart from the rest because pydantic is slow to import."""

from pydantic import BaseModel, Field

from afterword.learn.moves.proposal import MoveName


class Verdict(BaseModel):
    """The move for one incoming note."""

    reason: str = Field("", max_length=1000)
    move: MoveName
    target: str = Field("", max_length=500)
    title: str = Field("", max_length=300)
    description: str = Field("", max_length=1000)
    body: str = Field("", max_length=40_000)
    history: str = Field("", max_length=20_000)
