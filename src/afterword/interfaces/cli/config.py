"""`config`: read and change settings."""

import json
from typing import Annotated

import typer

from afterword.home import Home
from afterword.home.config import set_config, unset_config
from afterword.home.kept_environment import current_path, keep, kept
from afterword.interfaces.cli.common import JsonFlag, print_json, print_table, say
from afterword.interfaces.cli.unattended import watching_settings
from afterword.text.secrets import redact_json

app = typer.Typer()
config_app = typer.Typer(help="Read and change settings.", no_args_is_help=True)
app.add_typer(config_app, name="config")
KeyArgument = Annotated[str, typer.Argument(help="A dotted key, such as llm.backend.")]


@config_app.command("list")
def list_settings(as_json: JsonFlag = False) -> None:
    """Show every setting with its value."""
    settings = redact_json(dict(Home().config.items()))
    if as_json:
        print_json(settings)
    else:
        print_table(("KEY", "VALUE"), [(k, json.dumps(v, ensure_ascii=False)) for k, v in settings.items()])


@config_app.command("get")
def get_setting(key: KeyArgument, as_json: JsonFlag = False) -> None:
    """Print one setting."""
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
    home = Home()
    with home.lock("config"), watching_settings(home):
        set_config(home.config_file, key, value)
    if key in ("llm.backend", "llm.command"):  # the worker is to find the program that this shell finds
        keep(home, kept(home)._replace(path=current_path()))
    if as_json:
        print_json({"key": key})
    else:
        say(f"Set {key}.")


@config_app.command("unset")
def unset_setting(key: KeyArgument, as_json: JsonFlag = False) -> None:
    """Give one setting its default again."""
    home = Home()
    with home.lock("config"), watching_settings(home):
        unset_config(home.config_file, key)
    if as_json:
        print_json({"key": key})
    else:
        say(f"{key} has its default again.")
