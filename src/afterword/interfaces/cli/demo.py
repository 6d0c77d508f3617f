"""`demo`."""

import typer

from afterword.interfaces.cli.common import JsonFlag, print_json, say
from afterword.interfaces.demo import run_demo

app = typer.Typer()


@app.command()
def demo(as_json: JsonFlag = False) -> None:
    """Show capture and recall on sample sessions, in a temporary home."""
    scenes = []
    for scene in run_demo():
        scenes.append(scene)
        if not as_json:
            say("\n    ".join([scene.heading, *scene.lines]) + "\n")
    if as_json:
        print_json({"scenes": scenes})
    else:
        say("The temporary home is gone. Next, `afterword setup` connects your own agents.")
