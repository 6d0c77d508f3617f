"""Tiny models serve for everything but the test that training works."""

import json
import shutil

import pytest
import torch
from typer.testing import CliRunner

from afterword.home import Home
from afterword.interfaces.cli.main import app
from afterword.latent.checkpoint import default_checkpoint
from afterword.latent.plan import Plan
from afterword.latent.training import train
from tests.latent.tiny import save_model

NOTES = [
    line.split(" | ")
    for line in """\
Billing | It is old. The service listens on port 8443. | Which port does billing use? | 8443
Kiln | Glazes are mixed by Priya every week. Wear a mask. | Who mixes the kiln's glazes? | Priya
Backups | They run at night. Keep each snapshot for 30 days. | How long are backups kept? | 30 days
Deploys | Pass the `--canary` flag to try one host first. | Which flag deploys to one host first? | --canary
Garden | The watering times are set in `drip.toml`. | Which file has the watering times? | drip.toml
Choir | We sing in Latin. Rehearsals are held in Bergen. | Where does the choir rehearse? | Bergen
Alerts | Failed builds are posted to #red-lamp at once. | Which channel shows failed builds? | #red-lamp
Bakery | The flour comes from Norrmill by van. | Who supplies the bakery's flour? | Norrmill""".splitlines()
]

torch.set_num_threads(1)


@pytest.fixture(scope="session")
def make_model(tmp_path_factory):
    return lambda kind="llama", **options: save_model(tmp_path_factory.mktemp(kind), kind, **options)


@pytest.fixture(scope="session")
def plan(make_model):
    encoder = make_model("bert")
    return Plan(model=make_model(), encoder=encoder, pointer=encoder, steps=10, batch=2)


@pytest.fixture(scope="session")
def models(plan):
    return ["--model", plan.model, "--encoder", plan.encoder, "--pointer", plan.pointer]


@pytest.fixture
def folder(tmp_path):
    """Made-up notes, and a file with a question about each."""
    (tmp_path / "notes" / "ops").mkdir(parents=True)
    lines = []
    for number, (title, body, question, answer) in enumerate(NOTES):
        (tmp_path / "notes" / "ops" / f"{number}.md").write_text(f"# {title}\n\n{body}\n", encoding="utf-8")
        lines.append(json.dumps({"question": question, "answer": answer, "note": f"ops/{number}.md"}))
    (tmp_path / "asked.jsonl").write_text("\n".join(lines), encoding="utf-8")
    return tmp_path / "notes", tmp_path / "asked.jsonl"


@pytest.fixture(scope="session")
def trained_once(plan, tmp_path_factory):
    home = Home(tmp_path_factory.mktemp("trained"))
    train(home, default_checkpoint(home), plan)
    return default_checkpoint(home)


@pytest.fixture
def checkpoint(home, trained_once):
    path = default_checkpoint(home)
    path.parent.mkdir(parents=True)
    return shutil.copy(trained_once, path)


@pytest.fixture
def run():
    """Run a command in this process, which has torch loaded already. Errors are raised."""

    def invoke(*arguments):
        result = CliRunner().invoke(app, list(map(str, arguments)), catch_exceptions=False)
        assert result.exit_code == 0, result.output
        return json.loads(result.stdout) if "--json" in arguments else result.output

    return invoke
