"""Measuring one run of the command line."""

import os
import subprocess
import sys
from pathlib import Path


def measured(home: Path, *arguments: object, python: str = sys.executable) -> tuple[float, float]:
    """CPU seconds and peak megabytes."""
    command = [python, "-m", "afterword", *map(str, arguments)]
    environment = {**os.environ, "AFTERWORD_HOME": str(home)}
    process = subprocess.Popen(command, env=environment, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
    _, status, usage = os.wait4(process.pid, 0)
    assert status == 0, f"`{' '.join(command[2:])}` failed"
    return usage.ru_utime + usage.ru_stime, usage.ru_maxrss / (1e6 if sys.platform == "darwin" else 1e3)
