"""Hosts that run no command as a hook. They load a module of ours, which runs the same commands for them."""

import json
from collections.abc import Mapping
from pathlib import Path

from afterword.hosts.commands import COMMANDS, MARK_LINE, name_in
from afterword.hosts.events import COMMON_EVENTS
from afterword.hosts.host import Host, Payload
from afterword.hosts.reading import text_at

_HOOKS = "const HOOKS = "


class ShimHost(Host):
    """Its `hooks_file` is `shim.js` from this package, then `shim.js` from its own.

    The shim sends the payloads that most hosts agree on, and reads the same replies.
    """

    events = COMMON_EVENTS
    shell_tool = "bash"

    def shim(self, commands: Mapping[str, str]) -> str:
        """The module's text, given the hook command of each event."""
        named = {name_in(self, name): command.description for name, command in COMMANDS.items()}
        here = Path(__file__).parent
        code = [(folder / "shim.js").read_text(encoding="utf-8") for folder in (here, here / self.name)]
        data = f"// {MARK_LINE}\n{_HOOKS}{json.dumps(commands)};\nconst COMMANDS = {json.dumps(named)};\n"
        return "\n".join([data, *code])

    def command_result(self, payload: Payload) -> tuple[str, int | None]:
        code = payload.get("exit_code")
        return text_at(payload, "output"), code if type(code) is int else None


def commands_in_shim(text: str) -> dict[str, str]:
    """The hook command of each event, as a shim holds them."""
    line = text.partition(_HOOKS)[2].partition("\n")[0].rstrip().removesuffix(";")
    try:
        commands = json.loads(line)
    except ValueError:
        return {}
    return commands if isinstance(commands, dict) else {}
