"""One call, on the default home with other settings."""

from afterword import llm
from afterword.home import Home
from afterword.home.config import set_config


def ask_with(schema, prompt="Which?", **settings):
    home = Home()
    for name, value in settings.items():
        set_config(home.config_file, f"llm.{name}", value)
    return llm.ask(home, "Be brief.", prompt, schema, "test")
