"""Which of the programs that `setup` knows are on this machine."""

import shutil

from afterword.hosts.registry import CLIENTS


def found_clients() -> list[str]:
    """The programs that have a settings folder here, or a command on PATH."""
    return [
        name
        for name, client in CLIENTS.items()
        if client.folder.is_dir() or (client.program and shutil.which(client.program))
    ]
