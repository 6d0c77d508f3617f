"""mem0: the saved result of `get_all`, from the library or the hosted service."""

from collections.abc import Iterator
from datetime import date

from afterword.hosts.transcripts.records import Record, record, string
from afterword.manage.transfer.formats.fields import identifier, moment
from afterword.manage.transfer.items import Item, Page, Skipped
from afterword.store.vault.note import Draft
from afterword.text.plain import digest
from afterword.text.sentences import first_sentence

FORMAT = "mem0"
OWNER = "mem0_user"
"""The header field that keeps different people's memories apart."""


def recognises(item: Record) -> bool:
    """Whether this is one memory, or the raw payload of one in a vector store."""
    item = record(item.get("payload")) or item
    has_fields = bool(item.keys() & {"id", "hash", "user_id", "agent_id", "run_id", "created_at"})
    return (isinstance(item.get("memory"), str) and has_fields) or item.keys() >= {"data", "hash"}


def read(item: Record) -> Iterator[Item]:
    """A memory as a note. Its title names whose it is, since its text seldom does."""
    item = {**item, **record(item.get("payload"))}
    text, user = string(item, "memory", "data").strip(), identifier(item, "user_id")
    name = identifier(item, "id") or digest(user, text)
    if not text:
        yield Skipped(name, "it has no text")
    elif "" < moment(item.get("expiration_date"))[:10] < date.today().isoformat():
        yield Skipped(name, "it has expired")
    else:
        extra = {"created": moment(item.get("created_at"))[:10], OWNER: user, "tags": _categories(item)}
        draft = Draft(
            title=f"{user}: {first_sentence(text)}" if user else first_sentence(text),
            body=text,
            extra={key: value for key, value in extra.items() if value},
        )
        yield Page(FORMAT, f"{FORMAT}/{name}", draft)


def _categories(item: Record) -> list[str]:
    categories = item.get("categories")
    return [name for name in categories if isinstance(name, str)] if isinstance(categories, list) else []
