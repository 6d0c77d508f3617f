"""Reading a prompt file, and putting data into a prompt."""

import json
from importlib.resources import files


def read_prompt(package: str, name: str) -> str:
    """The prompt file `prompts/<name>.md` of a package."""
    return (files(package) / "prompts" / f"{name}.md").read_text(encoding="utf-8")


def as_data(value: object) -> str:
    """JSON for a prompt. Quoting is what stops a note from posing as part of the instructions."""
    return json.dumps(value, ensure_ascii=False, indent=1)
