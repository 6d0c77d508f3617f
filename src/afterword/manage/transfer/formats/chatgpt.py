"""ChatGPT's data export: `conversations.json`, or its numbered shards."""

import re
from collections.abc import Iterator

from afterword.hosts.transcripts import Turn
from afterword.hosts.transcripts.records import Record, record, string
from afterword.hosts.transcripts.turn import Origin
from afterword.manage.transfer.formats.fields import branch, identifier, is_set, moment
from afterword.manage.transfer.items import Chat, Item, Skipped
from afterword.text.plain import digest

FORMAT = "chatgpt"
_SAID = ("text", "multimodal_text", "")
_MARKER = re.compile("\ue200([^\ue200\ue201]*)\ue201")
_ENTITY_NAME = re.compile('entity\ue202\\["[^"]*", ?"([^"]*)"')
_MARKER_PARTS = re.compile("[\ue200-\ue206]")


def recognises(item: Record) -> bool:
    """Whether this is a conversation. Some have no `mapping`."""
    has_nodes = any("message" in record(node) for node in record(item.get("mapping")).values())
    return has_nodes or "current_node" in item or item.keys() >= {"mapping", "create_time"}


def read(conversation: Record) -> Iterator[Item]:
    """The branch that the user last saw."""
    name = identifier(conversation, "conversation_id", "id")
    nodes = {key: record(node) for key, node in record(conversation.get("mapping")).items()}
    if is_set(conversation.get("is_do_not_remember")):
        yield Skipped(name, "it is marked in ChatGPT as not to be remembered")
        return
    messages = {key: record(node.get("message")) for key, node in nodes.items()}
    parents = {key: identifier(node, "parent") for key, node in nodes.items()}
    path = branch(parents, lambda key: _time(messages[key]), identifier(conversation, "current_node"))
    turns, time = [], moment(conversation.get("create_time"))
    for key in path if any(parents.values()) else nodes:
        time = _time(messages[key]) or time
        if turn := _turn(messages[key], time):
            turns.append(turn)
    if not turns:
        yield Skipped(name, "it has no messages that can be read")
        return
    name = name or digest(turns[0].time, turns[0].text)
    yield Chat(FORMAT, f"{FORMAT}/{name}", string(conversation, "title"), turns)


def _time(message: Record) -> str:
    return moment(message.get("create_time"))


def _turn(message: Record, time: str) -> Turn | None:
    author, content = record(message.get("author")), record(message.get("content"))
    role, kind = string(author, "role").strip().lower(), string(content, "content_type").strip()
    parts = content.get("parts")
    pieces = (
        string(part, "text") if isinstance(part, dict) else part
        for part in (parts if isinstance(parts, list) else [parts])
    )
    marked = "\n".join(piece for piece in pieces if isinstance(piece, str) and piece)
    marked = marked or string(content, "text", "result")
    text = _MARKER_PARTS.sub("", _MARKER.sub(_visible_part, marked)).strip()
    if role == "tool":  # even an empty result tells capture that what follows may rest on the web
        tool = string(author, "name") or "unknown"
        origin: Origin = "agent" if tool in ("python", "bio") else "external"
        return Turn(role="tool", text=text, time=time, tool=tool, action="other", origin=origin)
    is_hidden = is_set(record(message.get("metadata")).get("is_visually_hidden_from_conversation"))
    if not text or kind not in _SAID or is_hidden or string(message, "recipient").strip() not in ("", "all"):
        return None
    if role == "assistant":  # newer exports leave out the search, and keep only its citations
        cites = "\ue200cite" in marked
        return Turn(role="assistant", text=text, time=time, origin="external" if cites else "agent")
    return Turn(role="user", text=text, time=time, origin="user") if role == "user" else None


def _visible_part(marker: re.Match[str]) -> str:
    """A citation shows nothing, but a marked entity is a word of its sentence."""
    name = _ENTITY_NAME.match(marker[1])
    return name[1] if name else ""
