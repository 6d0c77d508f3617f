"""Writing a note back without harm to its bytes."""

from pathlib import Path

from afterword.home.errors import UnwritableError
from afterword.text.plain import decode

_WIDE = ("utf-16-le", "utf-16-be", "utf-32-le", "utf-32-be")


def bytes_to_write(path: Path, before: str | None, after: str | None) -> bytes:
    """The file's new content, or nothing for a removal. Raises if its present bytes would not survive.

    A Unicode file becomes UTF-8. Any other was read as cp1252, which may be a wrong guess, so it is written
    back as cp1252: that keeps its bytes whatever they mean.
    """
    data = b"" if before is None else path.read_bytes()
    if _is_unicode(data, before or ""):
        return (after or "").encode()
    new = (after or "").encode("cp1252", "replace")
    # Undo needs a byte that tells it to write cp1252 again.
    if str(before).encode("cp1252", "replace") == data and decode(new) == after and not new.isascii():
        return new
    raise UnwritableError(f"{path} is not UTF-8, and this change would garble it; save it as UTF-8 first.")


def _is_unicode(data: bytes, text: str) -> bool:
    encodings = ("utf-8", *_WIDE) if b"\0" in data else ("utf-8",)
    return any(
        f"{mark}{text}".encode(name, "replace") == data for name in encodings for mark in ("", "\ufeff")
    )
