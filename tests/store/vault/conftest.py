import pytest

from afterword.store.vault.store import Vault


@pytest.fixture
def vault(home):
    return Vault(home)


@pytest.fixture
def apply(vault):
    return lambda change: vault.apply(change, actor="test")
