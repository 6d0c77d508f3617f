"""What is particular to a host stands in its own package."""

import ast
from pathlib import Path

import pytest

import afterword
from afterword.hosts.registry import HOSTS

SOURCE = Path(afterword.__file__).parent
# Some writing models go by a host's name, and the demo tells a story of three.
NOT_ABOUT_HOSTS = ("models/llm/", "home/settings/capture.py", "interfaces/demo/")


def hosts_named(source):
    """The hosts whose name is a string in this code, or whose package it imports."""
    for node in ast.walk(ast.parse(source)):
        if isinstance(node, ast.Constant) and isinstance(node.value, str):
            yield from {node.value.removesuffix("/")} & HOSTS.keys()
        elif isinstance(node, ast.Import | ast.ImportFrom):
            for alias in node.names:
                path = f"{getattr(node, 'module', '')}.{alias.name}."
                yield from (name for name in HOSTS if f"afterword.hosts.{name}." in path)


@pytest.mark.parametrize(
    "source",
    [
        'if event.host != "codex": pass',
        'key.startswith("codex/")',
        '{"codex": 3}[host]',
        "from afterword.hosts.codex.trust import list_hooks",
        "from afterword.hosts import codex",
    ],
)
def test_each_way_to_single_out_a_host_is_seen(source):
    assert list(hosts_named(source)) == ["codex"]


def test_no_host_is_singled_out_outside_its_package():
    found = [
        (place, name)
        for path in SOURCE.rglob("*.py")
        if not (place := path.relative_to(SOURCE).as_posix()).startswith(NOT_ABOUT_HOSTS)
        for name in hosts_named(path.read_text())
        if place != "hosts/registry.py" and not place.startswith(f"hosts/{name}/")
    ]
    # The archive has a column for its place in a transcript.
    assert [pair for pair in found if pair[1] != "cursor" or not pair[0].startswith("store/")] == []
