"""The manual matches the product: `sh` blocks run, and every command and link in it exists."""

import os
import re
import subprocess
import sys
from itertools import takewhile
from pathlib import Path

import pytest

from afterword.home.config import Config
from afterword.runtime import control
from scripts import reference

ROOT = Path(__file__).parents[2]
PAGES = {path.name: path for path in [*ROOT.glob("*.md"), *ROOT.glob("docs/*.md")]}
COMMANDS = dict(reference.commands())


def blocks(page, language):
    return re.findall(rf"^```{language}\n(.*?)^```", PAGES[page].read_text("utf-8"), re.M | re.S)


def test_the_generated_pages_are_current():
    for path, text in reference.pages().items():
        assert path.read_text("utf-8") == text, "run `make docs`"


@pytest.mark.parametrize(
    "page", sorted(page for page in PAGES if blocks(page, "sh") or blocks(page, "python"))
)
def test_a_pages_examples_run(page, home, make_repository, monkeypatch):
    monkeypatch.setenv("PATH", f"{Path(sys.executable).parent}:{os.environ['PATH']}")
    folder = make_repository()
    try:
        for language, program in (("sh", ["sh", "-ec"]), ("python", [sys.executable, "-c"])):
            script = "\n".join(blocks(page, language))
            done = subprocess.run([*program, script], cwd=folder, input="", capture_output=True, text=True)
            assert done.returncode == 0, done.stdout + done.stderr
    finally:
        control.stop(home)


@pytest.mark.parametrize("page", sorted(PAGES))
def test_what_a_page_names_exists(page):
    """This covers the `console` blocks too, which need a person, a server or hours."""
    text = PAGES[page].read_text("utf-8")
    for line in re.findall(r"(?:^|`|\$ )(afterword [a-z][^`\n|#>]*)", text, re.M):
        words = re.sub(r"""(["']).*?\1""", "TEXT", line).split()
        name = " ".join(takewhile(lambda word: re.fullmatch("[a-z]+", word), words))
        found = [c for n, c in COMMANDS.items() if f"{name} ".startswith(f"{n} ") or n.startswith(f"{name} ")]
        flags = {flag for command in found for p in command.params for flag in (*p.opts, *p.secondary_opts)}
        assert found and {word for word in words if word.startswith("--")} <= flags | {"--help"}, line
    keys = dict(Config().items())
    for section, name in re.findall(r"`([a-z]+)\.([a-z_]+)`", text):
        if any(key.startswith(f"{section}.") for key in keys) and name not in (
            "md",
            "db",
            "py",
            "toml",
            "json",
        ):
            assert f"{section}.{name}" in keys
    for target, anchor in re.findall(r"\]\((?!\w+:)([^)#]*)#?([^)]*)\)", re.sub(r"`[^`]*`", "", text)):
        path = PAGES[page].parent / (target or page)
        assert path.exists(), target
        if anchor:
            headings = re.findall(r"^#+ (.*)", path.read_text("utf-8"), re.M)
            assert anchor in {re.sub(r"[^\w -]", "", h).lower().replace(" ", "-") for h in headings}


def test_shell_completion():
    environment = {"_AFTERWORD_COMPLETE": "complete_bash", "COMP_WORDS": "afterword rem", "COMP_CWORD": "1"}
    program = Path(sys.executable).with_name("afterword")
    assert subprocess.check_output([program], env=os.environ | environment, text=True).split() == ["remember"]
