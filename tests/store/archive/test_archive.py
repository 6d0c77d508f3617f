import gzip
import time

import pytest

from afterword.home import Home
from afterword.home.config import set_config
from afterword.home.errors import NewerFormatError, NotFoundError
from afterword.home.projects import Scope
from afterword.hosts.transcripts import Turn
from afterword.store.archive import Archive, catalogue, erase_session, erase_turns, files
from afterword.store.archive.consent import is_excluded, set_paused
from afterword.store.archive.erase import expire
from tests.hosts.transcripts.writing import Transcript


@pytest.fixture
def archive(home):
    return Archive(home)


@pytest.fixture
def session(tmp_path, make_repository):
    return Transcript(tmp_path, "5f2c", make_repository()).user("Tune the zanzibar cache.").agent("Done.")


def texts(archive, key):
    return {turn.number: turn.text for turn in archive.turns(key)}


def test_adding_again_adds_only_what_is_new(archive, session):
    archive.add_transcript(session.path)
    archive.add_transcript(session.path)
    stored = archive.add_transcript(session.user("And the queue.").path)

    assert (stored.project, stored.title) == ("github.com/acme/shop", "Tune the zanzibar cache.")
    assert texts(archive, session.key) == {1: "Tune the zanzibar cache.", 2: "Done.", 3: "And the queue."}
    assert archive.session("5f") == stored
    with pytest.raises(NotFoundError, match="afterword sessions"):
        archive.session("zz")


@pytest.mark.parametrize("kept", [0.1, 0.6, 0.95, 1])
def test_a_write_that_was_cut_short_loses_and_repeats_nothing(home, archive, session, monkeypatch, kept):
    archive.add_transcript(session.path)
    path = files.path_of(home, session.key)
    before = path.stat().st_size
    with monkeypatch.context() as patched, pytest.raises(ZeroDivisionError):
        patched.setattr(catalogue, "save", lambda *_: 1 / 0)
        archive.add_transcript(session.user("three").agent("four").path)
    path.write_bytes(path.read_bytes()[: before + int((path.stat().st_size - before) * kept)])

    archive.add_transcript(session.user("five").path)

    assert [turn.text for turn in archive.turns(session.key, after=2)] == ["three", "four", "five"]


def test_the_catalogue_is_rebuilt_from_the_files(home, archive, session):
    archive.add_transcript(session.path)
    for path in home.root.glob("state.db*"):
        path.unlink()
    assert [hit.session for hit in Archive(Home()).search("zanzibar")] == [session.key]


def test_a_newer_format_is_refused(home, archive):
    files.append(files.path_of(home, "chat/1"), [{"format": files.FORMAT + 1}])
    with pytest.raises(NewerFormatError):
        list(archive.turns("chat/1"))


def test_a_file_that_expands_without_end_is_not_read_into_memory(home, archive, session):
    archive.add_transcript(session.path)
    with files.path_of(home, session.key).open("ab") as file:
        file.write(gzip.compress(b"x" * 10_000_000) * 1000)
    assert len(texts(archive, session.key)) == 2


def test_a_session_id_cannot_lead_out_of_the_archive(home, archive):
    for key in ("chat/../../x", "../x", "chat/A", "chat/a"):
        archive.add_conversation(key, [Turn(role="user", text=key)])
        assert texts(archive, key) == {1: key}
    assert len(list(home.archive.glob("*/*.jsonl.gz"))) == 4


@pytest.mark.parametrize("query", ["caching", "don't", "C++ AND", 'a::b "', "数据", "redis", "cafe"])
def test_search_finds_a_turn(archive, session, query):
    session.user("Don't let C++ call a::b in the café; 把数据放进redis里, cached.")
    archive.add_transcript(session.path)
    assert 3 in [hit.turn for hit in archive.search(query)]


def test_search_keeps_to_the_project_and_survives_a_damaged_index(home, archive, session):
    archive.add_transcript(session.path)
    assert not archive.search("zanzibar", Scope.of("github.com/acme/other"))
    (home.index / "transcripts.db").write_bytes(b"junk" * 5000)
    assert (
        archive.search("zanzibar", Scope.of("github.com/acme/shop"))[0].excerpt == "Tune the zanzibar cache."
    )


def test_erased_turns_leave_no_byte_and_do_not_come_back(home, archive, session):
    archive.add_transcript(session.path)
    assert archive.search("zanzibar")

    assert erase_turns(home, session.key, [1]) == 1
    archive.add_transcript(session.user("More.").path)

    assert texts(archive, session.key) == {2: "Done.", 3: "More."}
    assert b"zanzibar" not in gzip.decompress(files.path_of(home, session.key).read_bytes())
    assert b"zanzibar" not in (home.index / "transcripts.db").read_bytes()
    assert "zanzibar" not in archive.session(session.key).title


def test_an_erased_session_stays_erased(home, archive, session):
    archive.add_transcript(session.path)
    assert erase_session(home, session.key)
    assert archive.add_transcript(session.user("More.").path) is None
    assert not list(home.archive.rglob("*.gz"))


def test_retention_erases_old_sessions_and_a_resumed_one_gives_only_its_new_turns(
    home, archive, session, tmp_path
):
    waiting, recent = Transcript(tmp_path, "waiting").user("a"), Transcript(tmp_path, "recent").user("b")
    for transcript in (session, waiting, recent):
        archive.add_transcript(transcript.path)
    home.db.execute("INSERT INTO captures (session, due) VALUES (?, 0)", (waiting.key,))
    home.db.execute(
        "UPDATE sessions SET archived_at = ? WHERE key != ?", (time.time() - 31 * 86400, recent.key)
    )
    assert archive.search("zanzibar")
    assert expire(home) == 0, "by default, sessions are kept for ever"

    set_config(home.config_file, "archive.keep_days", 30)

    assert expire(home) == 1
    assert {stored.key for stored in archive.sessions()} == {waiting.key, recent.key}
    assert not archive.search("zanzibar")
    archive.add_transcript(session.user("Back again.").path)
    assert texts(archive, session.key) == {3: "Back again."}


def test_what_was_said_during_a_pause_is_never_read(home, archive, session):
    for paused, text in ((True, "Private."), (False, "Public.")):
        time.sleep(0.02)
        set_paused(home, paused)
        time.sleep(0.02)
        session.user(text)
    archive.add_transcript(session.path)
    assert list(texts(archive, session.key).values())[2:] == ["Public."]


def test_excluded_folders(home, archive, session, isolated, tmp_path):
    (isolated / "secret").mkdir()
    (tmp_path / "link").symlink_to(isolated / "secret")
    set_config(home.config_file, "capture.exclude", ["~/secret", "*/clients/*"])

    assert all(
        is_excluded(home, str(p)) for p in (isolated / "secret/a", tmp_path / "link", "/x/clients/b/c")
    )
    assert not is_excluded(home, str(isolated / "secretary"))
    session.cwd = str(isolated / "secret")
    assert archive.add_transcript(session.user("Said after moving there.").path).turns == 2
