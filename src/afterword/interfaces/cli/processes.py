"""`stop`, and the hidden `hook`."""

import typer

from afterword.home import Home
from afterword.interfaces.cli.common import JsonFlag, print_json, say
from afterword.runtime import control, hook
from afterword.runtime.launcher import install_launchers

app = typer.Typer()


@app.command()
def stop(as_json: JsonFlag = False) -> None:
    """Stop the service and the worker. The next hook starts them again."""
    stopped = control.stop(Home())
    if as_json:
        print_json({"stopped": stopped})
    else:
        say(f"Stopped the {' and the '.join(stopped)}." if stopped else "Nothing was running.")


@app.command("hook", hidden=True)
def answer_hook(host: str) -> None:
    """Answer a hook whose script points at an install that has moved, and mend the script."""
    home = Home()
    install_launchers(home)
    hook.main(str(home.root), host)
