"""Write a tiny latent checkpoint that every later release must load: `python -m scripts.store_checkpoint`.

It is stored with its models, a vault, and what it made of a question then.
"""

import os
import tarfile
import tempfile
from contextlib import chdir
from dataclasses import replace
from pathlib import Path

from typer.testing import CliRunner

from afterword.home import Home
from afterword.interfaces.cli.main import app
from afterword.latent.checkpoint import FORMAT, default_checkpoint
from afterword.latent.plan import Plan
from afterword.latent.training import train
from tests.latent.tiny import save_model

STORED = Path(__file__).parents[1] / "tests" / "compatibility"
NOTES = {
    "billing": "It listens on port 8443.",
    "kiln": "Priya mixes the glazes.",
    "choir": "We sing in Latin.",
}


def main() -> None:
    with tempfile.TemporaryDirectory() as scratch, chdir(scratch):
        os.environ["AFTERWORD_HOME"] = os.path.join(scratch, "home")
        home = Home()
        home.vault.mkdir(parents=True)
        for title, body in NOTES.items():
            (home.vault / f"{title}.md").write_text(f"# {title}\n\n{body}\n", encoding="utf-8")
        model, encoder = save_model(Path("model")), save_model(Path("encoder"), "bert")
        plan = replace(Plan(steps=20, batch=2), model=model, encoder=encoder, pointer=encoder)
        train(home, default_checkpoint(home), plan)
        asked = CliRunner().invoke(
            app, ["latent", "ask", "billing: It listens on port?", "--json"], catch_exceptions=False
        )
        Path("answer.json").write_text(asked.stdout.replace(scratch, "."), encoding="utf-8")
        with tarfile.open(STORED / f"latent-{FORMAT}.tar.xz", "x:xz") as archive:
            for name in (model, encoder, "answer.json", "home/vault", "home/latent/memory.safetensors"):
                archive.add(name)


if __name__ == "__main__":
    main()
