"""The names that sync tools give to the losing side of a conflict."""

import re
from pathlib import Path

from afterword.text.patterns import lazy_pattern

_COPY_MARK = lazy_pattern(
    r" ?\([^()]{0,80}(?:conflict|conflit|konflikt)[^()]{0,80}\d{4}[^()]{0,40}\)(?: ?\(\d+\))?$"  # Dropbox
    r"| ?\([^()]{0,80}(?:conflicted copy|case conflict|selective sync conflict)[^()]{0,80}\)$"
    r"|\.sync-conflict-\d{8}-\d{6}(?:-\w+)?$"  # Syncthing
    r"|_conflict-\d{8}-\d{6}$"  # ownCloud
    r"|_(?-i:BACKUP|BASE|LOCAL|REMOTE)_\d+$",  # git mergetool
    re.IGNORECASE,
)


def original_of(path: Path) -> Path | None:
    """The file of which this one is a conflicted copy, judging by its name."""
    stem = _COPY_MARK.sub("", path.stem)
    if not stem or stem == path.stem:
        return None
    original = path.with_stem(stem)
    return original_of(original) or original
