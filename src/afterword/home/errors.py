"""The root of the exception tree. A message is one sentence: the cause, then the next step."""

from collections.abc import Iterator
from contextlib import contextmanager


class AfterwordError(Exception):
    """Anything that Afterword refuses or cannot do, worded for the person who will read it."""


class InputError(AfterwordError):
    """An argument or a file cannot be used as given."""


class LimitError(InputError):
    """An input is larger than a documented limit."""


class ConfigError(AfterwordError):
    """config.toml cannot be read, or a setting has a value that it cannot take."""


class NotFoundError(AfterwordError):
    """No note, session or other named thing matches."""


class ChangedError(AfterwordError):
    """A note changed after the caller read it, so the write was not made."""


class UnwritableError(ChangedError):
    """A note is in an encoding that a change would damage, so the write was not made."""


class BusyError(AfterwordError):
    """Another process held a lock for longer than the caller could wait."""


class StorageError(AfterwordError):
    """Stored data is damaged or cannot be written."""


class ReadOnlyError(StorageError):
    """The home cannot be written from here, as in an agent's sandboxed shell."""


class NewerFormatError(StorageError):
    """The data was written by a newer release."""

    def __init__(self, what: object) -> None:
        super().__init__(f"{what} was written by a newer Afterword; upgrade Afterword to open it.")


class MissingExtraError(AfterwordError):
    """A feature needs an optional dependency that is not installed."""


@contextmanager
def needs_extra(extra: str) -> Iterator[None]:
    """Turn a failed import inside the block into an error that names the extra to install."""
    try:
        yield
    except ModuleNotFoundError as error:
        raise MissingExtraError(
            f"This needs {error.name}, which comes with the `{extra}` extra; "
            f'run `pip install ".[{extra}]"` in a clone of Afterword.'
        ) from error
