"""One small call to the writing model, made as the worker would make it."""

import subprocess
import sys

from afterword.home import Home
from afterword.home.errors import AfterwordError
from afterword.home.notices import clear_fault
from afterword.models import llm
from afterword.runtime.environment import background_environment

_PATIENCE_SECONDS = 60


def try_model(home: Home) -> str:
    """What went wrong, or nothing. The call counts towards the daily cap."""
    command = [sys.executable, "-P", "-m", __name__]
    try:
        done = subprocess.run(
            command,
            env=background_environment(home),
            stdin=subprocess.DEVNULL,
            capture_output=True,
            text=True,
            timeout=_PATIENCE_SECONDS,
        )
    except subprocess.TimeoutExpired:
        return f"The {home.config.llm.backend} model gave no answer in {_PATIENCE_SECONDS} s."
    return done.stderr.strip().rpartition("\n")[2] if done.returncode else ""


def main() -> None:
    """Make the call. Any reply shows that the back end can be reached."""
    from pydantic import BaseModel

    class Ready(BaseModel):
        ready: bool

    home = Home()
    try:
        llm.ask(home, "This is a test of the connection.", "Reply that you are ready.", Ready, "test")
    except llm.BadReplyError:
        clear_fault(home, "llm")
        llm.end_wait(home)
    except AfterwordError as error:
        sys.exit(str(error))


if __name__ == "__main__":
    main()
