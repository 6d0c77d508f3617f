"""Long-term memory for AI agents. The names here are the public API; start with `Memory`."""

from importlib import import_module

TYPE_CHECKING = False  # importing `typing` would slow every hook and command
if TYPE_CHECKING:
    from afterword.home.errors import AfterwordError
    from afterword.interfaces.async_memory import AsyncMemory
    from afterword.interfaces.memory_tool.commands import MemoryFiles
    from afterword.interfaces.memory_tool.paths import MemoryToolError
    from afterword.interfaces.memory_tool.sdk import AsyncMemoryTool as AsyncMemoryTool
    from afterword.interfaces.memory_tool.sdk import MemoryTool as MemoryTool
    from afterword.memory import Memory
    from afterword.recall.compaction import compact
    from afterword.recall.ranking.hits import Hit, Recall
    from afterword.store.vault.changes import Outcome
    from afterword.store.vault.note import Note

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
    "AsyncMemory": "interfaces.async_memory",
    "AsyncMemoryTool": "interfaces.memory_tool.sdk",
    "Hit": "recall.ranking.hits",
    "Memory": "memory",
    "MemoryFiles": "interfaces.memory_tool.commands",
    "MemoryTool": "interfaces.memory_tool.sdk",
    "MemoryToolError": "interfaces.memory_tool.paths",
    "Note": "store.vault.note",
    "Outcome": "store.vault.changes",
    "Recall": "recall.ranking.hits",
    "compact": "recall.compaction",
}

if not TYPE_CHECKING:

    def __getattr__(name: str) -> object:
        if name not in _MODULES:
            raise AttributeError(f"module 'afterword' has no attribute {name!r}")
        return getattr(import_module(f"afterword.{_MODULES[name]}"), name)
