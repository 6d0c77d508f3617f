import pytest

from afterword.home.config import set_config
from afterword.manage.transfer.importer import import_path
from afterword.recall.opening import open_recaller
from afterword.store.archive import Archive
from afterword.store.vault.store import Vault
from tests.manage.transfer.exports import as_bytes


@pytest.fixture(autouse=True)
def keywords_only(home):
    set_config(home.config_file, "encoder.model", "none")


@pytest.fixture
def write(tmp_path):
    def write(name, content):
        path = tmp_path / "in" / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(as_bytes(content))
        return path

    return write


@pytest.fixture
def bring(home, write, tmp_path):
    """Import one file with this content, or with `files` a folder."""

    def bring(content=None, name="export.json", *, files=None, chosen=None):
        for relative, text in (files or {}).items():
            write(relative, text)
        return import_path(open_recaller(home), tmp_path / "in" if files else write(name, content), chosen)

    return bring


@pytest.fixture
def turns(home):
    return lambda key: [(turn.role, turn.origin, turn.text) for turn in Archive(home).turns(key)]


@pytest.fixture
def notes(home):
    return lambda: {note.title: note for note in Vault(home).notes()}
