"""Looking for words in every byte under a home."""

import gzip
import subprocess
import tempfile
import zipfile
from pathlib import Path

import tantivy


def traces(home, *words):
    """The files that hold any of the words in any case: raw, unpacked, or as a term of the keyword index."""
    wanted = [word.lower().encode(encoding) for word in words for encoding in ("utf-8", "utf-16-le")]
    found = set()
    with tempfile.TemporaryDirectory() as folder:
        # Closing a database's file in this process would drop the locks of our open connections.
        subprocess.run(["cp", "-R", home.root, copy := Path(folder, "home")], check=True)
        for path in copy.rglob("*"):
            data = bytes(path.relative_to(copy)) + (_unpacked(path) if path.is_file() else b"")
            if any(word in data.lower() for word in wanted) or _has_term(path, words):
                found.add(path.relative_to(copy).as_posix())
    return found


def tables_holding(home, word):
    """The tables of state.db with a live row that has the word."""
    names = [name for (name,) in home.db.execute("SELECT name FROM sqlite_master WHERE type = 'table'")]
    rows = {name: [tuple(row) for row in home.db.execute(f"SELECT * FROM {name}")] for name in names}
    return {name for name in names if word in str(rows[name]).lower()}


def _unpacked(path):
    data = path.read_bytes()
    if data.startswith(b"\x1f\x8b"):
        return gzip.decompress(data)
    if data.startswith(b"PK\x03\x04"):
        with zipfile.ZipFile(path) as archive:
            return b"".join(map(archive.read, archive.namelist()))
    return data


def _has_term(path, words):
    """Tantivy packs its terms, so they are looked up. The count includes deleted documents."""
    if not (path / "meta.json").exists():
        return False
    searcher = tantivy.Index.open(str(path)).searcher()
    return any(searcher.doc_freq(field, word.lower()) for field in ("text", "history") for word in words)
