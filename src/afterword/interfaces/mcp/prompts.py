"""The commands, as MCP prompts.

They are named apart from the commands that `setup` installs, since a host may rename both of two that clash.
"""

from collections.abc import Callable

from mcp.server import MCPServer

from afterword.hosts.commands import COMMANDS, OTHER_NAME


def add_prompts(server: MCPServer, handover: Callable[[], str]) -> None:
    """Each is answered by our prompt hook where one runs, and through the tools elsewhere."""

    @server.prompt(title="Remember", description=COMMANDS["remember"].description)
    def remember_this(text: str) -> str:
        return _text("remember", text)

    @server.prompt(title="Recall", description=COMMANDS["recall"].description)
    def recall_notes(subject: str) -> str:
        return _text("recall", subject)

    @server.prompt(title="Forget", description=COMMANDS["forget"].description)
    def forget_note(note: str) -> str:
        return _text("forget", note)

    @server.prompt(title="Memory", description=COMMANDS["memory"].description)
    def show_memory() -> str:
        return _text("memory")

    @server.prompt(title="Carry on", description="Go on from where this project's last session stood")
    def carry_on() -> str:
        return f"{handover()}\nPlease take the work up from there."


def _text(command: str, words: str = "") -> str:
    return COMMANDS[command].text(f"/{OTHER_NAME.format(command)} {words}".rstrip())
