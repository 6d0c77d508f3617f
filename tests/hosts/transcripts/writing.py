"""Writes a Claude Code transcript step by step, as the host would."""

import json
from datetime import UTC, datetime
from pathlib import Path
from uuid import uuid4

TOKEN = "ghp_" + "Qx7m" * 9
"""Made up."""


class Transcript:
    def __init__(self, folder: Path, name: str, cwd: Path | str = "", *, headless: bool = False) -> None:
        self.path = folder / f"{name}.jsonl"
        self.name, self.key, self.cwd = name, f"claude/{name}", str(cwd)
        self.entrypoint = "sdk-cli" if headless else "cli"
        self.time = ""
        """The time of the next records. Empty means now."""

    def write(self, kind, content, **more):
        entry = {
            "type": kind,
            "uuid": uuid4().hex,
            "sessionId": self.name,
            "timestamp": self.time or datetime.now(UTC).isoformat(),
            "cwd": self.cwd,
            "entrypoint": self.entrypoint,
            "message": {"role": kind, "content": content},
        }
        with self.path.open("a", encoding="utf-8") as file:
            file.write(json.dumps(entry | more) + "\n")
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
