"""The memory tool for the `anthropic` package's tool runners."""

import asyncio
import os
from typing import TYPE_CHECKING, Any

from afterword.home.errors import needs_extra
from afterword.interfaces.memory_tool.commands import MemoryFiles
from afterword.interfaces.memory_tool.paths import MemoryToolError

with needs_extra("anthropic"):
    from anthropic.lib.tools import ToolError
    from anthropic.tools.memory import BetaAbstractMemoryTool, BetaAsyncAbstractMemoryTool

if TYPE_CHECKING:
    from anthropic.types.beta import BetaCacheControlEphemeralParam


class MemoryTool(BetaAbstractMemoryTool):
    """`MemoryFiles` as a tool for `client.beta.messages.tool_runner`."""

    def __init__(
        self,
        home: str | os.PathLike[str] | None = None,
        *,
        cwd: str | os.PathLike[str] | None = None,
        everywhere: bool = False,
        cache_control: "BetaCacheControlEphemeralParam | None" = None,
    ) -> None:
        super().__init__(cache_control=cache_control)
        self._files = MemoryFiles(home, cwd=cwd, everywhere=everywhere)

    def call(self, input: object) -> str:
        """Run any of the six commands, given as the model's input or as the SDK's object for it."""
        return _run(self._files, input)

    def view(self, command: object) -> str:
        """The SDK wants a method for each command; the command itself says which it is."""
        return self.call(command)

    create = str_replace = insert = delete = rename = view


class AsyncMemoryTool(BetaAsyncAbstractMemoryTool):
    """`MemoryTool` for the async client. Each command runs in a thread."""

    def __init__(
        self,
        home: str | os.PathLike[str] | None = None,
        *,
        cwd: str | os.PathLike[str] | None = None,
        everywhere: bool = False,
        cache_control: "BetaCacheControlEphemeralParam | None" = None,
    ) -> None:
        super().__init__(cache_control=cache_control)
        self._files = MemoryFiles(home, cwd=cwd, everywhere=everywhere)

    async def call(self, input: object) -> str:
        """Run any of the six commands, given as the model's input or as the SDK's object for it."""
        return await asyncio.to_thread(_run, self._files, input)

    async def view(self, command: object) -> str:
        """The SDK wants a method for each command; the command itself says which it is."""
        return await self.call(command)

    create = str_replace = insert = delete = rename = view


def _run(files: MemoryFiles, command: Any) -> str:
    try:
        return files.run(dict(command) if hasattr(command, "model_dump") else command)
    except MemoryToolError as error:
        raise ToolError(str(error)) from error
