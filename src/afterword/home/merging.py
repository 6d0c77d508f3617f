"""Adding the rows of an export's state.db, attached as the schema `export`, to a home's own."""

import sqlite3
from collections.abc import Collection


def merge_rows(db: sqlite3.Connection, table: str) -> None:
    """Add each row that the home lacks."""
    names = columns(db, table)
    listed = ", ".join(names)
    as_one = " || ',' || ".join(f"quote({name})" for name in names)  # so that NULL equals NULL
    db.execute(
        f"INSERT OR IGNORE INTO main.{table} ({listed}) SELECT {listed} FROM export.{table} "
        f"WHERE ({as_one}) NOT IN (SELECT {as_one} FROM main.{table})"
    )


def merge_log(
    db: sqlite3.Connection, table: str, identity: str, without: Collection[str] = ()
) -> dict[int, int]:
    """Append a numbered log's missing rows in order, and return each row's number here."""
    here = {tuple(row[1:]): row[0] for row in db.execute(f"SELECT id, {identity} FROM main.{table}")}
    names = ", ".join(name for name in columns(db, table) if name not in without)
    copy = f"INSERT INTO main.{table} ({names}) SELECT {names} FROM export.{table} WHERE id = ?"
    numbers = {}
    for number, *key in db.execute(f"SELECT id, {identity} FROM export.{table} ORDER BY id").fetchall():
        numbers[number] = here.get(tuple(key)) or db.execute(copy, (number,)).lastrowid or 0
    return numbers


def columns(db: sqlite3.Connection, table: str) -> list[str]:
    """All but a running number, which each home counts for itself."""
    found = db.execute(f"PRAGMA main.table_info({table})")
    return [row["name"] for row in found if (row["name"], row["type"]) != ("id", "INTEGER")]
