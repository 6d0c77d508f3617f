"""Settings of capture, the archive and the writing model."""

from dataclasses import dataclass, field

BACKENDS = ("none", "claude", "codex", "gemini", "anthropic", "openai", "command")
KEY_VARIABLES = {"anthropic": "ANTHROPIC_API_KEY", "openai": "OPENAI_API_KEY"}
WITHHELD_VARIABLE = "AFTERWORD_WITHHELD"
"""Lists, as `backend:NAME`, the choices of provider that a background process was not given."""
MODEL_CALL_FOLDER = "afterword-model-calls"
"""Our own model calls run in a folder of this name, and sessions there are never captured."""
MODEL_CALL_LINE = "Afterword internal request."
"""Starts each of our prompts. A CLI cannot then take one for a command, and capture knows it for our own."""


@dataclass(frozen=True)
class LlmSettings:
    """`[llm]`"""

    backend: str = field(default="none", metadata={"choices": BACKENDS})
    """Which model writes notes. With `none`, only the rules do."""
    model: str = ""
    """The model's name. Empty means the back end's default."""
    command: str = ""
    """For `command`: a shell line that reads the prompt on stdin and prints JSON."""
    url: str = ""
    """For `openai` and `anthropic`: the API's address, such as http://localhost:11434/v1."""
    key_file: str = ""
    """For `openai` and `anthropic`: a file that holds the API key, instead of AFTERWORD_API_KEY."""
    timeout_seconds: float = 180.0
    """How long one call may take."""
    daily_calls: int = 30
    """The cap on calls a day, for all purposes together."""
    daily_tokens: int = 600_000
    """The cap on tokens a day, in and out."""


@dataclass(frozen=True)
class CaptureSettings:
    """`[capture]`"""

    paused: bool = False
    """What is said while this is on is never read, not even afterwards."""
    exclude: tuple[str, ...] = ()
    """Folders, or patterns with `*`, whose sessions leave no trace."""
    headless: bool = False
    """Spend model calls on sessions that no person took part in, such as `claude -p`."""
    idle_minutes: float = 15.0
    """A session that has been quiet for this long counts as finished."""
    prompt_characters: int = 60_000
    """The most of one session that the model is shown."""


@dataclass(frozen=True)
class ArchiveSettings:
    """`[archive]`"""

    keep_days: int = 0
    """Sessions that have not grown for this long are erased. 0 keeps them for ever."""
