"""One small call to the writing model, made as the worker would make it."""

import subprocess
import sys

from afterword.home import Home
from afterword.home.errors import AfterwordError
from afterword.models import llm
from afterword.runtime.environment import background_environment

_PATIENCE_SECONDS = 15
"""`setup` and `doctor` wait for the call, and so do the scripts that run them."""


def try_model(home: Home) -> str:
    """What went wrong, or nothing. An answer clears the model's fault."""
    done = subprocess.run(
        [sys.executable, "-P", "-m", __name__, str(_PATIENCE_SECONDS)],
        env=background_environment(home),
        stdin=subprocess.DEVNULL,
        capture_output=True,
        text=True,
    )
    return done.stderr.strip().rpartition("\n")[2] if done.returncode else ""


def main() -> None:
    """Make the call, in a process that has the worker's environment."""
    home, seconds = Home(), int(sys.argv[1])
    try:
        llm.probe(home, seconds)
    except AfterwordError as error:
        if isinstance(error, llm.TimedOutError) and seconds < home.config.llm.timeout_seconds:
            sys.exit(f"No answer came in {seconds} s. The model may only be slow: real calls wait longer.")
        sys.exit(str(error))


if __name__ == "__main__":
    main()
