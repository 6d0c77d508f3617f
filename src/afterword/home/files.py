"""Reading and writing files safely."""

import os
from contextlib import suppress
from pathlib import Path

from afterword.home.errors import LimitError
from afterword.text.plain import decode


def stamp(path: str | Path) -> str | None:
    """A value that changes whenever the file does, or None if there is no such file."""
    try:
        info = os.stat(path)
    except (FileNotFoundError, NotADirectoryError):
        return None
    return f"{info.st_mtime_ns}:{info.st_ctime_ns}:{info.st_size}"


def ignores_case(path: str) -> bool:
    """Whether some folder on the way to a path is also found under its name in the other case."""
    for folder in (Path(path), *Path(path).parents):
        with suppress(OSError, ValueError):
            other = folder.with_name(folder.name.swapcase())
            if other != folder and other.samefile(folder):
                return True
    return False


def read_bytes(path: Path, limit: int) -> bytes:
    """Read a file of at most `limit` bytes."""
    with path.open("rb") as file:
        size = os.fstat(file.fileno()).st_size
        # A pipe has no size, and asking for the limit would allocate it for every small file.
        data = file.read(min(size or limit, limit) + 1)
    if len(data) > limit:
        raise LimitError(f"{path} is larger than the limit of {limit:,} bytes; split it.")
    return data


def read_text(path: Path, limit: int = 50_000_000) -> str:
    """Read a text file in whatever encoding it was saved."""
    return decode(read_bytes(path, limit))


def write_atomic(path: Path, data: bytes | str, mode: int | None = None) -> None:
    """Replace a file so that a crash leaves the old content or the new. A symlink stays a symlink."""
    path = Path(os.path.realpath(path))
    path.parent.mkdir(parents=True, exist_ok=True)
    if mode is None:
        mode = path.stat().st_mode & 0o777 if path.exists() else 0o600
    temporary = path.with_name(f".afterword-{os.urandom(6).hex()}.tmp")
    try:
        with open(os.open(temporary, os.O_WRONLY | os.O_CREAT | os.O_EXCL, 0o600), "wb") as file:
            os.fchmod(file.fileno(), mode)
            file.write(data.encode() if isinstance(data, str) else data)
            file.flush()
            os.fsync(file.fileno())
        os.replace(temporary, path)
    finally:
        temporary.unlink(missing_ok=True)
