"""One call, on the default home with other settings."""

from afterword.home import Home
from afterword.home.config import set_config
from afterword.models import llm


def ask_with(schema, prompt="Which?", **settings):
    home = Home()
    for name, value in settings.items():
        set_config(home.config_file, f"llm.{name}", value)
    return llm.ask(home, "Be brief.", prompt, schema, "test")
