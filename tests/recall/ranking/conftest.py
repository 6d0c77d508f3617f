import pytest

from tests.store.index.shelf import Shelf


@pytest.fixture
def shelf(home, tmp_path):
    return Shelf(home, tmp_path / "notes")
