"""What goes to a back end and what comes back, in the same terms for all of them."""

import json
import os
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

REPLY_LIMIT = 2_000_000

_BOUNDS = ("minLength", "maxLength", "minItems", "maxItems", "minimum", "maximum")
_UNSUPPORTED = {"default", "title", *_BOUNDS}


@dataclass(frozen=True)
class Request:
    """One question, with the JSON schema of its answer."""

    system: str
    prompt: str
    schema: dict[str, Any]
    environment: Mapping[str, str] = field(default_factory=lambda: os.environ, repr=False)

    @property
    def system_with_schema(self) -> str:
        """The system prompt for a back end that has no other way to take the schema."""
        demand = "Reply with one JSON object that follows this schema, and nothing else:"
        return f"{self.system}\n\n{demand}\n{json.dumps(self.schema)}"


@dataclass(frozen=True)
class Response:
    """The reply's text, and its cost where the back end reports one."""

    text: str
    input_tokens: int = 0
    output_tokens: int = 0
    flaw: str = ""
    """Why the text must not be used, although it was paid for."""


def strict(schema: Any) -> Any:
    """A schema in the subset that every vendor's structured output accepts."""
    if isinstance(schema, list):
        return [strict(item) for item in schema]
    if not isinstance(schema, dict):
        return schema
    result = {
        key: {name: strict(item) for name, item in value.items()}
        if key in ("properties", "$defs")
        else strict(value)
        for key, value in schema.items()
        if key not in _UNSUPPORTED
    }
    if bounds := ", ".join(f"{key} {schema[key]}" for key in _BOUNDS if key in schema):
        # The reply is still held to them, so the model has to know.
        result["description"] = f"{result.get('description', '')} ({bounds})".lstrip()
    if "properties" in result:
        result |= {"required": list(result["properties"]), "additionalProperties": False}
    return {"$ref": result["$ref"]} if "$ref" in result else result


def with_exact_choices(value: Any, schema: dict[str, Any], root: dict[str, Any] | None = None) -> Any:
    """The value with each enum spelt as its schema has it. Vendors do not promise to keep its case."""
    root = root or schema
    schema = dig(root, *schema["$ref"].split("/")[1:]) if "$ref" in schema else schema
    for option in schema.get("anyOf", ()):
        value = with_exact_choices(value, option, root)
    if isinstance(value, dict) and (fields := schema.get("properties")):
        return {name: with_exact_choices(item, fields.get(name, {}), root) for name, item in value.items()}
    if isinstance(value, list) and "items" in schema:
        return [with_exact_choices(item, schema["items"], root) for item in value]
    if isinstance(value, str):
        choices = (choice for choice in schema.get("enum", [schema.get("const")]) if isinstance(choice, str))
        return next((choice for choice in choices if choice.casefold() == value.strip().casefold()), value)
    return value


def find_object(text: str) -> dict[str, Any] | None:
    """The JSON object in a reply, whatever prose, code fence or reasoning surrounds it.

    Only an object that starts a line counts, so that a part of a cut-off reply is not taken for the whole.
    """
    text = text.strip()
    if not text.startswith("{"):
        text = text.split("</think>", 1)[-1].strip()
    start = f"\n{text}".find("\n{")
    try:
        value, _ = json.JSONDecoder(strict=False).raw_decode(text, start if start >= 0 else text.index("{"))
    except (ValueError, RecursionError):
        return None
    return value if isinstance(value, dict) else None


def dig(value: Any, *path: str | int) -> Any:
    """The value at a path in a vendor's JSON, or None where its shape differs."""
    try:
        for step in path:
            value = value[step]
    except (LookupError, TypeError):
        return None
    return value


def count(usage: Any, *names: str) -> int:
    """The sum of the named token counts."""
    return sum(value for name in names if isinstance(value := dig(usage, name), int))
