"""The scripts in `<home>/bin` that hosts are pointed at.

Their paths never change, so an upgrade edits no host's settings and revokes no trust in Codex. When the
install has moved, a script falls back on whichever `afterword` it can find, which rewrites both.
"""

import os
import re
import shlex
import sys
from pathlib import Path

from afterword.home import Home
from afterword.home.files import write_atomic
from afterword.home.system import INTERNAL_MARKER
from afterword.hosts.entries import start_warning
from afterword.hosts.registry import HOSTS
from afterword.runtime import control, hook

_UNINSTALLED = "Afterword: its install is gone, so memory is off. Install it again, and run afterword setup."
_PREAMBLE = "#!/bin/sh\n# Written by Afterword, which replaces it when its install moves.\n"


def install_launchers(home: Home) -> None:
    """Point `bin/afterword-hook` and `bin/afterword` at this install."""
    home.require_writable()
    for name, text in _scripts(home).items():
        path, data = home.root / "bin" / name, os.fsencode(text)
        existed = path.exists()
        if not existed or path.read_bytes() != data or not os.access(path, os.X_OK):
            write_atomic(path, data, mode=0o700)
            if existed:
                control.stop(home)  # they run the install that was replaced


def launcher_problem(home: Home) -> str | None:
    """Why hooks or the MCP server could not start Afterword, as far as the scripts show."""
    for path in (home.root / "bin" / name for name in ("afterword-hook", "afterword")):
        if not os.path.isfile(path) or not os.access(path, os.X_OK):
            return f"{path}, which the hosts run, is missing or not executable."
        needed = re.search(r"(?m)^\[ -x (.+) \] && \[ -f (.+?) \] && ", os.fsdecode(path.read_bytes()))
        if not needed or not all(os.path.exists("".join(shlex.split(word))) for word in needed.groups()):
            return f"{path} leads to an install that is gone."
    return None


def _scripts(home: Home) -> dict[str, str]:
    python, script, root = map(shlex.quote, (sys.executable, hook.__file__, str(home.root)))
    beside_python = shlex.quote(str(Path(sys.executable).with_name("afterword")))
    # Hosts give an MCP server little more than HOME and PATH.
    caches = "".join(
        f'[ -n "${name}" ] || export {name}={shlex.quote(os.environ[name])}\n'
        for name in ("XDG_CACHE_HOME", "HF_HOME")
        if os.environ.get(name)
    )
    is_here = f"[ -x {python} ] && [ -f {script} ]"
    each_other = (
        f"export AFTERWORD_HOME={root}\n"
        f'for found in {beside_python} "$(command -v afterword)" "$HOME/.local/bin/afterword"; do\n'
        f'  [ -x "$found" ] && ! [ "$found" -ef {root}/bin/afterword ] &&'
    )
    warnings = "".join(
        f"  '{host.name} {event}') {warning} ;;\n"
        for host in HOSTS.values()
        for event in host.events
        if (warning := start_warning(host, event, _UNINSTALLED))
    )
    return {
        "afterword-hook": (
            f'{_PREAMBLE}{caches}[ -n "${INTERNAL_MARKER}" ] && exit 0\n'
            f'{is_here} && exec {python} -I -S {script} {root} "$1"\n'
            f'{each_other} exec "$found" hook "$1"\ndone\ncase "$1 $2" in\n{warnings}esac\nexit 0\n'
        ),
        "afterword": (
            f'{_PREAMBLE}{caches}{is_here} && AFTERWORD_HOME={root} exec {python} -P -m afterword "$@"\n'
            f'{each_other} exec "$found" "$@"\ndone\n'
            "echo 'Afterword is not installed any more; install it again.' >&2\nexit 127\n"
        ),
    }
