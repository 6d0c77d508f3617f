import pytest

from afterword.home import Home
from tests.git import clone, push
from tests.store.repository.people import Person


@pytest.fixture
def ann(home, tmp_path):
    """Someone with a home, and a clone of a repository that has one commit."""
    person = Person(home, clone(tmp_path / "shop.git", tmp_path / "shop"))
    push(person.folder)
    return person


@pytest.fixture
def bob(ann, tmp_path):
    return Person(Home(tmp_path / "bob"), clone(tmp_path / "shop.git", tmp_path / "bobs shop"))
