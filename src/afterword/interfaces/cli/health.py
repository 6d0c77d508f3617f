"""Commands that check, report on, configure and stop Afterword."""

from typing import Annotated

import typer

from afterword.interfaces.cli.common import JsonFlag, print_json, print_table, progress, say

app = typer.Typer()
config_app = typer.Typer(help="Read and change settings.", no_args_is_help=True)
app.add_typer(config_app, name="config")

KeyArgument = Annotated[str, typer.Argument(help="A dotted key, such as llm.backend.")]


@app.command()
def doctor(as_json: JsonFlag = False) -> None:
    """Test every stage, and name what is broken. Exits 1 on a fault."""
    from afterword.home import Home
    from afterword.runtime.health.checks import run_checks

    with progress("Checking"):
        checks = run_checks(Home())
    broken = list(dict.fromkeys(check.stage for check in checks if not check.ok))
    if as_json:
        print_json({"ok": not broken, "checks": checks})
    else:
        width = max(len(check.stage) for check in checks)
        for check in checks:
            mark = "FAIL" if not check.ok else "note" if check.warning else "ok"
            say(f"{mark:4}  {check.stage:{width}}  {check.detail}")
            if check.fix:
                say(f"{'':{width + 6}}  {check.fix}")
        say(f"\nBroken: {', '.join(broken)}." if broken else "\nNothing is broken.")
    raise typer.Exit(bool(broken))


@app.command()
def status(as_json: JsonFlag = False) -> None:
    """Show notes, processes, the queue, the last dream and model spend."""
    from afterword.home import Home
    from afterword.runtime.health.status import describe, status

    report = status(Home())
    if as_json:
        print_json(report)
    else:
        for label, text in describe(report):
            say(f"{label:10}{text}")


@app.command()
def stop(as_json: JsonFlag = False) -> None:
    """Stop the service and the worker. The next hook starts them again."""
    from afterword.home import Home
    from afterword.runtime import control

    stopped = control.stop(Home())
    if as_json:
        print_json({"stopped": stopped})
    else:
        say(f"Stopped the {' and the '.join(stopped)}." if stopped else "Nothing was running.")


@app.command(hidden=True)
def hook(host: str) -> None:
    """Answer a hook whose script points at an install that has moved, and mend the script."""
    from afterword.home import Home
    from afterword.runtime import hook
    from afterword.runtime.launcher import install_launchers

    home = Home()
    install_launchers(home)
    hook.main(str(home.root), host)


@config_app.command("list")
def list_settings(as_json: JsonFlag = False) -> None:
    """Show every setting with its value."""
    import json

    from afterword.home import Home
    from afterword.text.secrets import redact_json

    settings = redact_json(dict(Home().config.items()))
    if as_json:
        print_json(settings)
    else:
        print_table(("KEY", "VALUE"), [(k, json.dumps(v, ensure_ascii=False)) for k, v in settings.items()])


@config_app.command("get")
def get_setting(key: KeyArgument, as_json: JsonFlag = False) -> None:
    """Print one setting."""
    from afterword.home import Home

    value = Home().config.get(key)
    if isinstance(value, str) and not as_json:
        say(value)
    else:
        print_json(value)


@config_app.command("set", context_settings={"ignore_unknown_options": True})
def set_setting(
    key: KeyArgument,
    value: Annotated[str, typer.Argument(help="Text, a number, true or false, or a comma-separated list.")],
    as_json: JsonFlag = False,
) -> None:
    """Change one setting. Running processes pick it up."""
    from afterword.home import Home
    from afterword.home.config import set_config

    home = Home()
    with home.lock("config"):
        set_config(home.config_file, key, value)
    if as_json:
        print_json({"key": key})
    else:
        say(f"Set {key}.")


@config_app.command("unset")
def unset_setting(key: KeyArgument, as_json: JsonFlag = False) -> None:
    """Give one setting its default again."""
    from afterword.home import Home
    from afterword.home.config import unset_config

    home = Home()
    with home.lock("config"):
        unset_config(home.config_file, key)
    if as_json:
        print_json({"key": key})
    else:
        say(f"{key} has its default again.")
