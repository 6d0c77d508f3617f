"""Long-term memory for AI agents. The names here are the public API; start with `Memory`."""

TYPE_CHECKING = False  # importing `typing` would slow every hook and command
if TYPE_CHECKING:
    from afterword.async_memory import AsyncMemory
    from afterword.home.errors import AfterwordError
    from afterword.memory import Memory
    from afterword.recall.hits import Hit, Recall
    from afterword.vault.changes import Outcome
    from afterword.vault.note import Note

__all__ = ["AfterwordError", "AsyncMemory", "Hit", "Memory", "Note", "Outcome", "Recall"]

_MODULES = {
    "AfterwordError": "home.errors",
    "AsyncMemory": "async_memory",
    "Hit": "recall.hits",
    "Memory": "memory",
    "Note": "vault.note",
    "Outcome": "vault.changes",
    "Recall": "recall.hits",
}

if not TYPE_CHECKING:

    def __getattr__(name: str) -> object:
        from importlib import import_module

        if name not in _MODULES:
            raise AttributeError(f"module 'afterword' has no attribute {name!r}")
        return getattr(import_module(f"afterword.{_MODULES[name]}"), name)
