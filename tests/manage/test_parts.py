"""The list of parts is whole, and the code keeps to it."""

import ast
import re
from pathlib import Path

import afterword
from afterword.manage.parts import PARTS

SOURCE = Path(afterword.__file__).parent
OTHER_DATABASES = ("team.server.", "store.index.", "store.archive.search.")


def modules():
    for path in SOURCE.rglob("*.py"):
        yield ".".join(path.relative_to(SOURCE).with_suffix("").parts) + ".", path.read_text()


def test_each_table_is_in_one_part(home):
    query = "SELECT name FROM sqlite_master WHERE type = 'table' AND name NOT LIKE 'sqlite%'"
    declared = [table for part in PARTS for table in part.tables]
    assert sorted(declared) == sorted(name for (name,) in home.db.execute(query))


def test_sql_on_a_table_stands_only_in_its_owner():
    owners = {table: f"{part.owner}." for part in PARTS for table in part.tables}
    table_named = re.compile(r"\b(?:FROM|JOIN|INTO|UPDATE(?: OR \w+)?) (?:main\.|export\.)?(\w+)")
    uses = {
        (module, table)
        for module, text in modules()
        if not module.startswith(OTHER_DATABASES)
        for node in ast.walk(ast.parse(text))
        if isinstance(node, ast.Constant) and isinstance(node.value, str)
        for table in table_named.findall(node.value)
        if table in owners
    }
    assert ("store.vault.journal.", "journal") in uses
    assert {(module, table) for module, table in uses if not module.startswith(owners[table])} == set()


def test_only_the_store_writes_to_the_vault():
    writing = re.compile(r"(?:vault|Vault\([\w.]+\))\.(?:apply|restore)\(")
    assert [module for module, text in modules() if writing.search(text)] == ["store.store."]
