"""Asking the writing model about numbered cases."""

import json
from importlib.resources import files
from typing import TypeVar

from pydantic import BaseModel

from afterword.home import Home
from afterword.models import llm

_Reply = TypeVar("_Reply", bound=BaseModel)
NOTE_CHARACTERS = 3000


def ask_about(home: Home, prompt_name: str, cases: list[dict[str, str]], schema: type[_Reply]) -> _Reply:
    """One call about several cases, numbered from 1. As JSON, no note can pass for the next case."""
    system = files(__package__).joinpath("prompts", f"{prompt_name}.md").read_text(encoding="utf-8")
    numbered = [{"number": number, **case} for number, case in enumerate(cases, 1)]
    return llm.ask(home, system, json.dumps(numbered, ensure_ascii=False, indent=1), schema, "eval")
