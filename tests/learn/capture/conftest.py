import itertools

import pytest

from afterword.models.llm.testing import FakeModel
from afterword.recall.opening import open_recaller
from tests.hosts.transcripts.writing import Transcript


@pytest.fixture
def recaller(home):
    return open_recaller(home, vectors=False)


@pytest.fixture
def model(home):
    with FakeModel(home) as running:
        running.default = {"lessons": []}
        yield running


@pytest.fixture
def project(make_repository):
    return make_repository()


@pytest.fixture
def new_session(tmp_path, project):
    names = (f"session-{number}" for number in itertools.count(1))
    return lambda **options: Transcript(tmp_path, next(names), project, **options)


@pytest.fixture(autouse=True)
def transcripts_do_not_lag(monkeypatch):
    monkeypatch.setattr("afterword.learn.capture.spool._TRANSCRIPT_LAG", 0)
