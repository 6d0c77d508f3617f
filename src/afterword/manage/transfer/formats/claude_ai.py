"""Claude.ai's data export: its conversations, and what Claude remembered."""

import re
from collections.abc import Iterator
from dataclasses import replace
from pathlib import PurePosixPath

from afterword.hosts.transcripts import Turn
from afterword.hosts.transcripts.records import Record, record, records, string, text_of
from afterword.manage.transfer.formats.fields import branch, identifier, moment
from afterword.manage.transfer.formats.markdown import foreign_page
from afterword.manage.transfer.items import Chat, Item, Page, Skipped
from afterword.store.vault.note import Draft
from afterword.text.plain import digest, visible
from afterword.text.sentences import first_sentence

FORMAT = "claude-ai"
_MEMORY_KEYS = {"conversations_memory", "project_memories", "memory_files"}
_OWN_TOOLS = ("artifacts", "repl", "create_file", "str_replace", "view", "present_files")
_NOT_AN_ANSWER = re.compile(
    r"(?:```\s{0,3})?This block is not supported on your current device yet\.(?:\s{0,3}```)?"
    r"|<antThinking>[^<]*</antThinking>"
)
_SECTION = re.compile(r"^(?:\*\*([^*\n]{1,100})\*\*|#{1,2} +([^\n]{1,100})) *$", re.MULTILINE)


def is_conversation(item: Record) -> bool:
    """Whether this is one conversation."""
    return "chat_messages" in item


def is_memory(item: Record) -> bool:
    """Whether this is an account's entry in `memories.json`."""
    return bool(item.keys() & _MEMORY_KEYS) and not isinstance(item.get("memory_files"), int)


def is_manifest(item: Record) -> bool:
    """Whether this is the list of links that newer exports start as."""
    return any("url" in key for part in records(item.get("data_files")) for key in part)


def read_conversation(conversation: Record) -> Iterator[Item]:
    """The newest branch. The export does not say which one the user saw."""
    name = identifier(conversation, "uuid", "id")
    turns, time = [], moment(conversation.get("created_at"))
    for message in _newest_branch(records(conversation.get("chat_messages"))):
        time = moment(message.get("created_at")) or time
        turns += [replace(turn, time=time) for turn in _turns(message) if turn.text or turn.role == "tool"]
    if not turns:
        yield Skipped(name, "it has no messages that can be read")
        return
    name = name or digest(turns[0].time, turns[0].text)
    yield Chat(FORMAT, f"{FORMAT}/{name}", string(conversation, "name", "title"), turns)


def read_memory(account: Record) -> Iterator[Item]:
    """One note for each section of the account's memory, each project's memory and each memory file."""
    owner = identifier(account, "account_uuid")
    for heading, body in _sections(string(account, "conversations_memory")):
        draft = Draft(title=heading or first_sentence(body), body=body, type="user")
        yield Page(FORMAT, f"{FORMAT}/memory-{digest(owner, heading)}", draft)
    for project, text in record(account.get("project_memories")).items():
        if isinstance(text, str) and text.strip():
            draft = Draft(title=first_sentence(_SECTION.sub("", text)), body=text, type="project")
            yield Page(FORMAT, f"{FORMAT}/memory-{digest(owner, project)}", draft)
    for file in records(account.get("memory_files")):
        if text := string(file, "content").strip():
            path = string(file, "path")
            yield foreign_page(
                FORMAT, f"memory-{digest(owner, path or text)}", text, PurePosixPath(path).stem
            )


def read_manifest(_: Record) -> Iterator[Item]:
    """Its links work once and need a login, so they are left for the user."""
    yield Skipped(
        "", "it is only Claude.ai's list of links; download those zips in a browser and import them"
    )


def _newest_branch(messages: list[Record]) -> list[Record]:
    by_id = {identifier(message, "uuid") or str(place): message for place, message in enumerate(messages)}
    if not any(identifier(message, "parent_message_uuid") in by_id for message in messages):
        return messages
    parents, previous = {}, ""
    for key, message in by_id.items():  # one begun before branches were exported has them only in part
        parents[key] = identifier(message, "parent_message_uuid") or previous
        previous = key
    return [by_id[key] for key in branch(parents, lambda key: moment(by_id[key].get("created_at")))]


def _turns(message: Record) -> Iterator[Turn]:
    for attachment in records(message.get("attachments")):
        text, name = string(attachment, "extracted_content"), string(attachment, "file_name")
        yield Turn(role="tool", text=text, origin="external", tool="attachment", action="other", command=name)
    blocks = records(message.get("content"))
    for block in blocks:
        if block.get("type") == "tool_result" and (tool := string(block, "name")) not in _OWN_TOOLS:
            found = "\n".join(string(part, "text") for part in records(block.get("content")))
            yield Turn(role="tool", text=found, origin="external", tool=tool or "unknown", action="other")
    written = [string(record(block.get("input")), "content", "file_text") for block in blocks]
    text = "\n\n".join([text_of(blocks), *filter(None, written)]) if blocks else string(message, "text")
    text = _NOT_AN_ANSWER.sub("", text).strip()
    sender = string(message, "sender").strip().lower()
    if sender in ("human", "user"):
        yield Turn(role="user", text=text, origin="user")
    elif sender == "assistant":
        yield Turn(role="assistant", text=text)


def _sections(text: str) -> Iterator[tuple[str, str]]:
    opening, *rest = _SECTION.split(visible(text).strip())
    sections = {"": opening}
    for bold, heading, body in zip(rest[::3], rest[1::3], rest[2::3], strict=True):
        name = (bold or heading).strip()
        sections[name] = sections.get(name, "") + body
    return ((name, body.strip()) for name, body in sections.items() if body.strip())
