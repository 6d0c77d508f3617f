"""Made-up exports, in the shapes that other importers report."""

import io
import json
import zipfile

START = 1_760_000_000


def chatgpt(name="c1", texts=("Why is the kiln cracking?", "Cool it more slowly."), **fields):
    """A new-style conversation: one branch, with no `children`."""
    mapping = {"root": {"id": "root", "parent": None, "message": None}}
    for number, text in enumerate(texts):
        mapping[f"n{number}"] = node(list(mapping)[-1], ("user", "assistant")[number % 2], text, number)
    defaults = {"id": name, "title": "Kiln", "create_time": START, "current_node": list(mapping)[-1]}
    return {**defaults, "mapping": mapping, **fields}


def node(parent, role, text, second, **fields):
    content = {"content_type": "text", "parts": [text]}
    message = {"author": {"role": role}, "create_time": START + second, "content": content, **fields}
    return {"parent": parent, "message": message}


def claude(name="u1", messages=None):
    messages = messages or [
        message("m0", "human", "Which glaze?", 0),
        message("m1", "assistant", "Celadon.", 1),
    ]
    return {"uuid": name, "name": "Glaze", "created_at": "2026-01-01T10:00:00Z", "chat_messages": messages}


def message(name, sender, text, minute, **fields):
    return {
        "uuid": name,
        "sender": sender,
        "text": text,
        "created_at": f"2026-01-01T10:{minute:02}:00Z",
        **fields,
    }


def mem0(name, text, user="ana", **fields):
    return {"id": name, "memory": text, "user_id": user, "created_at": "2025-03-04T05:06:07-08:00", **fields}


def transcript(session="s1", text="Why does the build hang?"):
    common = {"sessionId": session, "cwd": "/work/shop", "timestamp": "2026-01-01T10:00:00Z"}
    lines = [
        {**common, "type": "user", "uuid": "1", "message": {"content": text}},
        {
            **common,
            "type": "assistant",
            "uuid": "2",
            "message": {"content": [{"type": "text", "text": "A lock."}]},
        },
    ]
    return "".join(json.dumps(line) + "\n" for line in lines)


def as_bytes(content):
    if isinstance(content, bytes):
        return content
    return (content if isinstance(content, str) else json.dumps(content)).encode()


def zipped(files):
    packed = io.BytesIO()
    with zipfile.ZipFile(packed, "w", zipfile.ZIP_DEFLATED) as file:
        for name, content in files.items():
            file.writestr(name, as_bytes(content))
    return packed.getvalue()
