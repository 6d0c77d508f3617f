import pytest

from tests.e2e.machine import Machine


@pytest.fixture
def machine(isolated, make_repository):
    """A scratch user with the three real CLIs, a mock model and a repository. Nothing is set up yet."""
    with Machine(isolated, make_repository()) as running:
        yield running
