"""What happens to all text on its way into the vault: no secrets, nothing invisible, nothing oversized."""

from collections.abc import Iterable
from dataclasses import replace

from afterword.home.errors import LimitError
from afterword.store.vault.note import MAX_NOTE_BYTES, Draft, Source
from afterword.store.vault.parse import KNOWN_FIELDS
from afterword.store.vault.sections import closed, headings
from afterword.store.vault.triggers import MAX_RULE, valid_checks, valid_triggers
from afterword.text.plain import one_line, visible
from afterword.text.secrets import redact, redact_json

_SETTABLE = ("author", "tags", "aliases", "created")


def clean_text(text: str) -> str:
    """The text as it may be stored. Invisible characters go first, since they could split a token."""
    check_size(text)
    return redact(visible(text))


def check_size(text: str) -> None:
    """Refuse a note that could not be read back."""
    if len(text) > MAX_NOTE_BYTES or len(text.encode(errors="replace")) > MAX_NOTE_BYTES:
        raise LimitError(f"A note may hold at most {MAX_NOTE_BYTES:,} bytes; split it by topic.")


def cleaned(draft: Draft) -> Draft:
    """The draft as it may be stored. Its `extra` cannot set a field that grants something."""
    body = clean_text(draft.body).replace("\r\n", "\n").replace("\r", "\n").strip("\n").rstrip()
    for heading in reversed([heading for heading in headings(body) if heading.is_history]):
        body = f"{body[: heading.start]}#{body[heading.start :]}"  # or it would never be recalled
    extra = {key: value for key, value in draft.extra.items() if key in _SETTABLE or key not in KNOWN_FIELDS}
    return replace(
        draft,
        title=_line(draft.title, 200),
        body=closed(body),
        type=_line(draft.type, 40) or "reference",
        description=_line(draft.description, 400),
        asked_as=_lines(draft.asked_as),
        rule=_line(draft.rule, MAX_RULE),
        guard=_lines(draft.guard),
        triggers=valid_triggers(_lines(draft.triggers)),
        checks=valid_checks(_lines(draft.checks)),
        errors=_lines(draft.errors),
        files=_lines(draft.files),
        audience=_lines(draft.audience),
        sources=tuple(Source(_line(s.session), s.turn, _line(s.quote)) for s in draft.sources),
        extra=redact_json(extra),
    )


def _line(text: str, limit: int = 300) -> str:
    return one_line(clean_text(text), limit)


def _lines(texts: Iterable[str]) -> tuple[str, ...]:
    return tuple(dict.fromkeys(filter(None, map(_line, texts))))[:100]
