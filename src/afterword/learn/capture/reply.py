"""The shape of the model's reply. What each field means is in the prompt."""

from typing import Annotated, Literal

from pydantic import BaseModel, BeforeValidator

from afterword.learn.moves.proposal import MoveName

# Models without strict output often write null for a field that they have nothing to say in.
_Text = Annotated[str, BeforeValidator(lambda value: "" if value is None else value)]
_Texts = Annotated[list[str], BeforeValidator(lambda value: [] if value is None else value)]


class Quote(BaseModel):
    """Exact words from one turn of the session."""

    turn: int | None = None
    quote: str


class Renamed(BaseModel):
    """A name that has been replaced."""

    old: str
    new: str


class Lesson(BaseModel):
    """One thing to keep."""

    evidence: list[Quote]
    move: MoveName = "add"
    target: _Text = ""
    type: Literal["gotcha", "pattern", "decision", "reference", "project", "feedback", "user"] = "reference"
    scope: Literal["project", "everywhere"] = "project"
    title: _Text
    description: _Text = ""
    rule: _Text = ""
    body: _Text
    history: _Text = ""
    outdates_title: Annotated[bool, BeforeValidator(bool)] = False
    renames: Annotated[list[Renamed], BeforeValidator(lambda value: value or [])] = []
    asked_as: _Texts = []
    guard: _Texts = []
    triggers: _Texts = []
    checks: _Texts = []
    errors: _Texts = []
    files: _Texts = []


class Lessons(BaseModel):
    """All that a session taught, which is often nothing."""

    lessons: list[Lesson]
