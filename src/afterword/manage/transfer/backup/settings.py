"""Restoring config.toml. What the user has set on this machine stays."""

import tomllib
from pathlib import Path

from afterword.home import Home
from afterword.home.config import load_config, set_config, unset_config
from afterword.home.files import read_text, write_atomic
from afterword.manage.transfer.items import Report


def restore_settings(home: Home, copy: Path, report: Report) -> None:
    """Take the whole file, comments included, or else each setting that is not set here."""
    exported = load_config(copy)
    folders = {}
    for path, project in exported.vault.folders.items():
        if Path(path).expanduser().is_dir():
            folders[path] = project
        else:
            report.remark(f"The folder {path} is not here; copy it, then run `afterword folders add`.")
    unset_config(copy, "vault.path")  # the notes went to this machine's vault
    if folders != exported.vault.folders:
        set_config(copy, "vault.folders", folders)
    with home.lock("config"):
        if home.config_file.exists():
            _merge(home, copy, report)
        else:
            write_atomic(home.config_file, copy.read_bytes())


def _merge(home: Home, copy: Path, report: Report) -> None:
    written, kept = _keys_in(home.config_file), []
    for key, value in load_config(copy).items():
        current = home.config.get(key)
        if key not in _keys_in(copy) or value == current:
            continue
        if isinstance(value, dict):
            set_config(home.config_file, key, {**value, **current})
        elif isinstance(value, tuple):  # such as capture.exclude, where a lost entry would be recorded
            set_config(home.config_file, key, tuple(dict.fromkeys(current + value)))
        elif key in written:
            kept.append(key)
        else:
            set_config(home.config_file, key, value)
    if kept:
        report.remark(
            f"This machine keeps its own {', '.join(kept)}; `afterword config set` changes a setting."
        )


def _keys_in(path: Path) -> set[str]:
    document = tomllib.loads(read_text(path))
    return {f"{name}.{key}" for name, table in document.items() if isinstance(table, dict) for key in table}
