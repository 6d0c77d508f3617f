"""Writes transcripts step by step, as the hosts would."""

import json
from datetime import UTC, datetime
from pathlib import Path
from uuid import uuid4

TOKEN = "ghp_" + "Qx7m" * 9
"""Made up."""


def append(path, entry):
    with path.open("a", encoding="utf-8") as file:
        file.write(json.dumps(entry) + "\n")


class Transcript:
    """Claude Code's."""

    def __init__(self, folder: Path, name: str, cwd: Path | str = "", *, headless: bool = False) -> None:
        self.path = folder / f"{name}.jsonl"
        self.name, self.key, self.cwd = name, f"claude/{name}", str(cwd)
        self.entrypoint = "sdk-cli" if headless else "cli"
        self.time = ""
        """The time of the next records. Empty means now."""
        self.last = None
        """The id of the record that the next one hangs from."""

    def write(self, kind, content, **more):
        entry = {
            "type": kind,
            "parentUuid": self.last,
            "uuid": uuid4().hex,
            "sessionId": self.name,
            "timestamp": self.time or datetime.now(UTC).isoformat(),
            "cwd": self.cwd,
            "entrypoint": self.entrypoint,
            "message": {"role": kind, "content": content},
        }
        self.last = entry["uuid"]
        append(self.path, entry | more)
        return self

    def user(self, text, **more):
        return self.write("user", text, **more)

    def agent(self, text):
        return self.write("assistant", [{"type": "text", "text": text}])

    def tool(self, name, arguments, output="", *, failed=False, **more):
        call = uuid4().hex
        self.write("assistant", [{"type": "tool_use", "id": call, "name": name, "input": arguments}])
        result = {"type": "tool_result", "tool_use_id": call, "content": output, "is_error": failed}
        return self.write("user", [result], **more)

    def shell(self, command, output="", code=0):
        output = f"Exit code {code}\n{output}" if code else output
        return self.tool("Bash", {"command": command}, output, failed=bool(code))

    def page(self, text):
        return self.tool("WebFetch", {"url": "https://example.com/docs"}, text)


class Rollout:
    """Codex's, in the form with events and response items."""

    def __init__(self, folder: Path, name: str, cwd: Path | str = "", **meta) -> None:
        self.path, self.key = folder / f"rollout-1-{name}.jsonl", f"codex/{name}"
        self.write("session_meta", id=name, cwd=str(cwd), source="cli", **meta)

    def write(self, record_type, /, **payload):
        append(
            self.path, {"timestamp": datetime.now(UTC).isoformat(), "type": record_type, "payload": payload}
        )
        return self

    def user(self, text):
        self.write(
            "response_item", type="message", role="user", content=[{"type": "input_text", "text": text}]
        )
        return self.write("event_msg", type="user_message", message=text)

    def agent(self, text):
        return self.write("event_msg", type="agent_message", message=text)

    def tool(self, name, arguments, output):
        self.write(
            "response_item", type="function_call", name=name, call_id="1", arguments=json.dumps(arguments)
        )
        output = output if isinstance(output, str) else json.dumps(output)
        return self.write("response_item", type="function_call_output", call_id="1", output=output)


class Chat:
    """Gemini CLI's."""

    def __init__(self, folder: Path, name: str) -> None:
        self.path, self.key, self.last = folder / f"session-{name}.jsonl", f"gemini/{name}", ""
        append(self.path, {"sessionId": name, "projectHash": "h"})

    def write(self, kind, **fields):
        self.last = uuid4().hex
        append(
            self.path, {"id": self.last, "timestamp": datetime.now(UTC).isoformat(), "type": kind, **fields}
        )
        return self

    def user(self, text):
        return self.write("user", content=[{"text": text}])

    def agent(self, text):
        return self.write("gemini", content=text)

    def tool(self, name, arguments, output, status="success"):
        result = [{"functionResponse": {"response": {"output": output}}}]
        call = {"id": uuid4().hex, "name": name, "args": arguments, "result": result, "status": status}
        return self.write("gemini", toolCalls=[call])
