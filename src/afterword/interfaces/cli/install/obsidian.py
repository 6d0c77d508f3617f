"""The Obsidian vaults that are registered on this machine."""

import os
from pathlib import Path

from afterword.home import Home
from afterword.hosts.client import applications_folder
from afterword.hosts.reading import json_file, text_at
from afterword.store.vault.folders import roots

_SANDBOXED = (".var/app/md.obsidian.Obsidian/config", "snap/obsidian/current/.config")
"""Where its Flatpak and its Snap keep their settings."""


def unindexed_vaults(home: Home) -> list[Path]:
    """Those that are still on the disk, and lie in no tree that is indexed already."""
    found = []
    for folder in (applications_folder(), *(Path.home() / name for name in _SANDBOXED)):
        vaults = json_file(folder / "obsidian" / "obsidian.json").get("vaults")
        found += (
            [Path(text_at(vault, "path")) for vault in vaults.values()] if isinstance(vaults, dict) else []
        )
    indexed = [root.path for root in roots(home)]
    return [
        path
        for path in dict.fromkeys(found)
        if path.is_absolute() and os.path.isdir(path) and not any(map(path.is_relative_to, indexed))
    ]
