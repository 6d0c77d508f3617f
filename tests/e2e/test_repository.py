"""A lesson travels in the repository: to a colleague on another host, and to CI."""

import json
import re
from pathlib import Path

import pytest

from afterword.home import Home
from afterword.store.vault.store import Vault
from tests.e2e.machine import Machine, text_of
from tests.git import clone, git, push
from tests.rig import wait_for

pytestmark = pytest.mark.hosts

WRONG, RIGHT = "config/settings.yaml", "conf/settings.yaml"
MISTAKE = [{"shell": f"cat {WRONG}"}, {"shell": f"cat {RIGHT}"}, {"text": "The port is 8080."}]
RULE = "Never reset the database from a script."
GUARD = f"---\ntype: feedback\nrule: {RULE}\nguard: [sh reset.sh]\n---\n# Resets\n\nOne wiped staging.\n"
FACT = (
    "# Sales chart export\n\nThe sales chart export drops umlauts unless the csv file is written as UTF-8.\n"
)


def newcomer(tmp_path, name):
    """A fresh HOME, model cache and clone."""
    (user := tmp_path / name / "home").mkdir(parents=True)
    machine = Machine(user, clone(tmp_path / "shop.git", tmp_path / name / "shop"))
    machine.env = {
        key: value for key, value in machine.env.items() if key not in ("XDG_CACHE_HOME", "HF_HOME")
    }
    return machine


def documented_line():
    """The arguments of `afterword` in the manual's line for CI."""
    page = (Path(__file__).parents[2] / "docs" / "repository.md").read_text()
    return re.search(r"^\$ pip install \S+ && afterword (.*)", page, re.MULTILINE)[1].split()


def test_one_persons_repeated_mistake_is_spared_a_colleague(tmp_path):
    with newcomer(tmp_path, "ann") as ann:
        (ann.project / "conf").mkdir()
        (ann.project / RIGHT).write_text("port: 8080\n")
        push(ann.project)
        for key, value in {"encoder.model": "none", "capture.headless": "true"}.items():
            ann.afterword("config", "set", key, value)
        ann.afterword("setup", "--yes", "--host", "claude", "--llm", "none")
        for prompt in ("Which port do we listen on?", "Tell me the configured port."):
            ann.run("claude", prompt, MISTAKE)
        vault = Vault(Home(ann.user / ".afterword"))
        note = wait_for(lambda: next((note for note in vault.notes() if len(note.sources) == 2), None), 120)
        assert f"repo add {note.id}" in ann.afterword("report").stdout
        copy = Path(json.loads(ann.afterword("repo", "add", note.id, "--json").stdout)["path"]).read_text()
        assert not any(private in copy for private in (str(tmp_path), *(s.session[7:] for s in note.sources)))
        push(ann.project)

    with newcomer(tmp_path, "bob") as bob:
        bob.afterword("config", "set", "encoder.model", "none")
        bob.afterword("setup", "--yes", "--host", "codex", "--llm", "none", cwd=bob.user)
        bob.afterword("config", "set", "repository.trusted", bob.project)
        # A running service that has never seen the clone, so that the test does not race the hook's deadline.
        bob.python("runtime.remote", "connect(Home()).search('ready', Scope(), 1)")
        run = bob.run("codex", "Add a health check.")
        assert note.title in text_of(run.requests[0]) and "conf/" in note.title


def test_the_line_for_ci_serves_a_fresh_clone_with_no_download(tmp_path):
    author = clone(tmp_path / "shop.git", tmp_path / "author")
    (notes := author / ".agents" / "memory").mkdir(parents=True)
    (notes / "resets.md").write_text(GUARD)
    (notes / "export.md").write_text(FACT)
    (author / "reset.sh").write_text("touch was-reset\n")
    push(author)
    with newcomer(tmp_path, "ci") as ci:
        assert "ownload" not in ci.afterword(*documented_line()).stdout
        script = [{"shell": "sh reset.sh"}, {"text": "done"}]
        run = ci.run("claude", "Why does the sales chart export drop umlauts in the csv file?", script)
        first = text_of(run.requests[-2])
        assert RULE in first and "written as UTF-8" in first and "One wiped staging" in run.sent
        assert git(ci.project, "status", "--porcelain", "--ignored") == ""
        assert not list(ci.user.rglob("*.onnx")) and len(ci.requests()) == len(run.requests)
