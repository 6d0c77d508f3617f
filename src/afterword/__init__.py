"""Long-term memory for AI agents. The names here are the public API; start with `Memory`."""

TYPE_CHECKING = False  # importing `typing` would slow every hook and command
if TYPE_CHECKING:
    from afterword.async_memory import AsyncMemory
    from afterword.compaction import compact
    from afterword.home.errors import AfterwordError
    from afterword.memory import Memory
    from afterword.memory_tool.commands import MemoryFiles
    from afterword.memory_tool.paths import MemoryToolError
    from afterword.memory_tool.sdk import AsyncMemoryTool as AsyncMemoryTool
    from afterword.memory_tool.sdk import MemoryTool as MemoryTool
    from afterword.recall.hits import Hit, Recall
    from afterword.vault.changes import Outcome
    from afterword.vault.note import Note

# The two tools need the `anthropic` extra, so `import *` leaves them out.
__all__ = [
    "AfterwordError",
    "AsyncMemory",
    "Hit",
    "Memory",
    "MemoryFiles",
    "MemoryToolError",
    "Note",
    "Outcome",
    "Recall",
    "compact",
]

_MODULES = {
    "AfterwordError": "home.errors",
    "AsyncMemory": "async_memory",
    "AsyncMemoryTool": "memory_tool.sdk",
    "Hit": "recall.hits",
    "Memory": "memory",
    "MemoryFiles": "memory_tool.commands",
    "MemoryTool": "memory_tool.sdk",
    "MemoryToolError": "memory_tool.paths",
    "Note": "vault.note",
    "Outcome": "vault.changes",
    "Recall": "recall.hits",
    "compact": "compaction",
}

if not TYPE_CHECKING:

    def __getattr__(name: str) -> object:
        from importlib import import_module

        if name not in _MODULES:
            raise AttributeError(f"module 'afterword' has no attribute {name!r}")
        return getattr(import_module(f"afterword.{_MODULES[name]}"), name)
