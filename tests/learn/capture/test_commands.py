import json
import tempfile

from afterword.interfaces.demo import run_demo
from afterword.models.llm.testing import Failure
from tests.learn.capture.helpers import FIX, fixes_the_build, hook, notes


def test_capture_with_no_model_names_bad_files_and_does_the_rest(home, cli, new_session, tmp_path):
    (other := tmp_path / "other.json").write_text("[1, 2]")
    session = fixes_the_build(new_session())
    session.path.write_text("not JSON\n" + session.path.read_text())

    done = cli("capture", other, session.path)

    assert "1 session read, 0 model calls, 1 note changed." in done.stdout
    assert "other.json holds no turn" in done.stderr
    assert "Skipped 1 line" in done.stderr
    assert FIX in cli("sessions", "session-1").stdout
    assert "afterword import" in cli("capture", other, status=1).stderr
    assert "is not a file" in cli("capture", "missing.jsonl", status=1).stderr


def test_capture_fails_when_the_model_does_and_keeps_the_work(home, cli, model, new_session):
    model.replies = [Failure(401)]
    hook(home, fixes_the_build(new_session()))
    assert "log in" in cli("capture", status=1).stderr
    report = json.loads(cli("capture", "--json").stdout)
    assert (report["calls"], report["waiting"]) == (1, 0)


def test_pause_and_resume(home, cli, new_session):
    cli("pause")
    session = new_session().user("Remember that this was said in private.")
    assert "afterword resume" in cli("capture", session.path, status=1).stderr
    cli("resume")
    cli("capture", session.user("Remember that this was said in public.").path)
    assert [note.body for note in notes(home)] == ["this was said in public."]


def test_the_demo_runs_the_loop_and_leaves_nothing(home, tmp_path, monkeypatch):
    (scratch := tmp_path / "scratch").mkdir()
    monkeypatch.setattr(tempfile, "tempdir", str(scratch))

    *_, related, unrelated, guarded, start = ("\n".join(scene.lines) for scene in run_demo())

    assert FIX in related
    assert ".md" not in unrelated
    assert "make seed-local" in guarded
    assert "currency code" in start
    assert (home.root.exists(), list(scratch.iterdir())) == (False, [])
